/* One process of the soak: it opens its role's links, and publishes at a gentle pace. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shm/pattern.h"
#include "soak.h"

enum { TICK_US = 50000, TICKS_PER_READING = 20, BACKLOG = 256 << 10, WAIT_NS = 2000000 };

#define MUST(call) \
  if ((call) < 0) fail("%s: %s", #call, tracer_last_error())

static void* take_block(void* ctx, size_t size) {
  (void)ctx;
  return malloc(size);
}

static void give_block(void* ctx, void* block, size_t size) {
  (void)ctx, (void)size;
  free(block);
}

static tracer_node_t* open_node(int site, const role_t* role) {
  static const tracer_allocator_t uncached = {take_block, give_block};
  const tracer_node_options_t options = {.size = sizeof options,
                                         .flags = role->node_flags,
                                         .allocator = site == UNCACHED ? &uncached : NULL,
                                         .backlog = BACKLOG};
  tracer_node_t* node;
  MUST(tracer_node_open(&options, &node));
  for (const mount_t* mount = role->dials; mount->path; ++mount) {
    MUST(tracer_connect(node, mount->path, board->urls[site][mount->address]));
  }
  if (role->joins) MUST(tracer_join(node, site_names[site]));
  return node;
}

/* There are few sizes, so that the block cache is soon as full as it will get. */
static size_t draw_size(unsigned* seed) {
  static const size_t small[] = {8, 24, 100, 1000, 4000};
  static const size_t large[] = {4096, 20000, 65536, 65536, 300000};
  const bool is_large = board->phase == STORM && rand_r(seed) % 10 == 0;
  return (is_large ? large : small)[rand_r(seed) % 5];
}

/* A value's number is its publisher's life, then its place in the stream. */
static void publish_some(tracer_vertex_t* vertex, const output_t* output, uint64_t life,
                         atomic_uint* published, unsigned* seed, long calm_ticks) {
  /* A connection keeps its send buffer until a burst ends, so a calm starts with one. */
  const bool is_burst = calm_ticks > 0 ? calm_ticks % 100 == 1 : rand_r(seed) % 100 == 0;
  for (int left = is_burst ? 60 : 1 + (rand_r(seed) % 2); left > 0; --left) {
    const uint64_t number = (life << 32) | (*published + 1);
    const size_t size = draw_size(seed);
    const tracer_status_t status =
        (rand_r(seed) % 2 ? loan_pattern : publish_pattern)(vertex, size, number);
    if (output->waits && status == TRACER_TIMEOUT) return;
    if (status < 0) fail("publishing on %s: %s", output->path, tracer_last_error());
    ++*published;
  }
}

/* A killed writer's last value stays in its vertex, and may be of any size. */
static void retire_victims_vertices(tracer_node_t* node, const role_t* role) {
  for (const input_t* input = role->inputs; input->path; ++input) {
    if (input->role >= SURVIVORS && strncmp(input->path, "/in/", 4) == 0) {
      MUST(tracer_retire(node, input->path));
    }
  }
}

void play(int site, int role_number) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const role_t* role = &cast[role_number];
  actor_t* self = &board->actors[site][role_number];
  unsigned seed = board->seed + (((self->life * ROLES) + role_number) * SITES) + site;

  tracer_node_t* node = open_node(site, role);
  /* Before listening, since a subscription is what lets peers create its vertex. */
  open_inputs(node, site, role_number);
  for (const mount_t* mount = role->listens; mount->path; ++mount) {
    MUST(tracer_listen(node, mount->path, board->urls[site][mount->address]));
  }
  tracer_vertex_t* vertices[MOST_OUTPUTS] = {0};
  for (int at = 0; role->outputs[at].path; ++at) {
    const tracer_vertex_options_t options = {.size = sizeof options,
                                             .wait_ns = role->outputs[at].waits ? WAIT_NS : 0};
    MUST(tracer_vertex_open(node, role->outputs[at].path, &options, &vertices[at]));
  }

  phase_t phase;
  for (long tick = 0, calm_ticks = 0; (phase = board->phase) != OVER; ++tick) {
    calm_ticks = phase == CALM ? calm_ticks + 1 : 0;
    if (calm_ticks == 1) retire_victims_vertices(node, role);
    for (int at = 0; vertices[at] && phase != SILENCE; ++at) {
      publish_some(vertices[at], &role->outputs[at], self->life, &self->published[at], &seed,
                   calm_ticks);
    }
    take_inputs();
    if (role_number < SURVIVORS && (phase == CALM || tick % TICKS_PER_READING == 0)) {
      measure(self, site);
    }
    self->phase_seen = phase;
    usleep(TICK_US);
  }

  close_inputs();
  for (int at = 0; vertices[at]; ++at) tracer_vertex_close(vertices[at]);
  /* Its peers are leaving too, perhaps with values on their way. */
  (void)tracer_node_close(node);
}
