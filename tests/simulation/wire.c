#include "wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A queue that takes this long to drain may hold up a reply or a renewal. */
#define LONG_QUEUE (100 * MS)

struct packet {
  packet_t* next;
  int64_t arrives_at;
  size_t size;
  char bytes[];
};

static bool listens(const end_t* end) { return !end->link->is_line && end != &end->link->ends[0]; }

static core_peer_t* mount(const end_t* end, const char* path, mount_kind_t kind) {
  const link_t* link = end->link;
  const core_mount_t traits = {kind, kind == ACCEPTED || link->is_line, link->medium != STREAM,
                               link->max_frame};
  return core_mount(end->node->core, path, &traits);
}

void mount_end(end_t* end) {
  char path[16];
  sprintf(path, listens(end) ? "/in%d" : "/l%d", end->link->id);
  end->mount = mount(end, path, listens(end) ? LISTENER : DIALLED);
  if (listens(end)) end->link->clients = 0;
}

static packet_t* take_packet(end_t* from) {
  packet_t* packet = from->in_flight;
  from->in_flight = packet->next;
  from->bytes_in_flight -= packet->size;
  return packet;
}

static void hang_up(end_t* end) {
  if (!end->connection) return;
  TRACE("node %d finds %slink %d down", end->node->id, end == &end->link->ghost ? "an old " : "",
        end->link->id);
  if (end != &end->link->ghost) end->link->troubled_at[BREAK] = run.now;
  core_link_down(end->connection);
  if (end->client) core_unmount(end->client);
  end->connection = NULL;
  end->client = NULL;
}

void unmount_end(end_t* end) {
  hang_up(end);
  if (listens(end)) hang_up(&end->link->ghost);
  core_unmount(end->mount);
}

void cut(link_t* link, int64_t unnoticed_for, int64_t down_for) {
  link->redial_at = later(link->redial_at, run.now + down_for);
  link->cut_at = NEVER;
  if (link->is_cut) return;
  TRACE("link %d is cut", link->id);
  link->is_cut = true;
  link->troubled_at[BREAK] = run.now;
  for (end_t* end = link->ends; end < link->ends + 2; ++end) {
    while (end->in_flight) free(take_packet(end));
    end->notices_at = run.now + between(0, unnoticed_for);
  }
}

static void trace_frame(void* ctx, const char* description) {
  const end_t* end = ctx;
  TRACE("  node %d sends on link %d: %s", end->node->id, end->link->id, description);
}

static void connect_ends(link_t* link) {
  end_t* far = &link->ends[1];
  if (far->connection) {
    hang_up(&link->ghost);
    link->ghost = *far;
    far->connection = NULL;
  }
  if (listens(far)) {
    char path[32];
    sprintf(path, "/in%d/p%d", link->id, link->clients++);
    far->client = mount(far, path, ACCEPTED);
    link->redial_at = run.now + 100 * MS;
    if (!far->client) return;
  }
  TRACE("link %d is up", link->id);
  link->is_cut = false;
  link->troubled_at[OUTAGE] = run.now;
  for (end_t* end = link->ends; end < link->ends + 2; ++end) {
    const core_link_options_t options = {link->congested_at, run.traces ? trace_frame : NULL, end};
    end->connection = core_link_up(end->client ? end->client : end->mount, &options);
  }
}

static void launch(end_t* from, packet_t* packet) {
  link_t* link = from->link;
  const bool shuffles = link->medium == SHUFFLED;
  packet->arrives_at =
      run.now + (shuffles ? link->latency : between(link->latency / 2, link->latency));
  if (shuffles && one_in(from->drops_one_in)) {
    packet->arrives_at += between(1, 600 * MS);
    link->troubled_at[DROP] = later(link->troubled_at[DROP], packet->arrives_at);
  }
  packet_t** place = from->in_flight && !shuffles ? &from->newest->next : &from->in_flight;
  while (*place && (*place)->arrives_at <= packet->arrives_at) place = &(*place)->next;
  packet->next = *place;
  *place = from->newest = packet;
  from->bytes_in_flight += packet->size;
}

static void send_datagram(end_t* from, packet_t* packet) {
  link_t* link = from->link;
  core_link_confirm(from->connection, packet->size);
  if (link->stalled_until > run.now || one_in(from->drops_one_in)) {
    TRACE("  link %d loses %zu bytes from node %d", link->id, packet->size - 4, from->node->id);
    link->troubled_at[DROP] = later(link->troubled_at[DROP], run.now);
    free(packet);
    return;
  }
  if (link->medium == SHUFFLED && one_in(from->drops_one_in)) {
    const size_t size = sizeof *packet + packet->size;
    launch(from, memcpy(malloc(size), packet, size));
  }
  launch(from, packet);
}

static void transmit_from(end_t* end) {
  link_t* link = end->link;
  for (size_t size; (size = core_link_pending(end->connection)) != 0;) {
    if (end->bytes_in_flight >= link->window / 2) {
      link->troubled_at[DELAY] = later(link->troubled_at[DELAY], run.now + LONG_QUEUE);
      return;
    }
    if (link->medium == STREAM) {
      size = (size_t)earlier((int64_t)size, (int64_t)(link->window - end->bytes_in_flight));
      if (one_in(8)) size = (size_t)between(1, (int64_t)size);
    }
    packet_t* packet = malloc(sizeof *packet + size);
    packet->size = size;
    core_link_drain(end->connection, packet->bytes, size);
    (link->medium == STREAM ? launch : send_datagram)(end, packet);
  }
}

void transmit(link_t* link) {
  for (end_t* end = link->ends; end < link->ends + 2 && !link->is_cut; ++end) {
    if (is_running(end->node)) transmit_from(end);
    if (!core_link_fault(end->connection)) continue;
    TRACE("node %d closes link %d: %s", end->node->id, link->id, core_link_fault(end->connection));
    PROMISE(end->node->troubled_at[NO_MEMORY] != 0, "node %d closed link %d: %s", end->node->id,
            link->id, core_link_fault(end->connection));
    cut(link, link->latency, between(10 * MS, 200 * MS));
  }
}

static int64_t arrival(const link_t* link, int side) {
  const packet_t* packet = link->ends[side].in_flight;
  if (!packet) return NEVER;
  const int64_t at = later(packet->arrives_at, link->ends[!side].node->stopped_until);
  return link->medium == STREAM ? later(at, link->stalled_until) : at;
}

static int64_t noticing(const end_t* end) {
  return end->connection ? later(end->notices_at, end->node->stopped_until) : NEVER;
}

static int64_t redialling(const link_t* link) {
  if (link->ends[0].connection || (link->is_line && link->ends[1].connection)) return NEVER;
  return later(later(link->redial_at, link->stalled_until),
               later(link->ends[0].node->stopped_until, link->ends[1].node->stopped_until));
}

int64_t next_event(const link_t* link) {
  const int64_t first =
      link->is_cut
          ? earlier(redialling(link), earlier(noticing(&link->ends[0]), noticing(&link->ends[1])))
          : earlier(link->cut_at, earlier(arrival(link, 0), arrival(link, 1)));
  return earlier(first, noticing(&link->ghost));
}

static void receive(link_t* link, int side) {
  end_t* from = &link->ends[side];
  packet_t* packet = take_packet(from);
  if (link->medium == STREAM) core_link_confirm(from->connection, packet->size);
  core_link_feed(link->ends[!side].connection, (tracer_span_t){packet->bytes, packet->size},
                 run.now);
  free(packet);
}

void handle_event(link_t* link) {
  if (noticing(&link->ghost) <= run.now) {
    hang_up(&link->ghost);
  } else if (!link->is_cut && link->cut_at <= run.now) {
    cut(link, SECOND, 0);
  } else if (!link->is_cut) {
    receive(link, arrival(link, 1) < arrival(link, 0));
  } else if (noticing(&link->ends[0]) <= run.now) {
    hang_up(&link->ends[0]);
  } else if (noticing(&link->ends[1]) <= run.now) {
    hang_up(&link->ends[1]);
  } else {
    connect_ends(link);
  }
}
