#include "network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wire.h"

/* The documented time in which a silent peer is given up. */
#define SILENCE (8 * SECOND)

network_t network;

static void* allocate(void* ctx, size_t size) {
  node_t* node = ctx;
  if (run.now < node->refuses_until && node->spares-- <= 0 && one_in(node->refuses_one_in)) {
    TRACE("node %d is refused %zu bytes", node->id, size);
    node->troubled_at[NO_MEMORY] = run.now;
    return NULL;
  }
  node->bytes_in_use += (int64_t)size;
  return malloc(size);
}

static void give_back(void* ctx, void* block, size_t size) {
  ((node_t*)ctx)->bytes_in_use -= (int64_t)size;
  free(block);
}

node_t* add_node(void) {
  node_t* node = &network.nodes[network.node_count];
  node->id = network.node_count++;
  return node;
}

link_t* add_link(node_t* dialler, node_t* other, medium_t medium) {
  link_t* link = &network.links[network.link_count];
  *link = (link_t){.medium = medium,
                   .max_frame = medium == STREAM ? 16 << 20 : 65499,
                   .congested_at = 256 << 10,
                   .window = 1 << 20,
                   .latency = MS,
                   .id = network.link_count++,
                   .ends = {{.link = link, .node = dialler}, {.link = link, .node = other}},
                   .is_cut = true,
                   .cut_at = NEVER};
  return link;
}

/* Only a node that is next to it is promised anything over a link that shuffles. */
static bool may_extend(const route_t* route, const link_t* link) {
  for (int hop = 0; hop < route->hops; ++hop) {
    if (route->links[hop] == link || route->links[hop]->medium == SHUFFLED) return false;
  }
  return route->hops == 0 || (route->hops < MAX_HOPS && link->medium != SHUFFLED);
}

void lay_routes(void) {
  for (int at = 0; at < network.node_count; ++at) {
    node_t* node = &network.nodes[at];
    network.routes[network.route_count++] = (route_t){.from = node, .to = node};
  }
  for (int at = 0; at < network.route_count; ++at) {
    const route_t* route = &network.routes[at];
    for (link_t* link = network.links; link < network.links + network.link_count; ++link) {
      const int side = link->is_line && link->ends[1].node == route->to;
      if (link->ends[side].node != route->to || !may_extend(route, link)) continue;
      if (network.route_count == MAX_ROUTES) return;
      route_t* longer = &network.routes[network.route_count++];
      *longer = *route;
      longer->to = link->ends[!side].node;
      longer->links[longer->hops++] = link;
      sprintf(longer->prefix + strlen(route->prefix), "/l%d", link->id);
    }
  }
}

route_t* route_between(const node_t* from, const node_t* to) {
  route_t* route = network.routes;
  while (route->from != from || route->to != to) ++route;
  return route;
}

#define FOR_EACH_END_OF(owner)                                                          \
  for (link_t* link = network.links; link < network.links + network.link_count; ++link) \
    for (end_t* end = link->ends; end < link->ends + 2; ++end)                          \
      if (end->node == (owner))

void boot(node_t* node) {
  TRACE("node %d starts, with backlogs of %zu in %zu", node->id, node->backlog, node->node_backlog);
  node->refuses_until = node->stopped_until = 0;
  node->calls.service_at = NEVER;
  node->core = core_open(&(core_options_t){{allocate, give_back, NULL, node},
                                           node->backlog,
                                           node->node_backlog,
                                           (uint32_t)between(0, UINT32_MAX)},
                         &node->calls);
  FOR_EACH_END_OF(node) mount_end(end);
}

void unplug(node_t* node, int64_t unnoticed_for) {
  FOR_EACH_END_OF(node) cut(link, unnoticed_for, between(MS, SECOND));
}

void halt(node_t* node) {
  TRACE("node %d halts", node->id);
  node->troubled_at[BREAK] = run.now;
  FOR_EACH_END_OF(node) unmount_end(end);
  core_close(node->core);
  PROMISE(node->bytes_in_use == 0, "node %d leaked %ld bytes", node->id, (long)node->bytes_in_use);
}

void stall(link_t* link, int64_t duration) {
  TRACE("link %d stalls for %ld ms", link->id, (long)(duration / MS));
  link->stalled_until = later(link->stalled_until, run.now + duration);
  link->troubled_at[DELAY] = link->stalled_until;
  if (duration > SILENCE) link->cut_at = earlier(link->cut_at, run.now + SILENCE);
}

void stop(node_t* node, int64_t duration) {
  TRACE("node %d is stopped for %ld ms", node->id, (long)(duration / MS));
  node->stopped_until = node->troubled_at[DELAY] = later(node->stopped_until, run.now + duration);
  FOR_EACH_END_OF(node) {
    if (link->medium != STREAM && duration > SILENCE)
      link->cut_at = earlier(link->cut_at, run.now + SILENCE);
  }
}

void starve(node_t* node, int one_in, int64_t duration) {
  TRACE("node %d loses 1 in %d allocations for %ld ms", node->id, one_in, (long)(duration / MS));
  node->refuses_one_in = one_in;
  node->refuses_until = run.now + duration;
}

void heal(void) {
  TRACE("the network heals");
  for (node_t* node = network.nodes; node < network.nodes + network.node_count; ++node) {
    node->refuses_until = 0;
    node->stopped_until = earlier(node->stopped_until, run.now);
    node->troubled_at[DELAY] = earlier(node->troubled_at[DELAY], run.now);
  }
  for (link_t* link = network.links; link < network.links + network.link_count; ++link) {
    link->ends[0].drops_one_in = link->ends[1].drops_one_in = 0;
    link->stalled_until = earlier(link->stalled_until, run.now);
    link->troubled_at[DELAY] = earlier(link->troubled_at[DELAY], run.now);
    link->redial_at = earlier(link->redial_at, run.now);
    link->cut_at = NEVER;
  }
}

static unsigned since_then(const int64_t* troubled_at, int64_t since) {
  unsigned found = 0;
  for (int kind = 0; kind < TROUBLES; ++kind)
    found |= (unsigned)(troubled_at[kind] >= since) << kind;
  return found;
}

unsigned troubles(const route_t* route, int64_t since) {
  unsigned found = since_then(route->from->troubled_at, since);
  for (int hop = 0; hop < route->hops; ++hop) {
    const link_t* link = route->links[hop];
    unsigned here = since_then(link->troubled_at, since) |
                    since_then(link->ends[0].node->troubled_at, since) |
                    since_then(link->ends[1].node->troubled_at, since);
    if (link->is_cut) here |= DOWN;
    if (link->is_cut && (link->ends[0].connection || link->ends[1].connection)) here |= BROKEN;
    /* Only the first link has a queue for the meantime. */
    found |= hop != 0 && (here & DOWN) != 0 ? here | BROKEN : here;
  }
  return found;
}

bool is_reliable(const route_t* route) {
  for (int hop = 0; hop < route->hops; ++hop) {
    if (route->links[hop]->medium != STREAM) return false;
  }
  return true;
}

bool carries(const route_t* route, size_t size) {
  enum { MOST_OVERHEAD = 200 };
  for (int hop = 0; hop < route->hops; ++hop) {
    if (size + MOST_OVERHEAD > route->links[hop]->max_frame) return false;
  }
  return true;
}

bool step_network(int64_t until) {
  int64_t first = until;
  node_t* due_node = NULL;
  link_t* due_link = NULL;
  for (link_t* link = network.links; link < network.links + network.link_count; ++link) {
    transmit(link);
    const int64_t due = next_event(link);
    if (due > first) continue;
    first = due;
    due_link = link;
  }
  for (node_t* node = network.nodes; node < network.nodes + network.node_count; ++node) {
    const int64_t due = later(node->calls.service_at, node->stopped_until);
    if (due > first) continue;
    first = due;
    due_node = node;
  }
  run.now = later(run.now, first);
  if (due_node) {
    due_node->calls.service_at = NEVER;
    core_service(due_node->core, run.now);
  } else if (due_link) {
    handle_event(due_link);
  }
  return due_node || due_link;
}
