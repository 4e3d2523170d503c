#include "rig.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "process.h"
#include "workers.h"

rig_t rig;

/* In the order in which they are closed. */
typedef enum { NODE, SUBSCRIPTION, VERTEX, SOCKET, MEMORY, KINDS } kind_t;

static struct {
  kind_t kind;
  void* handle;
} owned[4096];
static size_t owned_count;

static void* own(kind_t kind, void* handle) {
  assert_non_null(handle);
  assert_true(owned_count < COUNT(owned));
  owned[owned_count].kind = kind;
  owned[owned_count++].handle = handle;
  return handle;
}

void* disown(void* handle) {
  for (size_t at = 0; at < owned_count; ++at) {
    if (owned[at].handle == handle) owned[at].kind = KINDS;
  }
  return handle;
}

static void let_go(kind_t kind, void* handle) {
  if (kind == NODE) (void)tracer_node_close(handle);
  if (kind == SUBSCRIPTION) tracer_unsubscribe(handle);
  if (kind == VERTEX) tracer_vertex_close(handle);
  if (kind == SOCKET) close(*(int*)handle);
  if (kind == MEMORY) free(handle);
}

void rig_begin(int argc, char** argv) {
  if (argc < 2) return;
  if (strcmp(argv[1], AS_PROCESS) == 0) exit(obey_orders());
  cmocka_set_test_filter(argv[1]);
}

int rig_set_up(void** state) {
  rig = (rig_t){.route = (route_t)(uintptr_t)*state};
  rig.directory = mkdtemp((char*)text("/tmp/tracer-test-XXXXXX"));
  unsetenv("TRACER_DOMAIN");
  return rig.directory ? setenv("TRACER_RUNTIME_DIR", rig.directory, 1) : -1;
}

static int remove_entry(const char* path, const struct stat* file, int type, struct FTW* walk) {
  (void)file, (void)type, (void)walk;
  return remove(path);
}

int rig_tear_down(void** state) {
  (void)state;
  end_processes();
  for (size_t at = 0; at < owned_count; ++at) {
    if (owned[at].kind == NODE) tracer_node_shutdown(owned[at].handle);
  }
  end_threads();
  int status = 0;
  for (kind_t kind = NODE; kind < KINDS; ++kind) {
    if (kind == MEMORY) status = nftw(rig.directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    for (size_t at = owned_count; at-- > 0;) {
      if (owned[at].kind == kind) let_go(kind, owned[at].handle);
    }
  }
  /* So that a leak checker does not find the handles still reachable. */
  memset(owned, 0, sizeof owned);
  owned_count = 0;
  rig = (rig_t){0};
  return status;
}

void expect_status(tracer_status_t wanted, tracer_status_t got, const char* call, const char* file,
                   int line) {
  if (got == wanted) return;
  print_error("%s\n  gave %s, not %s; the last error is: %s\n", call, tracer_status_name(got),
              tracer_status_name(wanted), tracer_last_error());
  _fail(file, line);
}

void expect_words(const char* words, const char* file, int line) {
  if (strstr(tracer_last_error(), words)) return;
  print_error("\"%s\" does not say \"%s\"\n", tracer_last_error(), words);
  _fail(file, line);
}

void* scratch(size_t size) { return own(MEMORY, calloc(1, size)); }

const char* text(const char* format, ...) {
  char* formatted = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int size = vasprintf(&formatted, format, arguments);
  va_end(arguments);
  assert_true(size >= 0);
  return own(MEMORY, formatted);
}

tracer_node_t* open_node(const tracer_node_options_t* options) {
  tracer_node_t* node = NULL;
  OK(tracer_node_open(options, &node));
  return own(NODE, node);
}

tracer_node_t* open_member(const char* name) {
  tracer_node_t* node = open_node(NODE_OPTIONS(.name = name));
  OK(tracer_join(node, NULL));
  return node;
}

tracer_vertex_t* open_vertex(tracer_node_t* node, const char* path, int64_t wait_ns) {
  const tracer_vertex_options_t options = {.size = sizeof options, .wait_ns = wait_ns};
  tracer_vertex_t* vertex = NULL;
  OK(tracer_vertex_open(node, path, wait_ns != 0 ? &options : NULL, &vertex));
  return own(VERTEX, vertex);
}

tracer_sub_t* subscribe(tracer_node_t* node, const char* path, const tracer_sub_options_t* options,
                        tracer_sample_fn fn, void* ctx) {
  tracer_sub_t* sub = NULL;
  OK(tracer_subscribe(node, path, options, fn, ctx, &sub));
  return own(SUBSCRIPTION, sub);
}

tracer_sub_t* subscribe_into(tracer_node_t* node, const char* path, tracer_vertex_t* target) {
  tracer_sub_t* sub = NULL;
  OK(tracer_subscribe_into(node, path, target, &sub));
  return own(SUBSCRIPTION, sub);
}

/* A listener may share a port with a socket that is bound and never listens. */
const char* reserve_url(void) {
  int* fd = malloc(sizeof *fd);
  *fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  own(MEMORY, fd);
  own(SOCKET, fd);
  const int yes = 1;
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  assert_int_equal(setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes), 0);
  assert_int_equal(bind(*fd, (struct sockaddr*)&address, size), 0);
  assert_int_equal(getsockname(*fd, (struct sockaddr*)&address, &size), 0);
  return text("tcp://127.0.0.1:%u", ntohs(address.sin_port));
}

const char* listen_at(tracer_node_t* node, const char* mount, const char* url) {
  char* bound = scratch(TRACER_URL_MAX);
  OK(tracer_listen(node, mount, url));
  OK(tracer_link_url(node, mount, bound, TRACER_URL_MAX));
  return bound;
}

void dial(tracer_node_t* node, const char* mount, const char* url) {
  OK(tracer_connect(node, mount, url));
  OK(tracer_wait_link(node, mount, PATIENCE));
}

void wire_with(const tracer_node_options_t* source, const tracer_node_options_t* sink) {
  if (rig.route <= IN_PROCESS) {
    rig.source = rig.sink = open_node(source ? source : sink);
    return;
  }
  rig.source = open_node(source);
  rig.sink = open_node(sink);
  if (rig.route == DOMAIN) {
    OK(tracer_join(rig.source, NULL));
    OK(tracer_join(rig.sink, NULL));
  } else if (rig.route == WRITES) {
    dial(rig.source, "/far", listen_at(rig.sink, "/in", reserve_url()));
  } else {
    const char* url = rig.route == TCP ? reserve_url() : text("unix://%s/link", rig.directory);
    dial(rig.sink, "/far", listen_at(rig.source, "/in", url));
  }
}

void wire(void) { wire_with(NULL, NULL); }

const char* at_source(const char* path) {
  return rig.route == WRITES ? text("/far%s", path) : path;
}

const char* at_sink(const char* path) {
  return rig.route == TCP || rig.route == UNIX ? text("/far%s", path) : path;
}

tracer_vertex_t* publisher(const char* path, int64_t wait_ns) {
  return open_vertex(rig.source, at_source(path), wait_ns);
}

tracer_sub_t* hear(const char* path, const tracer_sub_options_t* options, tracer_sample_fn fn,
                   void* ctx) {
  if (rig.route <= IN_PROCESS || rig.route == WRITES) {
    return subscribe(rig.sink, path, options, fn, ctx);
  }
  tracer_vertex_t* vertex = publisher(path, 0);
  size_t wanted = 1;
  while (tracer_wait_subscribers(vertex, wanted, 0) == TRACER_OK) ++wanted;
  tracer_sub_t* sub = subscribe(rig.sink, at_sink(path), options, fn, ctx);
  OK(tracer_wait_subscribers(vertex, wanted, PATIENCE));
  return sub;
}

tracer_sub_t* pull(const char* path, uint32_t flags, size_t backlog) {
  return hear(path, SUB_OPTIONS(.flags = flags, .backlog = backlog), NULL, NULL);
}
