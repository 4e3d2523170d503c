/* Weak memory, as on Arm: the accesses of one step may happen in any order that their orderings
 * allow. Each access sets its own bit in `done`. Each ordering in src/links/shm/orders.hpp is
 * defined as a number: 0 is relaxed, 1 acquire or release, and 2 seq_cst. */
#define DONE(bits) ((done & (bits)) == (bits))
#define ACCESS(bit, allowed, action) \
  :: atomic { !DONE(bit) && (allowed) -> action; done = done | bit }

/* A release waits for all before it, and an acquire holds back all after it. Only seq_cst on both
 * keeps a load behind a store. */
#define RELEASES(name, earlier) (DONE(earlier) || name == 0)
#define AFTER_ACQUIRE(name, load) (DONE(load) || name == 0)
#define AFTER_STORE(store_name, store, name) \
  (DONE(store) || store_name < 2 || name < 2)

/* A byte on the socket. System calls are full barriers. */
#define SLEEP(bell) atomic { bell -> bell = false }
