/* Shares handles between threads so that no close overlaps another thread's call, and holds the
 * library to what it promises about contexts. */
#include "exerciser.h"

#define CLOSED 0x80000000U

static const unsigned slot_counts[KINDS] = {NODES, VERTICES, SUBS};
static thing_t* _Atomic slots[KINDS][VERTICES];

static _Thread_local thing_t* in_use[32];
static _Thread_local unsigned in_use_count, first_closable;
static _Thread_local const thing_t* outermost_node;
_Thread_local unsigned depth;
atomic_long owed;

thing_t* new_thing(kind_t kind, thing_t* owner, unsigned slot) {
  static atomic_uint made;
  thing_t* thing = keep(sizeof *thing);
  thing->kind = kind;
  thing->id = ADD(made, 1);
  thing->slot = slot;
  thing->owner = owner;
  return thing;
}

static thing_t* occupant(kind_t kind, unsigned slot) {
  return atomic_load_explicit(&slots[kind][slot], memory_order_acquire);
}

static bool is_closed(thing_t* thing) { return !thing || (PEEK(thing->users) & CLOSED); }

bool is_open(thing_t* thing) { return !is_closed(thing); }

bool is_vacant(kind_t kind, unsigned slot) { return is_closed(occupant(kind, slot)); }

/* Those that lost the race for a slot wait here to be closed. */
typedef struct stray {
  thing_t* thing;
  struct stray* next;
} stray_t;
static stray_t* _Atomic strays;

void share(thing_t* thing) {
  thing_t* previous = occupant(thing->kind, thing->slot);
  if (is_closed(previous) &&
      atomic_compare_exchange_strong_explicit(&slots[thing->kind][thing->slot], &previous, thing,
                                              memory_order_release, memory_order_relaxed)) {
    return;
  }
  if (try_close(thing)) return;
  stray_t* stray = keep(sizeof *stray);
  stray->thing = thing;
  stray->next = atomic_exchange(&strays, stray);
}

bool use(thing_t* thing) {
  unsigned users = PEEK(thing->users);
  do {
    if (users & CLOSED) return false;
  } while (!atomic_compare_exchange_weak_explicit(&thing->users, &users, users + 1,
                                                  memory_order_relaxed, memory_order_relaxed));
  in_use[in_use_count++] = thing;
  return true;
}

thing_t* use_slot(kind_t kind, unsigned slot) {
  thing_t* thing = occupant(kind, slot);
  return thing && use(thing) ? thing : NULL;
}

thing_t* use_any(kind_t kind) { return use_slot(kind, draw(slot_counts[kind])); }

void done_with(thing_t* thing) {
  --in_use_count;
  atomic_fetch_sub_explicit(&thing->users, 1, memory_order_release);
}

/* The write is a plain one, so that ThreadSanitizer checks that each callback came before it. */
static void mark_released(thing_t* context, const char* promise) {
  if (PEEK(context->running) != 0) fail("a callback is still running after %s", promise);
  if (context->released) fail("a release hook ran twice");
  context->released = true;
}

bool try_close(thing_t* thing) {
  unsigned mine = 0;
  for (unsigned at = first_closable; at < in_use_count; ++at) mine += in_use[at] == thing;
  if (!atomic_compare_exchange_strong_explicit(&thing->users, &mine, mine | CLOSED,
                                               memory_order_acquire, memory_order_relaxed)) {
    return false;
  }
  if (thing->kind == VERTEX) tracer_vertex_close(thing->vertex);
  if (thing->kind == SUB) tracer_unsubscribe(thing->sub);
  if (thing->kind == NODE) (void)tracer_node_close(thing->node);
  if (depth == 0 && (thing->kind == NODE || thing->kind == SUB) && !thing->has_hook) {
    mark_released(thing, thing->kind == SUB ? "tracer_unsubscribe" : "tracer_node_close");
  }
  return true;
}

void close_everything(void) {
  const unsigned first = draw(KINDS * VERTICES);
  const unsigned step = ONE_IN(2) ? 7 : 1;
  for (unsigned count = 0; count < KINDS * VERTICES; ++count) {
    const unsigned at = (first + (count * step)) % (KINDS * VERTICES);
    thing_t* thing = atomic_exchange(&slots[at / VERTICES][at % VERTICES], NULL);
    if (thing) try_close(thing);
  }
  for (stray_t* stray = atomic_exchange(&strays, NULL); stray; stray = stray->next) {
    try_close(stray->thing);
  }
}

void enter(thing_t* context) {
  thing_t* node = context && context->owner ? context->owner : context;
  if (depth++ == 0) outermost_node = node;
  if (!context) return;
  if (context->released) fail("a callback ran after its context was released");
  if (node->released) fail("a callback ran after its node had closed");
  ADD(context->running, 1);
  ADD(node->running, 1);
}

void leave(thing_t* context) {
  --depth;
  if (!context) return;
  if (context->released) fail("a context was released while its callback ran");
  ADD((context->owner ? context->owner : context)->running, -1);
  ADD(context->running, -1);
}

/* Two threads that serve links could otherwise each wait for the other. */
bool may_wait_for(const thing_t* node) {
  return depth == 0 || (depth == 1 && outermost_node == node);
}

void improvise_apart(void) {
  const unsigned outer = first_closable;
  first_closable = in_use_count;
  improvise();
  first_closable = outer;
}

thing_t* new_context(thing_t* owner) {
  ADD(owed, 1);
  return new_thing(KINDS, owner, 0);
}

void on_release(void* context) {
  mark_released(context, "its release hook");
  enter(NULL);
  improvise_apart();
  leave(NULL);
  atomic_fetch_sub_explicit(&owed, 1, memory_order_release);
}
