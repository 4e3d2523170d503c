/* Subscribers, and the promises made to them. */
#pragma once

#include "ledger.h"

enum { MAX_SUBSCRIBERS = 8 };

typedef struct {
  const route_t* route;
  const char* path;
  uint32_t flags; /* TRACER_SUB_* */
  size_t backlog;
  bool pulls;
  bool is_lazy;     /* it takes samples only when it is told to */
  int leaves_after; /* so many samples, from inside its callback; 0 for never */
} interest_t;

void reset_subscribers(void);
/* Replaces whichever subscription has that number. */
void subscribe(int number, interest_t interest);
void unsubscribe(int number);
void take(int number, int count);
/* Lets the pull subscriptions that are not lazy take their samples. False if there were none. */
bool run_subscribers(void);
/* Ends the laziness of all, or of all that can hold a publisher back. */
void rouse_subscribers(bool latest_too);
void kill_subscribers(const node_t* node);

/* After a flush, which began when the producer's log was this long. */
void check_subscribers_have(const node_t* producer, int log_length);
/* Of those that are not lazy, once the network has healed and settled. */
void check_subscribers_caught_up(bool a_sample_came_last);
