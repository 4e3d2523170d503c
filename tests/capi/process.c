#include "process.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  order_t order;
  char text[TRACER_URL_MAX];
} message_t;

typedef struct {
  tracer_status_t status;
  tally_t tally;
} answer_t;

static process_t* processes[16];
static size_t process_count;

process_t* spawn(const char* name) {
  int ends[2];
  assert_true(process_count < COUNT(processes));
  assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
  process_t* process = processes[process_count++] = NEW(process_t);
  process->socket = ends[0];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  char* arguments[] = {"process", AS_PROCESS, NULL};
  const int error =
      posix_spawn(&process->pid, "/proc/self/exe", &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  assert_int_equal(error, 0);
  assert_true(send(process->socket, name, strlen(name) + 1, MSG_NOSIGNAL) > 0);
  return process;
}

tracer_status_t give_order(process_t* process, order_t order) {
  message_t message = {.order = order};
  (void)snprintf(message.text, sizeof message.text, "%s", order.text ? order.text : "");
  assert_int_equal(send(process->socket, &message, sizeof message, MSG_NOSIGNAL), sizeof message);
  struct pollfd readable = {.fd = process->socket, .events = POLLIN};
  assert_int_equal(poll(&readable, 1, 2 * PATIENCE / 1000000), 1);
  answer_t answer;
  assert_int_equal(recv(process->socket, &answer, sizeof answer, 0), sizeof answer);
  process->tally = answer.tally;
  return answer.status;
}

static int signal_and_wait(process_t* process, int signal, int options) {
  int status = 0;
  assert_true(process->pid > 0);
  assert_int_equal(kill(process->pid, signal), 0);
  assert_int_equal(waitpid(process->pid, &status, options), process->pid);
  if (WIFEXITED(status) || WIFSIGNALED(status)) process->pid = 0;
  return status;
}

void stop(process_t* process) {
  const int status = signal_and_wait(process, SIGSTOP, WUNTRACED);
  assert_true(WIFSTOPPED(status));
}

void resume(process_t* process) { assert_int_equal(kill(process->pid, SIGCONT), 0); }

/* If it had already ended by itself, a sanitizer or a crash ended it. */
void slay(process_t* process) {
  const int status = signal_and_wait(process, SIGKILL, 0);
  assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

int exit_code(process_t* process) {
  const int status = signal_and_wait(process, 0, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void end_processes(void) {
  while (process_count != 0) {
    process_t* process = processes[--process_count];
    if (process->pid > 0) slay(process);
    close(process->socket);
  }
}

static tracer_node_t* node;

static void close_at_exit(void) {
  if (tracer_node_close(node) != TRACER_OK) _exit(2);
}

static tracer_status_t publish_run(const order_t* order) {
  run_t run = {.first = order->first, .last = order->last, .size = SMALL};
  tracer_status_t status = tracer_vertex_open(node, order->text, NULL, &run.vertex);
  if (status >= 0) status = tracer_wait_subscribers(run.vertex, order->subscribers, PATIENCE);
  if (status >= 0) status = put_run(&run);
  tracer_vertex_close(run.vertex);
  return status;
}

static tracer_status_t carry_out(const order_t* order, tally_t* tally) {
  static tracer_sub_t* sub;
  switch (order->verb) {
    case JOIN:
      return tracer_join(node, NULL);
    case LISTEN:
      return tracer_listen(node, "/in", order->text);
    case CONNECT:
      if (tracer_connect(node, "/far", order->text) < 0) return TRACER_INVALID_ARGUMENT;
      return tracer_wait_link(node, "/far", PATIENCE);
    case SUBSCRIBE:
      return tracer_subscribe(node, order->text,
                              SUB_OPTIONS(.flags = order->flags, .backlog = order->size), NULL,
                              NULL, &sub);
    case TAKE:
      return take_through(sub, tally, order->last);
    case PUBLISH:
      return publish_run(order);
    case FLUSH:
      return tracer_flush(node, PATIENCE);
    case EXIT:
      break;
  }
  return TRACER_OK;
}

int obey_orders(void) {
  /* Even a stopped one must not outlive the test. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  char name[128];
  if (atexit(close_at_exit) != 0) return 1;
  if (read(STDIN_FILENO, name, sizeof name) <= 0) return 1;
  if (tracer_node_open(NODE_OPTIONS(.name = name), &node) < 0) return 1;
  answer_t answer = {0};
  for (message_t message; read(STDIN_FILENO, &message, sizeof message) == sizeof message;) {
    message.order.text = message.text;
    answer.status = carry_out(&message.order, &answer.tally);
    if (write(STDIN_FILENO, &answer, sizeof answer) != sizeof answer) break;
    if (message.order.verb == EXIT) return 0;
  }
  return 1;
}
