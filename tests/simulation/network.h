/* Nodes, the links between them, and what goes wrong with both. */
#pragma once

#include "core.h"
#include "run.h"

enum { MAX_NODES = 4, MAX_LINKS = 5, MAX_HOPS = 3, MAX_ROUTES = 96 };

/* What may excuse a node from a promise. */
typedef enum { DELAY, DROP, BREAK, OUTAGE, NO_MEMORY, TROUBLES } trouble_t;
enum {
  DELAYED = 1 << DELAY,
  DROPPED = 1 << DROP,
  BROKEN = 1 << BREAK,
  DOWN = 1 << OUTAGE, /* a link was not yet, or not again, up */
  EXHAUSTED = 1 << NO_MEMORY,
  LOSSES = DROPPED | BROKEN | EXHAUSTED,
};

typedef struct {
  int id;
  size_t backlog;
  size_t node_backlog;
  int refuses_one_in; /* allocations */
  int64_t refuses_until;
  int spares; /* allocations, before it starts to refuse */
  int64_t stopped_until;

  core_t* core;
  core_calls_t calls;
  int64_t bytes_in_use;
  int64_t troubled_at[TROUBLES];
} node_t;

typedef struct packet packet_t;
typedef struct link link_t;

/* One node's end of a link, and what is on its way from there. */
typedef struct {
  int drops_one_in; /* datagrams */

  link_t* link;
  node_t* node;
  core_peer_t* mount;
  core_peer_t* client; /* at a listener */
  core_link_t* connection;
  int64_t notices_at; /* that the link is cut */
  packet_t* in_flight;
  packet_t* newest;
  size_t bytes_in_flight;
} end_t;

typedef enum {
  STREAM,
  DATAGRAMS, /* lost, but never late or repeated, as between two nodes on UDP */
  SHUFFLED,  /* lost, late and repeated */
} medium_t;

struct link {
  medium_t medium;
  bool is_line; /* both ends dial, as on a serial line, so each keeps its name for the other */
  size_t max_frame;
  size_t congested_at;
  size_t window; /* bytes in flight */
  int64_t latency;
  int64_t stalled_until;

  int id;
  end_t ends[2];
  bool is_cut;
  int64_t cut_at;
  int64_t redial_at;
  int clients;
  /* At a listener: a connection that is not yet known to be dead, though its dialler is back. */
  end_t ghost;
  int64_t troubled_at[TROUBLES];
};

/* A way from one node to another, or with no hops to itself. */
typedef struct {
  node_t* from;
  node_t* to;
  int hops;
  link_t* links[MAX_HOPS];
  char prefix[16];
} route_t;

typedef struct {
  node_t nodes[MAX_NODES];
  link_t links[MAX_LINKS];
  route_t routes[MAX_ROUTES];
  int node_count;
  int link_count;
  int route_count;
} network_t;

extern network_t network;

/* Both have settings that can be changed until `lay_routes`. */
node_t* add_node(void);
link_t* add_link(node_t* dialler, node_t* other, medium_t medium);
void lay_routes(void);
/* The shortest. */
route_t* route_between(const node_t* from, const node_t* to);

void boot(node_t* node);
/* Its links fall silent, and are found dead after up to `unnoticed_for`. */
void unplug(node_t* node, int64_t unnoticed_for);
/* Of a node that is unplugged. All its memory must come back. */
void halt(node_t* node);

void cut(link_t* link, int64_t unnoticed_for, int64_t down_for);
void stall(link_t* link, int64_t duration);
void stop(node_t* node, int64_t duration);
void starve(node_t* node, int one_in, int64_t duration);
void heal(void);

static inline bool is_running(const node_t* node) { return node->stopped_until <= run.now; }
/* The troubles that have touched the route's nodes and links from `since` on. */
unsigned troubles(const route_t* route, int64_t since);
bool is_reliable(const route_t* route);
/* Whether a value of this size is sure to fit in every frame on the way. */
bool carries(const route_t* route, size_t size);

/* Moves the clock to the next event and handles it. False, at `until`, if none comes by then. */
bool step_network(int64_t until);
