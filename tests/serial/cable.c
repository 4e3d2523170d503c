#include "cable.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK = 4096 };

static size_t damage(cable_t* cable, unsigned* seed, const char* in, size_t size, char* out) {
  const int noise = cable->noise;
  char* end = out;
  for (size_t at = 0; at < size; ++at) {
    const int fault = noise != 0 && rand_r(seed) % noise == 0 ? 1 + (rand_r(seed) % 3) : 0;
    cable->faults += fault != 0;
    if (fault >= 2) *end++ = (char)rand_r(seed);
    if (fault % 2 == 0) *end++ = in[at];
  }
  return (size_t)(end - out);
}

static tracer_status_t carry(void* ctx) {
  cable_t* cable = ctx;
  unsigned seed = 1;
  while (!cable->unplugging && keep_waiting(INT64_MAX)) {
    struct pollfd ends[2] = {{cable->masters[0], POLLIN}, {cable->masters[1], POLLIN}};
    poll(ends, 2, 5);
    for (int from = 0; from < 2; ++from) {
      char in[CHUNK];
      char out[2 * CHUNK];
      const ssize_t size = read(cable->masters[from], in, sizeof in);
      /* What the other end has no room for is lost, as on a wire. */
      if (size > 0)
        (void)!write(cable->masters[1 - from], out, damage(cable, &seed, in, size, out));
    }
  }
  for (int end = 0; end < 2; ++end) {
    unlink(cable->paths[end]);
    close(cable->masters[end]);
    close(cable->slaves[end]);
  }
  return TRACER_OK;
}

cable_t* new_cable(void) {
  cable_t* cable = NEW(cable_t);
  for (int end = 0; end < 2; ++end) {
    cable->paths[end] = text("%s/tty%d", rig.directory, end);
    cable->urls[end] = text("serial://%s?baud=921600", cable->paths[end]);
  }
  return cable;
}

void plug_in(cable_t* cable) {
  for (int end = 0; end < 2; ++end) {
    const int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    assert_true(master >= 0 && unlockpt(master) == 0);
    cable->masters[end] = master;
    /* Held open, so that the master sees no hang-up between two users. */
    cable->slaves[end] = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_int_equal(symlink(ptsname(master), cable->paths[end]), 0);
  }
  cable->unplugging = false;
  cable->thread = start(carry, cable);
}

void unplug(cable_t* cable) {
  cable->unplugging = true;
  OK(finish(cable->thread));
}
