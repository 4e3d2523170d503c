#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* A program that links `heap_hook` defines this, and it is called for each of its allocations. */
void note_heap_call(void);

#ifdef __cplusplus
}
#endif
