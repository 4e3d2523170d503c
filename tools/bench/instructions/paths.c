/* Runs each main path between callgrind's requests to start and to report a count. One thread
 * drives every node, and a burst is published from a callback, so that no count depends on the
 * clock. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracer.h>
#include <valgrind/callgrind.h>

enum { kPasses = 5, kValuesPerPass = 512, kBurst = 64, kMostNodes = 3, kMostVertices = 32 };

static tracer_node_t* nodes[kMostNodes];
static size_t node_count;
static tracer_vertex_t* vertices[kMostVertices];
static size_t vertex_count;
static tracer_vertex_t* trigger;
static tracer_sub_t* queue;
static size_t size;
static size_t burst;
static size_t received;
static char bytes[1024];

static void fail(const char* cause) {
  fprintf(stderr, "paths: %s\n", cause);
  exit(1);
}

static void must(tracer_status_t status) {
  if (status != TRACER_OK) fail(tracer_last_error());
}

/* ---- Setting up ---- */

/* Earlier nodes are left as they are, and no longer driven. */
static void begin(size_t count, size_t value_size) {
  tracer_node_options_t options = TRACER_NODE_OPTIONS_INIT;
  options.flags = TRACER_NODE_DRIVEN | TRACER_NODE_NEVER_SPIN;
  for (node_count = 0; node_count < count;) must(tracer_node_open(&options, &nodes[node_count++]));
  vertex_count = 0;
  size = value_size;
}

static tracer_vertex_t* open_vertex(tracer_node_t* node, const char* path) {
  tracer_vertex_t* vertex;
  must(tracer_vertex_open(node, path, NULL, &vertex));
  return vertex;
}

static void add_vertices(tracer_node_t* node, const char* parent, size_t count) {
  for (char path[64]; count != 0; --count) {
    snprintf(path, sizeof path, "%s/v%zu", parent, count);
    vertices[vertex_count++] = open_vertex(node, path);
  }
}

static void subscribe(tracer_node_t* node, const char* path, tracer_sample_fn fn) {
  must(tracer_subscribe(node, path, NULL, fn, NULL, &queue));
}

static void drive(void) {
  for (size_t i = 0; i < node_count; ++i) tracer_node_poll(nodes[i], 0);
}

/* Mounts `server` at /up in `client`, with a link of this scheme, or joins both to one domain. */
static void link_nodes(tracer_node_t* server, tracer_node_t* client, const char* scheme) {
  static int domains;
  char url[TRACER_URL_MAX];
  if (strcmp(scheme, "domain") == 0) {
    snprintf(url, sizeof url, "d%d", ++domains);
    tracer_join(server, url);
    tracer_join(client, url);
    return;
  }
  snprintf(url, sizeof url, "%s://127.0.0.1:0", scheme);
  must(tracer_listen(server, "/clients", url));
  must(tracer_link_url(server, "/clients", url, sizeof url));
  must(tracer_connect(client, "/up", url));
  while (tracer_link_state(client, "/up") != TRACER_LINK_UP) drive();
}

/* ---- The paths: each handles kBurst values ---- */

static void on_value(void* ctx, const tracer_sample_t* sample) {
  (void)ctx;
  if (sample->len != size || sample->lost != 0) fail("a value is missing or wrong");
  ++received;
}

static void publish(tracer_vertex_t* vertex) {
  tracer_loan_t* loan;
  tracer_mut_span_t span;
  if (size <= sizeof bytes) {
    must(tracer_publish(vertex, bytes, size));
  } else {
    must(tracer_loan(vertex, size, &loan, &span));
    must(tracer_loan_publish(&loan, size));
  }
}

static void publish_here(void) {
  for (size_t i = 0; i < kBurst; ++i) publish(vertices[0]);
}

static void read_here(void) {
  for (size_t i = 0; i < kBurst; ++i) {
    const tracer_value_t* value;
    must(tracer_read(vertices[0], 0, &value));
    tracer_value_release(value);
  }
}

static void publish_and_take(void) {
  tracer_sample_t samples[kBurst];
  size_t taken;
  publish_here();
  must(tracer_take(queue, samples, kBurst, &taken, 0));
  if (taken != kBurst) fail("a value is missing");
  tracer_samples_release(samples, taken);
}

static void on_trigger(void* ctx, const tracer_sample_t* sample) {
  (void)ctx;
  (void)sample;
  for (size_t i = 0; i < burst; ++i) publish(vertices[i % vertex_count]);
}

static void ask_and_hear(void) {
  for (received = 0; received < kBurst;) {
    const size_t wanted = received + burst;
    must(tracer_publish(trigger, bytes, 64));
    while (received < wanted) drive();
  }
}

/* Reports a count for each pass, named for the path and the number of values. */
static void count(const char* name, void (*path)(void)) {
  char label[80];
  snprintf(label, sizeof label, "%s %d", name, kValuesPerPass);
  for (int pass = 0; pass < kPasses; ++pass) {
    CALLGRIND_ZERO_STATS;
    for (int values = 0; values < kValuesPerPass; values += kBurst) path();
    CALLGRIND_DUMP_STATS_AT(label);
  }
}

static void count_callbacks(const char* name, size_t value_size, size_t callbacks) {
  begin(1, value_size);
  add_vertices(nodes[0], "/data", 1);
  for (size_t i = 0; i < callbacks; ++i) subscribe(nodes[0], "/data/v1", on_value);
  received = 0;
  count(name, publish_here);
  if (received != callbacks * kPasses * kValuesPerPass) fail("a value is missing");
}

static void count_in_process(void) {
  count_callbacks("inproc/publish/16B", 16, 1);
  count_callbacks("inproc/callbacks-32/16B", 16, 32);
  count_callbacks("inproc/publish/1KiB", 1024, 1);
  count_callbacks("inproc/loan/1MiB", 1 << 20, 1);
  count("inproc/read", read_here);

  begin(1, 16);
  add_vertices(nodes[0], "/data", 1);
  subscribe(nodes[0], "/data/v1", NULL);
  count("inproc/take/16B", publish_and_take);

  begin(1, 16);
  add_vertices(nodes[0], "/target", kMostVertices);
  for (size_t i = 0; i < kMostVertices; ++i) {
    must(tracer_subscribe_into(nodes[0], "/data", vertices[i], &queue));
  }
  vertices[0] = open_vertex(nodes[0], "/data");
  count("inproc/targets-32/16B", publish_here);
}

typedef struct {
  const char* name;
  const char* scheme;
  const char* root; /* of the first node, as the last sees it */
  size_t size;
  size_t burst;
  size_t vertices;
  int writes; /* the last node sends the values, and not the first */
} linked_path_t;

static void count_linked(const linked_path_t* path) {
  begin(strcmp(path->root, "/up/up") == 0 ? 3 : 2, path->size);
  burst = path->burst;
  for (size_t i = 1; i < node_count; ++i) link_nodes(nodes[i - 1], nodes[i], path->scheme);
  tracer_node_t* sender = nodes[path->writes ? node_count - 1 : 0];
  tracer_node_t* receiver = nodes[path->writes ? 0 : node_count - 1];
  char at[2][2][32]; /* for the sender and the receiver: the values, and the trigger */
  for (int side = 0; side < 2; ++side) {
    const char* root = side == path->writes ? "" : path->root;
    snprintf(at[side][0], sizeof at[side][0], "%s/data", root);
    snprintf(at[side][1], sizeof at[side][1], "%s/trigger", root);
  }
  add_vertices(sender, at[0][0], path->vertices);
  trigger = open_vertex(receiver, at[1][1]);
  subscribe(sender, at[0][1], on_trigger);
  subscribe(receiver, at[1][0], on_value);
  for (int rounds = 0; rounds < 32; ++rounds) drive();
  count(path->name, ask_and_hear);
}

int main(void) {
  /* A wait for another node would be a wait for this very thread. */
  static tracer_cancel_t never_wait;
  tracer_cancel(&never_wait);
  tracer_cancel_use(&never_wait);

  static const linked_path_t linked[] = {
      {"domain/round-trip/64B", "domain", "", 64, 1, 1, 0},
      {"domain/round-trip/1MiB", "domain", "", 1 << 20, 1, 1, 0},
      {"domain/stream/64B", "domain", "", 64, kBurst, 1, 0},
      {"domain/vertices/32", "domain", "", 64, kBurst, 32, 0},
      {"tcp/round-trip/64B", "tcp", "/up", 64, 1, 1, 0},
      {"tcp/stream/64B", "tcp", "/up", 64, kBurst, 1, 0},
      {"tcp/vertices/32", "tcp", "/up", 64, kBurst, 32, 0},
      {"tcp/write/64B", "tcp", "/up", 64, kBurst, 1, 1},
      {"tcp/write-vertices/32", "tcp", "/up", 64, kBurst, 32, 1},
      {"udp/stream/64B", "udp", "/up", 64, kBurst, 1, 0},
      {"ws/stream/64B", "ws", "/up", 64, kBurst, 1, 0},
      {"forward/stream/64B", "tcp", "/up/up", 64, kBurst, 1, 0},
  };
  count_in_process();
  for (size_t i = 0; i < sizeof linked / sizeof *linked; ++i) count_linked(&linked[i]);
  return 0;
}
