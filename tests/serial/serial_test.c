/* serial:// between two nodes, over pseudo-terminals. */
#include <asm/termbits.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cable.h"
#include "capi/numbers.h"

/* The source listens on one end, and the sink dials the other, at /far. */
static cable_t* wire_by_cable(const tracer_node_options_t* source) {
  cable_t* cable = new_cable();
  plug_in(cable);
  rig.source = open_node(source);
  rig.sink = open_node(NULL);
  OK(tracer_listen(rig.source, "/in", cable->urls[0]));
  dial(rig.sink, "/far", cable->urls[1]);
  return cable;
}

static tally_t* tally_at(tracer_node_t* node, const char* path, tracer_vertex_t* source) {
  tally_t* tally = NEW(tally_t);
  subscribe(node, path, SUB_OPTIONS(.on_state = count_state), count_sample, tally);
  if (source) OK(tracer_wait_subscribers(source, 1, PATIENCE));
  return tally;
}

static void assert_carries(size_t size) {
  unsigned char* bytes = scratch(size + 1);
  for (size_t at = 0; at < size; ++at) bytes[at] = (unsigned char)(at * at / 7);
  tracer_vertex_t* far = open_vertex(rig.sink, "/far/bytes", 0);
  const tracer_value_t* value = NULL;
  OK(tracer_write(far, bytes, size, PATIENCE));
  OK(tracer_read(far, PATIENCE, &value));
  const tracer_span_t back = tracer_value_bytes(value);
  const bool is_same = back.len == size && memcmp(back.data, bytes, size) == 0;
  tracer_value_release(value);
  assert_true(is_same);
}

RULE(values_of_any_size_cross_both_ways) {
  wire_by_cable(NULL);
  open_vertex(rig.source, "/bytes", 0);
  const size_t sizes[] = {0, 1, 200, 253, 254, 255, 4096, 70000};
  for (size_t at = 0; at < COUNT(sizes); ++at) assert_carries(sizes[at]);
}

RULE(noise_loses_and_changes_nothing) {
  enum { VALUES = 2000 };
  cable_t* cable = wire_by_cable(NULL);
  open_vertex(rig.source, "/bytes", 0);
  tracer_vertex_t* up = open_vertex(rig.source, "/up", PATIENCE);
  tally_t* heard = tally_at(rig.sink, "/far/up", up);
  tally_t* written = tally_at(rig.source, "/down", NULL);
  cable->noise = 2000;
  OK(put_run(run_of(up, 1, VALUES, SMALL)));
  OK(put_run(run_of(open_vertex(rig.sink, "/far/down", PATIENCE), 1, VALUES, SMALL)));
  assert_carries(10000);
  OK(tracer_flush(rig.source, PATIENCE));
  OK(tracer_flush(rig.sink, PATIENCE));
  ASSERT_COMPLETE(heard, VALUES);
  ASSERT_COMPLETE(written, VALUES);
  assert_int_equal(heard->downs, 0);
  assert_true(cable->faults > 50);
}

static void assert_resumes(tally_t* tally, tracer_vertex_t* source) {
  EVENTUALLY(tally->lives == 2);
  OK(put(source, 2));
  EVENTUALLY(tally->last == 2);
  assert_int_equal(tally->resumed, 1);
}

RULE(an_unplugged_line_says_so_and_comes_back) {
  cable_t* cable = wire_by_cable(NULL);
  tracer_vertex_t* source = open_vertex(rig.source, "/x", 0);
  tally_t* tally = tally_at(rig.sink, "/far/x", source);
  EVENTUALLY(tally->lives == 1);
  unplug(cable);
  EVENTUALLY(tally->downs == 1);
  REFUSED(TRACER_LINK_DOWN, "device", tracer_wait_link(rig.sink, "/far", MOMENT));
  plug_in(cable);
  assert_resumes(tally, source);
}

RULE(an_end_that_starts_again_is_subscribed_to_again) {
  cable_t* cable = wire_by_cable(NULL);
  tally_t* tally = tally_at(rig.sink, "/far/x", NULL);
  EVENTUALLY(tally->lives == 1);
  OK(tracer_node_close(disown(rig.source)));
  EVENTUALLY(tally->downs == 1);
  rig.source = open_node(NULL);
  OK(tracer_listen(rig.source, "/in", cable->urls[0]));
  assert_resumes(tally, open_vertex(rig.source, "/x", 0));
}

RULE(a_value_over_the_other_ends_limit_is_refused_here) {
  wire_by_cable(NODE_OPTIONS(.max_frame = 256));
  open_vertex(rig.source, "/bytes", 0);
  REFUSED(TRACER_TOO_LARGE, "256", put_sized(open_vertex(rig.sink, "/far/bytes", 0), 1, 300));
  assert_carries(100);
}

RULE(two_ends_that_both_dial_meet_and_grant_only_what_their_urls_allow) {
  cable_t* cable = new_cable();
  rig.source = open_node(NULL);
  rig.sink = open_node(NULL);
  OK(tracer_connect(rig.source, "/far", text("%s&allow=read", cable->urls[0])));
  OK(tracer_connect(rig.sink, "/far", cable->urls[1]));
  EVENTUALLY(tracer_wait_link(rig.sink, "/far", MOMENT) == TRACER_LINK_DOWN &&
             strstr(tracer_last_error(), "no such device"));
  plug_in(cable);
  OK(tracer_wait_link(rig.sink, "/far", PATIENCE));
  OK(tracer_wait_link(rig.source, "/far", PATIENCE));
  OK(put(open_vertex(rig.source, "/x", 0), 7));
  OK(put(open_vertex(rig.sink, "/x", 0), 8));
  assert_int_equal(stored(open_vertex(rig.sink, "/far/x", 0)), 7);
  EXPECT(TRACER_DENIED, tracer_write(open_vertex(rig.sink, "/far/x", 0), "", 0, PATIENCE));
  assert_int_equal(stored(open_vertex(rig.source, "/far/x", 0)), TRACER_DENIED);
}

/* Until something opens it, the other terminal echoes. */
RULE(a_line_with_no_node_on_it_stays_down_and_says_what_to_check) {
  cable_t* cable = new_cable();
  plug_in(cable);
  tracer_node_t* node = open_node(NULL);
  OK(tracer_connect(node, "/far", cable->urls[0]));
  EVENTUALLY(tracer_wait_link(node, "/far", MOMENT) == TRACER_LINK_DOWN &&
             strstr(tracer_last_error(), "baud rate"));
}

RULE(what_cannot_be_listened_on_is_refused_with_its_cause) {
  cable_t* cable = wire_by_cable(NULL);
  tracer_node_t* node = open_node(NULL);
  const char* none = text("serial://%s/none", rig.directory);
  REFUSED(TRACER_IN_USE, "another program", tracer_listen(node, "/a", cable->urls[0]));
  REFUSED(TRACER_NOT_FOUND, "no such device", tracer_listen(node, "/a", none));
  REFUSED(TRACER_INVALID_ARGUMENT, "not a serial", tracer_listen(node, "/a", "serial:///dev/null"));
  REFUSED(TRACER_INVALID_ARGUMENT, "serial:///dev", tracer_connect(node, "/a", "serial://ttyS0"));
  const char* rates[] = {"fast", "300", "9600x", "-9600", "99999999999"};
  for (size_t at = 0; at < COUNT(rates); ++at) {
    REFUSED(TRACER_INVALID_ARGUMENT,
            "?baud=", tracer_connect(node, "/a", text("%s?baud=%s", none, rates[at])));
  }
}

static atomic_bool is_poor_driver;
static atomic_int unsent_bytes;

/* A pseudo-terminal takes any rate and holds nothing back. This plays a poorer driver. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  const int result = (int)syscall(SYS_ioctl, fd, request, argument);
  if (!is_poor_driver) return result;
  if (request == TCGETS2) ((struct termios2*)argument)->c_ospeed = 9600;
  if (request == TIOCOUTQ) *(int*)argument = unsent_bytes;
  if (request == TCFLSH) unsent_bytes = 0;
  return result;
}

RULE(a_rate_that_the_driver_lacks_is_refused_and_stuck_output_is_dropped_at_close) {
  cable_t* cable = new_cable();
  plug_in(cable);
  tracer_node_t* node = open_node(NULL);
  is_poor_driver = true;
  REFUSED(TRACER_INVALID_ARGUMENT, "cannot do 115200 baud, and offers 9600",
          tracer_listen(node, "/in", text("serial://%s", cable->paths[0])));
  OK(tracer_listen(node, "/in", text("serial://%s?baud=9700", cable->paths[0])));
  dial(open_node(NULL), "/far", text("serial://%s?baud=9600", cable->paths[1]));
  unsent_bytes = 1;
  OK(tracer_unmount(node, "/in"));
  is_poor_driver = false;
  assert_int_equal(unsent_bytes, 0);
}

RUN(TEST(values_of_any_size_cross_both_ways), TEST(noise_loses_and_changes_nothing),
    TEST(an_unplugged_line_says_so_and_comes_back),
    TEST(an_end_that_starts_again_is_subscribed_to_again),
    TEST(a_value_over_the_other_ends_limit_is_refused_here),
    TEST(two_ends_that_both_dial_meet_and_grant_only_what_their_urls_allow),
    TEST(a_line_with_no_node_on_it_stays_down_and_says_what_to_check),
    TEST(what_cannot_be_listened_on_is_refused_with_its_cause),
    TEST(a_rate_that_the_driver_lacks_is_refused_and_stuck_output_is_dropped_at_close))
