/* Two pseudo-terminals, joined by a thread that can damage what it carries. */
#ifndef TRACER_TESTS_CABLE_H
#define TRACER_TESTS_CABLE_H

#include "capi/workers.h"

typedef struct {
  const char* paths[2];
  const char* urls[2];
  atomic_int noise; /* one byte in this many is changed, dropped or joined by another; 0 is none */
  counter_t faults;
  atomic_bool unplugging;
  int masters[2];
  int slaves[2];
  thread_t* thread;
} cable_t;

/* Its devices exist only while it is plugged in. */
cable_t* new_cable(void);
void plug_in(cable_t* cable);
void unplug(cable_t* cable);

#endif
