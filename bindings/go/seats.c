/* A gate's two atomic operations would add a quarter to the cost of a publish. So a thread that
 * publishes through a busy handle only writes the handle in a seat of its own, then checks that it
 * is still open. Whoever closes it pays instead: after a barrier on every thread, each either has
 * it in its seat or will see it closed. */
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/queue.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

typedef struct seat {
  tracer_vertex_t* vertex;
  bool is_listed;
  LIST_ENTRY(seat) link;
} seat_t;

static __thread seat_t own;
static LIST_HEAD(, seat) seats;
static pthread_mutex_t seats_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;

static void unlist(void* unused) {
  (void)unused;
  pthread_mutex_lock(&seats_mutex);
  LIST_REMOVE(&own, link);
  pthread_mutex_unlock(&seats_mutex);
  own.is_listed = false;
}

__attribute__((noinline)) static bool list(void) {
  if (pthread_setspecific(exit_key, &own) != 0) return false;
  pthread_mutex_lock(&seats_mutex);
  LIST_INSERT_HEAD(&seats, &own, link);
  pthread_mutex_unlock(&seats_mutex);
  return own.is_listed = true;
}

bool go_seats_open(void) {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
         pthread_key_create(&exit_key, unlist) == 0;
}

go_result_t go_publish_seated(int64_t* gate, uintptr_t handle, char* data, size_t len) {
  tracer_vertex_t* vertex = (tracer_vertex_t*)handle;
  /* The seat is taken when a callback publishes. */
  if (own.vertex || (!own.is_listed && !list())) return (go_result_t){GO_USE_THE_GATE, NULL};
  __atomic_store_n(&own.vertex, vertex, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  const bool is_closed = __atomic_load_n(gate, __ATOMIC_RELAXED) & GO_GATE_CLOSED;
  const tracer_status_t status = is_closed ? GO_USE_THE_GATE : tracer_publish(vertex, data, len);
  __atomic_store_n(&own.vertex, NULL, __ATOMIC_RELEASE);
  return go_result(status, NULL);
}

bool go_is_seated(tracer_vertex_t* vertex) {
  bool found = syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0;
  pthread_mutex_lock(&seats_mutex);
  for (const seat_t* seat = LIST_FIRST(&seats); seat; seat = LIST_NEXT(seat, link)) {
    found |= __atomic_load_n(&seat->vertex, __ATOMIC_ACQUIRE) == vertex;
  }
  pthread_mutex_unlock(&seats_mutex);
  return found;
}
