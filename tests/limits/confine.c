#include "confine.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 256 };
static int fillers[MOST_DESCRIPTORS];
static int filler_count;

static pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
static char log_text[1 << 16];

/* Each thread's own heap would reserve 64 MiB of the cap. */
__attribute__((constructor)) static void share_one_heap(void) { mallopt(M_ARENA_MAX, 1); }

static void set_limit(int resource, rlim_t most) {
  struct rlimit limit;
  assert_int_equal(getrlimit(resource, &limit), 0);
  limit.rlim_cur = most < limit.rlim_max ? most : limit.rlim_max;
  assert_int_equal(setrlimit(resource, &limit), 0);
}

void cap_memory(size_t more) {
  set_limit(RLIMIT_AS, ((size_t)memory_kib(getpid(), "VmSize:") * KIB) + more);
}

void use_up_descriptors(int left) {
  set_limit(RLIMIT_NOFILE, MOST_DESCRIPTORS);
  for (int fd; (fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0;) fillers[filler_count++] = fd;
  assert_true(filler_count >= left);
  for (; left > 0; --left) close(fillers[--filler_count]);
}

void lift_limits(void) {
  set_limit(RLIMIT_AS, RLIM_INFINITY);
  set_limit(RLIMIT_NOFILE, RLIM_INFINITY);
  while (filler_count != 0) close(fillers[--filler_count]);
}

int release(void** state) {
  lift_limits();
  const int status = rig_tear_down(state);
  log_text[0] = 0;
  return status;
}

/* A busy machine can only lower the share. */
void assert_idle(void) {
  const clock_t before = clock();
  usleep(250000);
  assert_in_range(clock() - before, 0, CLOCKS_PER_SEC / 40);
}

void log_line(void* ctx, int level, const char* message) {
  (void)ctx;
  if (level != TRACER_LOG_WARNING && !strstr(message, " left: ")) return;
  pthread_mutex_lock(&log_mutex);
  const size_t used = strlen(log_text);
  if (!strstr(log_text, message)) {
    (void)snprintf(log_text + used, sizeof log_text - used, "%s\n", message);
  }
  pthread_mutex_unlock(&log_mutex);
}

bool was_logged(const char* words) {
  pthread_mutex_lock(&log_mutex);
  const bool found = strstr(log_text, words) != NULL;
  pthread_mutex_unlock(&log_mutex);
  return found;
}

static bool has_tls(const char* url) {
  return strncmp(url, "tls", 3) == 0 || strncmp(url, "wss", 3) == 0;
}

const char* url_to_listen(const char* scheme) {
  static int sockets;
  const char* keys = getenv("TRACER_TEST_CERTIFICATES");
  if (strcmp(scheme, "unix") == 0) return text("unix://%s/link%d", rig.directory, ++sockets);
  if (!has_tls(scheme)) return text("%s://127.0.0.1:0", scheme);
  return text("%s://127.0.0.1:0?cert=%s/server.pem&key=%s/server.key", scheme, keys, keys);
}

const char* with_trust(const char* url) {
  return has_tls(url) ? text("%s?ca=%s/ca.pem", url, getenv("TRACER_TEST_CERTIFICATES")) : url;
}

const char* serve_by(tracer_node_t* node, const char* scheme) {
  return with_trust(listen_at(node, text("/%s", scheme), url_to_listen(scheme)));
}

int connect_to(const char* url) {
  const struct sockaddr_in address = {
      .sin_family = AF_INET,
      .sin_port = htons((uint16_t)strtol(strrchr(url, ':') + 1, NULL, 10)),
      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  assert_int_equal(connect(fd, (const struct sockaddr*)&address, sizeof address), 0);
  return fd;
}

void await_close(int socket) {
  struct pollfd ended = {.fd = socket, .events = POLLRDHUP};
  assert_int_equal(poll(&ended, 1, PATIENCE / 1000000), 1);
  close(socket);
}

tracer_vertex_t* open_bystander(tracer_node_t* server, const char* url) {
  OK(put(open_vertex(server, "/alive", 0), 7));
  tracer_node_t* node = open_node(NULL);
  dial(node, "/far", url);
  tracer_vertex_t* bystander = open_vertex(node, "/far/alive", 0);
  ASSERT_SERVED(bystander);
  return bystander;
}
