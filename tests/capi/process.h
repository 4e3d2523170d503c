/* A node in a process of its own, to stop and to kill. It is this program again, taking orders. */
#ifndef TRACER_TESTS_PROCESS_H
#define TRACER_TESTS_PROCESS_H

#include "numbers.h"

#define AS_PROCESS "--obey"

typedef enum {
  JOIN,
  LISTEN,    /* on `text`, at /in */
  CONNECT,   /* to `text`, at /far, and waits for the link */
  SUBSCRIBE, /* a pull subscription to `text`, with `flags` and a backlog of `size` */
  TAKE,      /* through number `last` */
  PUBLISH,   /* `first` to `last` on `text`, once it has `subscribers` */
  FLUSH,
  EXIT, /* answers, then leaves closing the node to an atexit handler */
} verb_t;

typedef struct {
  verb_t verb;
  const char* text;
  uint32_t flags;
  size_t size;
  size_t subscribers;
  long first;
  long last;
} order_t;

typedef struct {
  int pid;
  int socket;
  tally_t tally; /* of all that it has taken */
} process_t;

process_t* spawn(const char* name);
#define ORDER(process, ...) give_order(process, (order_t){.verb = __VA_ARGS__})
tracer_status_t give_order(process_t* process, order_t order);

/* Each returns once the signal has taken effect. */
void stop(process_t* process);
void resume(process_t* process);
void slay(process_t* process);
/* Waits for it to end by itself, and returns its exit code. */
int exit_code(process_t* process);

int obey_orders(void);
void end_processes(void);

#endif
