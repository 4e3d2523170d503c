/* What the rest of the process and the machine may do to a node: signals that interrupt every
 * system call, a wall clock that steps, faults, exit and the cleaning of /tmp. */
#include <dlfcn.h>
#include <fcntl.h>
#include <openssl/opensslv.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "confine.h"
#include "meddler.h"

#define QUOTED(number) #number
#define LIBSSL_OF(version) "libssl.so." QUOTED(version)
#define LIBSSL LIBSSL_OF(OPENSSL_SHLIB_VERSION)

enum { VALUES = 400 };

static const char* const schemes[] = {"tcp", "unix", "tls", "ws", "wss"};

static bool is_storming;

static void storm(bool with_clock) {
  start_storm(with_clock);
  is_storming = true;
}

static void calm(void) {
  is_storming = false;
  assert_true(end_storm() > 0);
}

static int shelter(void** state) {
  if (is_storming) end_storm();
  is_storming = false;
  step_clock(0);
  return release(state);
}
#define DISTURBED(test) {#test, test, rig_set_up, shelter, NULL}

#define LASTS(status, call)               \
  do {                                    \
    const int64_t began = now();          \
    EXPECT(status, call);                 \
    assert_true(now() - began >= MOMENT); \
  } while (0)

static void skip_name(void* ctx, const char* name) { (void)ctx, (void)name; }
static void skip_record(void* ctx, const tracer_record_t* record) { (void)ctx, (void)record; }
static void skip_sample(void* ctx, const tracer_sample_t* sample) { (void)ctx, (void)sample; }

/* A caller sleeps in epoll, unless its node has callbacks: then it is on a futex. */
static void run_out_every_wait(bool has_callbacks) {
  tracer_node_t* deaf = open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  tracer_node_t* node = open_node(NODE_OPTIONS(.request_timeout_ns = MOMENT));
  if (has_callbacks) subscribe(node, "/callback", NULL, skip_sample, NULL);
  dial(node, "/deaf", serve_by(deaf, "unix"));
  OK(tracer_connect(node, "/nobody", reserve_url()));
  tracer_vertex_t* local = open_vertex(node, "/x", MOMENT);
  tracer_vertex_t* remote = open_vertex(node, "/deaf/x", 0);
  tracer_sub_t* sub = subscribe(node, "/x", SUB_OPTIONS(.backlog = 1), NULL, NULL);
  const tracer_value_t* value = NULL;

  LASTS(TRACER_TIMEOUT, try_take(sub, MOMENT));
  LASTS(TRACER_TIMEOUT, tracer_await(local, MOMENT, &value));
  LASTS(TRACER_TIMEOUT, tracer_wait_subscribers(local, 2, MOMENT));
  LASTS(TRACER_LINK_DOWN, tracer_wait_link(node, "/nobody", MOMENT));
  LASTS(TRACER_TIMEOUT, tracer_read(remote, MOMENT, &value));
  LASTS(TRACER_TIMEOUT, tracer_write(remote, "", 0, MOMENT));
  LASTS(TRACER_TIMEOUT, tracer_await(remote, MOMENT, &value));
  LASTS(TRACER_TIMEOUT, tracer_wire(remote, "/y", MOMENT));
  LASTS(TRACER_TIMEOUT, tracer_list(node, "/deaf", skip_name, NULL));
  LASTS(TRACER_TIMEOUT, tracer_inspect(node, "/deaf", 0, MOMENT, skip_record, NULL));
  OK(put_run(run_of(local, 1, 2, SMALL)));
  LASTS(TRACER_TIMEOUT, put(local, 3));
  OK(put(remote, 1));
  LASTS(TRACER_TIMEOUT, tracer_flush(node, MOMENT));
  OK(tracer_unmount(node, "/deaf"));
  tracer_node_t* idle = open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  LASTS(TRACER_TIMEOUT, tracer_node_poll(idle, MOMENT));
}

RULE(signals_neither_shorten_a_wait_nor_renew_it) {
  storm(false);
  run_out_every_wait(false);
  run_out_every_wait(true);
  calm();
}

RULE(steps_of_the_clock_neither_shorten_a_wait_nor_lengthen_it) {
  storm(true);
  run_out_every_wait(false);
  run_out_every_wait(true);
  calm();
}

typedef struct {
  tracer_node_t* node;
  run_t* run;
} source_t;

static tracer_status_t publish_and_close(void* ctx) {
  source_t* source = ctx;
  start_storm(false);
  tracer_status_t status = tracer_wait_subscribers(source->run->vertex, 1, PATIENCE);
  if (status >= 0) status = put_run(source->run);
  if (status >= 0) status = tracer_flush(source->node, PATIENCE);
  const tracer_status_t closed = tracer_node_close(source->node);
  end_storm();
  return status < 0 ? status : closed;
}

/* With no I/O thread, every system call is made by a thread that is being signalled. */
static void stream_by(const char* scheme) {
  const tracer_node_options_t* driven = NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN, .backlog = MIB);
  source_t* source = NEW(source_t);
  source->node = disown(open_node(driven));
  source->run = run_of(open_vertex(source->node, "/x", PATIENCE), 1, VALUES, 50000);
  tracer_node_t* sink = open_node(driven);
  storm(false);
  const char* url = scheme ? serve_by(source->node, scheme) : NULL;
  if (!scheme) OK(tracer_join(source->node, NULL));
  thread_t* thread = start(publish_and_close, source);
  if (scheme) dial(sink, "/far", url);
  if (!scheme) OK(tracer_join(sink, NULL));
  /* Only now, since a certificate has dates. */
  end_storm();
  storm(true);
  tally_t* tally = NEW(tally_t);
  OK(take_through(subscribe(sink, scheme ? "/far/x" : "/x", NULL, NULL, NULL), tally, VALUES));
  ASSERT_COMPLETE(tally, VALUES);
  assert_int_equal(tally->resumed, 0);
  OK(tracer_node_close(disown(sink)));
  OK(finish(thread));
  calm();
}

RULE(links_open_carry_everything_and_close_among_signals_and_steps) {
  stream_by(NULL);
  for (size_t at = 0; at < COUNT(schemes); ++at) stream_by(schemes[at]);
}

static tracer_status_t write_tokens_late(void* path) {
  usleep(20000);
  int fd = -1;
  for (const int64_t deadline = now() + PATIENCE; fd < 0 && keep_waiting(deadline);) {
    fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
  }
  usleep(20000);
  const bool is_written = write(fd, "t s read", 8) == 8;
  close(fd);
  return is_written ? TRACER_OK : TRACER_SYSTEM;
}

RULE(secrets_come_from_a_named_pipe_among_signals) {
  const char* path = text("%s/tokens", rig.directory);
  assert_int_equal(mkfifo(path, 0600), 0);
  thread_t* writer = start(write_tokens_late, (void*)path);
  storm(false);
  OK(tracer_listen(open_node(NULL), "/in", text("ws://127.0.0.1:0?tokens=%s", path)));
  calm();
  OK(finish(writer));
}

RULE(a_tls_link_comes_up_once_the_clock_is_set) {
  step_clock(-5 * YEAR);
  tracer_node_t* client = open_node(NULL);
  OK(tracer_connect(client, "/far", serve_by(open_node(NULL), "tls")));
  EVENTUALLY(tracer_wait_link(client, "/far", MOMENT) < 0 &&
             strstr(tracer_last_error(), "not yet valid; check the clocks"));
  step_clock(0);
  OK(tracer_wait_link(client, "/far", PATIENCE));
}

RULE(an_access_list_expires_by_the_wall_clock) {
  tracer_node_t* server = open_node(NULL);
  tracer_vertex_t* remote = open_bystander(server, serve_by(server, "tcp"));
  const tracer_acl_entry_t entries[] = {
      {TRACER_EVERYONE, TRACER_RIGHT_READ, 0, (uint64_t)(time(NULL) + YEAR) * SECOND},
      {"owner", TRACER_RIGHT_READ, 0, 0}};
  OK(tracer_set_acl(open_vertex(server, "/alive", 0), entries, COUNT(entries)));
  ASSERT_SERVED(remote);
  step_clock(2 * YEAR);
  assert_int_equal(stored(remote), TRACER_DENIED);
  step_clock(0);
  ASSERT_SERVED(remote);
}

static char* guarded_page;
static counter_t faults;

static void on_fault(int number) {
  (void)number;
  ++faults;
  mprotect(guarded_page, 1, PROT_WRITE);
}

static void touch_page(void* ctx, const tracer_sample_t* sample) {
  (void)sample;
  *guarded_page = 1;
  ++*(counter_t*)ctx;
}

/* Crash reporters and language runtimes rely on it. Were it blocked, the process would die. */
RULE(a_fault_in_a_callback_reaches_the_applications_handler) {
  wire();
  guarded_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL), 0);
  counter_t* calls = NEW(counter_t);
  hear("/x", NULL, touch_page, calls);
  OK(put(publisher("/x", 0), 1));
  EVENTUALLY(*calls == 1);
  assert_int_equal(faults, 1);
}

static tracer_vertex_t* parting_vertex;
static tracer_node_t* parting_nodes[2];

/* Its value cannot be sent any more, which the flush must say. */
static void part(void) {
  const bool is_told = put(parting_vertex, 1) >= 0 && tracer_flush(parting_nodes[0], MOMENT) < 0;
  (void)tracer_unmount(parting_nodes[0], "/far");
  for (size_t at = 0; at < COUNT(parting_nodes); ++at) (void)tracer_node_close(parting_nodes[at]);
  _exit(is_told ? 0 : 1);
}

/* It comes first, so that OpenSSL has yet to be started. */
RULE(a_tls_link_outlasts_the_applications_openssl_at_exit) {
  const pid_t child = fork();
  if (child == 0) {
    int (*init_ssl)(uint64_t, const void*) = NULL;
    *(void**)&init_ssl = dlsym(dlopen(LIBSSL, RTLD_LAZY), "OPENSSL_init_ssl");
    if (atexit(part) != 0 || init_ssl(0, NULL) != 1) _exit(2);
    for (size_t at = 0; at < COUNT(parting_nodes); ++at) parting_nodes[at] = open_node(NULL);
    dial(parting_nodes[0], "/far", serve_by(parting_nodes[1], "tls"));
    open_vertex(parting_nodes[1], "/x", 0);
    parting_vertex = open_vertex(parting_nodes[0], "/far/x", 0);
    (void)signal(SIGSEGV, SIG_DFL);
    exit(3);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

RULE(a_cleaner_of_old_files_finds_a_live_domain_locked) {
  tracer_node_t* node = open_member("old");
  const int directory = open(text("%s/default", rig.directory), O_RDONLY | O_CLOEXEC);
  assert_int_equal(flock(directory, LOCK_EX | LOCK_NB), -1);
  OK(tracer_node_close(disown(node)));
  assert_int_equal(flock(directory, LOCK_EX | LOCK_NB), 0);
  close(directory);
}

RUN(DISTURBED(a_tls_link_outlasts_the_applications_openssl_at_exit),
    DISTURBED(a_cleaner_of_old_files_finds_a_live_domain_locked),
    DISTURBED(signals_neither_shorten_a_wait_nor_renew_it),
    DISTURBED(steps_of_the_clock_neither_shorten_a_wait_nor_lengthen_it),
    DISTURBED(links_open_carry_everything_and_close_among_signals_and_steps),
    DISTURBED(secrets_come_from_a_named_pipe_among_signals),
    DISTURBED(a_tls_link_comes_up_once_the_clock_is_set),
    DISTURBED(an_access_list_expires_by_the_wall_clock),
    ON(a_fault_in_a_callback_reaches_the_applications_handler, TCP))
