/* Calls on vertices, other than those that publish. */

#include "exerciser.h"
#include "shm/pattern.h"

static tracer_status_t open_vertex(thing_t* node) {
  static const char* const names[] = {"/o/a", "/o/a", "/o/b", "/x", "/x/a", "/x/b"};
  const unsigned slot = draw(VERTICES);
  if (!is_vacant(VERTEX, slot)) return SKIPPED;
  const char* name = ANY(names);
  char buffer[64];
  const char* path = draw_path(node, name, buffer);
  tracer_vertex_options_t options = {.size = sizeof options,
                                     .wait_ns = ONE_IN(4) ? draw(1000000) : 0};
  if (path == name && ONE_IN(3)) {
    options.retention = 1 + draw(TRACER_RETAIN_N);
    options.delivery = draw(TRACER_DELIVER_EXPLICIT + 1);
    options.flags = TRACER_VERTEX_PEERS_CREATE;
  }
  if (options.retention == TRACER_RETAIN_N) {
    options.depth = 1 + draw(8);
    options.history_bytes = ONE_IN(2) ? 8192 : 0;
    options.flags |= ONE_IN(4) ? TRACER_VERTEX_RELIABLE : 0;
  }
  thing_t* vertex = new_thing(VERTEX, node, slot);
  vertex->is_ordered = name[1] == 'o';
  const tracer_status_t status = tracer_vertex_open(node->node, path, &options, &vertex->vertex);
  if (status == TRACER_OK) share(vertex);
  return status;
}

static tracer_status_t close_vertex(thing_t* vertex) {
  return try_close(vertex) ? TRACER_OK : SKIPPED;
}

static tracer_status_t read_or_await(thing_t* vertex) {
  const tracer_value_t* value;
  const tracer_status_t status =
      (ONE_IN(4) ? tracer_await : tracer_read)(vertex->vertex, draw_timeout(), &value);
  if (status == TRACER_OK) stash(value);
  return status;
}

static tracer_status_t wait_subscribers(thing_t* vertex) {
  return tracer_wait_subscribers(vertex->vertex, draw(3), draw_timeout());
}

static tracer_status_t propagate(thing_t* vertex) {
  return vertex->is_ordered ? SKIPPED : tracer_propagate(vertex->vertex, draw(2));
}

static tracer_status_t read_history(thing_t* vertex) {
  uint64_t lost;
  uint32_t sequence;
  if (ONE_IN(6)) return tracer_history_lost(vertex->vertex, &lost);
  if (ONE_IN(5)) return tracer_vertex_sequence(vertex->vertex, &sequence);
  const tracer_value_t* values[4];
  size_t count = 0;
  const tracer_status_t status = (ONE_IN(2) ? tracer_history : tracer_history_take)(
      vertex->vertex, values, COUNT(values), &count);
  for (size_t at = 0; at < count; ++at) stash(values[at]);
  return status;
}

static tracer_status_t on_value(void* context, tracer_span_t caller, const tracer_value_t* value) {
  enter(context);
  check_value(value);
  caller.len == 0 ? improvise() : improvise_apart();
  leave(context);
  return ONE_IN(10) ? TRACER_DENIED : TRACER_OK;
}

static tracer_status_t on_read(void* ctx, tracer_span_t caller, const tracer_value_t** out) {
  thing_t* context = ctx;
  tracer_status_t status = TRACER_NOT_FOUND;
  enter(context);
  if (use(context->owner)) {
    status = new_value(context->owner->node, out);
    done_with(context->owner);
  }
  caller.len == 0 ? improvise() : improvise_apart();
  leave(context);
  return status;
}

static tracer_status_t set_handlers(thing_t* vertex) {
  if (ONE_IN(3)) return tracer_set_handlers(vertex->vertex, NULL, NULL);
  const tracer_handlers_t handlers = {.size = sizeof handlers,
                                      .admit = ONE_IN(2) ? on_value : NULL,
                                      .on_write = ONE_IN(2) ? on_value : NULL,
                                      .on_read = ONE_IN(3) ? on_read : NULL,
                                      .release = on_release};
  thing_t* context = new_context(vertex->owner);
  const tracer_status_t status = tracer_set_handlers(vertex->vertex, &handlers, context);
  if (status < 0) on_release(context);
  return status;
}

static tracer_status_t attach_register(thing_t* vertex) {
  enum { SIZE = 32 };
  if (vertex->is_ordered) return SKIPPED;
  unsigned char pattern[SIZE];
  fill_pattern(pattern, SIZE, draw(1000));
  void* bytes = keep(SIZE);
  const tracer_register_options_t options = {.size = sizeof options,
                                             .binding = draw(TRACER_REGISTER_SEQLOCK + 1),
                                             .release = on_release,
                                             .ctx = new_context(vertex->owner)};
  tracer_register_options_t locked = options;
  uint32_t* sequence = keep(sizeof *sequence);
  locked.sequence = sequence;
  (void)tracer_seqlock_write(sequence, bytes, pattern, SIZE);
  const tracer_status_t status = tracer_attach_register(
      vertex->vertex, bytes, SIZE, options.binding == TRACER_REGISTER_SEQLOCK ? &locked : &options);
  if (status < 0) on_release(options.ctx);
  return status;
}

static tracer_status_t use_field(thing_t* vertex) {
  const char* name = ONE_IN(4) ? "offset" : "gain";
  if (ONE_IN(3))
    return tracer_field_declare(vertex->vertex, name, draw(TRACER_FIELD_WO + 1), NULL, 0);
  const tracer_value_t* value = NULL;
  tracer_status_t status = SKIPPED;
  if (ONE_IN(2)) {
    status = tracer_field_get(vertex->vertex, name, &value);
  } else if (use(vertex->owner)) {
    status = new_value(vertex->owner->node, &value);
    done_with(vertex->owner);
    if (status == TRACER_OK && is_open(vertex))
      status = tracer_field_set(vertex->vertex, name, value);
  }
  stash(value);
  return status;
}

static tracer_status_t use_acl(thing_t* vertex) {
  const tracer_acl_entry_t entry = {TRACER_EVERYONE, ONE_IN(3) ? draw(16) : 15, TRACER_ACL_INHERIT};
  if (ONE_IN(2)) return tracer_set_acl(vertex->vertex, &entry, draw(2));
  const tracer_value_t* list;
  const tracer_status_t status = tracer_get_acl(vertex->vertex, &list);
  if (status == TRACER_OK) tracer_value_release(list);
  return status;
}

/* Values only ever go from /o to /x, so that none goes round for ever. */
static tracer_status_t wire(thing_t* vertex) {
  static const char* const targets[] = {"/n0/x/a", "/n1/x/a", "/n2/x/b"};
  return vertex->is_ordered ? tracer_wire(vertex->vertex, ANY(targets), draw_timeout()) : SKIPPED;
}

call_t vertex_calls[] = {
    CALL(open_vertex, NODE, 100),    CALL(close_vertex, VERTEX, 30),
    CALL(read_or_await, VERTEX, 40), CALL(wait_subscribers, VERTEX, 6),
    CALL(propagate, VERTEX, 15),     CALL(read_history, VERTEX, 20),
    CALL(set_handlers, VERTEX, 15),  CALL(attach_register, VERTEX, 5),
    CALL(use_field, VERTEX, 15),     CALL(use_acl, VERTEX, 8),
    CALL(wire, VERTEX, 6),           {0},
};
