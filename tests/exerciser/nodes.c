/* Calls on nodes and their links. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exerciser.h"

static const char* const mounts[NODES] = {"/n0", "/n1", "/n2"};

const char* draw_path(const thing_t* node, const char* below, char path[64]) {
  const unsigned next = (node->slot + 1 + draw(NODES - 1)) % NODES;
  const unsigned way = draw(10);
  if (way < 5) return below[0] ? below : "/";
  if (way < 8) (void)snprintf(path, 64, "%s%s", mounts[next], below);
  if (way == 8) (void)snprintf(path, 64, "%s%s%s", mounts[next], mounts[(next + 1) % NODES], below);
  if (way == 9) (void)snprintf(path, 64, "/net/local/m%u%s", next, below);
  return path;
}

typedef struct {
  thing_t* context;
  atomic_long bytes;
  atomic_uint requests;
  unsigned refuses_every;
} heap_t;

/* The allocator is called from deep in the library, so this lets other threads in at such places.
 */
static void dawdle(void) {
  if (ONE_IN(24)) usleep(1);
}

static void* take_block(void* ctx, size_t size) {
  heap_t* heap = ctx;
  dawdle();
  if (heap->refuses_every != 0 && ADD(heap->requests, 1) % heap->refuses_every == 0) return NULL;
  ADD(heap->bytes, (long)size);
  return malloc(size);
}

static void give_block(void* ctx, void* block, size_t size) {
  dawdle();
  ADD(((heap_t*)ctx)->bytes, -(long)size);
  free(block);
}

static void end_heap(void* ctx) {
  heap_t* heap = ctx;
  if (PEEK(heap->bytes) != 0)
    fail("an allocator was released with %ld bytes out", PEEK(heap->bytes));
  on_release(heap->context);
}

static void on_log(void* node, int level, const char* message) {
  enter(node);
  if (level > TRACER_LOG_WARNING || strlen(message) == 0) fail("a log message is malformed");
  improvise_apart();
  leave(node);
}

static void on_http(void* node, const tracer_http_request_t* request, tracer_http_response_t* out) {
  enter(node);
  improvise_apart();
  (void)tracer_http_respond(out, 200, "text/plain", request->path, strlen(request->path));
  leave(node);
}

static tracer_status_t serve(thing_t* node) {
  char url[80];
  (void)snprintf(url, sizeof url, "%s?allow=admin", urls[node->slot]);
  const tracer_status_t status = tracer_listen(node->node, "/in", url);
  if (status == TRACER_OK && is_open(node))
    (void)tracer_serve_http(node->node, "/in", on_http, node);
  return status;
}

static tracer_status_t dial(thing_t* node) {
  const unsigned other = (node->slot + 1 + draw(NODES - 1)) % NODES;
  return tracer_connect(node->node, mounts[other], urls[other]);
}

static tracer_status_t join(thing_t* node) {
  return may_wait_for(node) ? tracer_join(node->node, NULL) : SKIPPED;
}

void open_node(unsigned slot) {
  thing_t* node = new_thing(NODE, NULL, slot);
  const char name[] = {'m', (char)('0' + slot), 0};
  node->is_driven = ONE_IN(5);
  tracer_node_options_t options = {.size = sizeof options,
                                   .name = name,
                                   .flags = (node->is_driven ? TRACER_NODE_DRIVEN : 0) |
                                            (ONE_IN(3) ? TRACER_NODE_GATEWAY : 0) |
                                            (ONE_IN(4) ? 0 : TRACER_NODE_NEVER_SPIN),
                                   .log = on_log,
                                   .log_ctx = node,
                                   .backlog = ONE_IN(2) ? 16384 : 0,
                                   .request_timeout_ns = 20000000,
                                   .value_memory = ONE_IN(6) ? 1 << 20 : 0};
  heap_t* heap = keep(sizeof *heap);
  const tracer_allocator_t allocator = {take_block, give_block, end_heap, heap};
  if (!ONE_IN(3)) {
    *heap =
        (heap_t){new_context(NULL), .requests = 1, .refuses_every = ONE_IN(4) ? 50 + draw(200) : 0};
    options.allocator = &allocator;
  }
  if (tracer_node_open(&options, &node->node) < 0) fail("opening a node: %s", tracer_last_error());
  use(node);
  (void)serve(node);
  for (unsigned other = 0; other < NODES && is_open(node); ++other) {
    if (other != slot) (void)tracer_connect(node->node, mounts[other], urls[other]);
  }
  if (is_open(node)) (void)join(node);
  done_with(node);
  share(node);
}

/* Otherwise closing would mostly spend 2 s on writes to nodes that are down. */
static void unmount_most(thing_t* node) {
  for (unsigned at = 0; at < NODES && is_open(node) && may_wait_for(node) && !ONE_IN(32); ++at) {
    (void)tracer_unmount(node->node, mounts[at]);
  }
}

void unmount_everything(void) {
  for (unsigned slot = 0; slot < NODES; ++slot) {
    thing_t* node = use_slot(NODE, slot);
    if (!node) continue;
    unmount_most(node);
    done_with(node);
  }
}

static tracer_status_t close_node(thing_t* node) {
  unmount_most(node);
  if (is_open(node) && ONE_IN(3)) tracer_node_shutdown(node->node);
  return try_close(node) ? TRACER_OK : SKIPPED;
}

static const char* draw_mount(void) {
  static const char* const all[] = {"/n0", "/n1", "/n2", "/in", "/net/local"};
  return ANY(all);
}

/* Mostly it is mounted again at once, before a vertex or a subscription takes the path. */
static tracer_status_t unmount(thing_t* node) {
  if (!may_wait_for(node)) return SKIPPED;
  const char* mount = draw_mount();
  const tracer_status_t status = tracer_unmount(node->node, mount);
  if (status < 0 || !is_open(node) || ONE_IN(4)) return status;
  if (strcmp(mount, "/in") == 0) return serve(node);
  if (strcmp(mount, "/net/local") == 0) return join(node);
  return tracer_connect(node->node, mount, urls[mount[2] - '0']);
}

static tracer_status_t watch_link(thing_t* node) {
  char url[TRACER_URL_MAX];
  if (ONE_IN(3)) return tracer_link_url(node->node, draw_mount(), url, sizeof url);
  if (ONE_IN(2)) return tracer_wait_link(node->node, draw_mount(), draw_timeout());
  const int state = tracer_link_state(node->node, draw_mount());
  if (state > TRACER_LINK_LISTENING) fail("a link is in state %d", state);
  return state < 0 ? state : TRACER_OK;
}

static tracer_status_t fetch_page(thing_t* node) {
  static const char request[] = "GET /page HTTP/1.1\r\nHost: localhost\r\n\r\n";
  const char* url = urls[node->slot];
  if (url[0] != 'w') return SKIPPED;
  const struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons(strtol(strrchr(url, ':') + 1, NULL, 10)),
                                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct pollfd answer = {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), POLLIN};
  const bool is_answered =
      connect(answer.fd, (const struct sockaddr*)&address, sizeof address) == 0 &&
      send(answer.fd, request, strlen(request), MSG_NOSIGNAL) > 0 &&
      poll(&answer, 1, (int)draw(5)) == 1;
  close(answer.fd);
  return is_answered ? TRACER_OK : SKIPPED;
}

static tracer_status_t flush(thing_t* node) { return tracer_flush(node->node, draw_timeout()); }

static const char* draw_branch(const thing_t* node, char path[64]) {
  static const char* const branches[] = {"", "/o", "/x", "/x/a", "/x/c", "/o/a"};
  return draw_path(node, ANY(branches), path);
}

static void on_name(void* ctx, const char* name) {
  (void)ctx;
  if (strlen(name) == 0) fail("a child has no name");
  enter(NULL);
  improvise();
  leave(NULL);
}

static tracer_status_t list(thing_t* node) {
  char path[64];
  return tracer_list(node->node, draw_branch(node, path), on_name, NULL);
}

static void on_record(void* ctx, const tracer_record_t* record) {
  if (record->value.len > 128 || record->value.len > record->value_len)
    fail("a record is too long");
  if (ONE_IN(4)) on_name(ctx, record->node);
}

static tracer_status_t inspect(thing_t* node) {
  char path[64];
  return tracer_inspect(node->node, draw_branch(node, path), draw(2 * TRACER_INSPECT_SHALLOW),
                        draw_timeout(), on_record, NULL);
}

static tracer_status_t retire(thing_t* node) {
  char path[64];
  return tracer_retire(node->node, draw_branch(node, path));
}

static tracer_status_t describe(thing_t* node) {
  static const char key[32] = "key";
  tracer_memory_t memory;
  return ONE_IN(2) ? tracer_set_identity(node->node, key, sizeof key)
                   : tracer_node_memory(node->node, draw(2), &memory);
}

static tracer_status_t make_value(thing_t* node) {
  const tracer_value_t* value;
  const tracer_status_t status = new_value(node->node, &value);
  if (status == TRACER_OK) stash(value);
  return status;
}

call_t node_calls[] = {
    CALL(close_node, NODE, 1), CALL(serve, NODE, 4),
    CALL(dial, NODE, 4),       CALL(join, NODE, 4),
    CALL(unmount, NODE, 3),    CALL(watch_link, NODE, 10),
    CALL(fetch_page, NODE, 6), CALL(flush, NODE, 10),
    CALL(list, NODE, 6),       CALL(inspect, NODE, 8),
    CALL(retire, NODE, 6),     CALL(describe, NODE, 4),
    CALL(make_value, NODE, 6), {0},
};
