/* Signals and steps of the wall clock, for one process. Link it in, or preload it into a tool with
 * MEDDLE=signals or MEDDLE=clock. */
#ifndef TRACER_TESTS_MEDDLER_H
#define TRACER_TESTS_MEDDLER_H

#include <stdbool.h>

#define YEAR (365L * 24 * 60 * 60)

/* Interrupts the calling thread 2,000 times a second, without SA_RESTART. With `lurches`, each
 * signal throws the clock between five years ahead and five behind. */
void start_storm(bool lurches);
/* Returns how many signals the thread had. */
long end_storm(void);

/* Sets the wall clock that far from the true one. */
void step_clock(long seconds);

#endif
