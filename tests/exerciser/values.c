/* Every way to publish, and the checks on what arrives. */
#include <stdlib.h>
#include <string.h>

#include "exerciser.h"
#include "shm/pattern.h"

atomic_long values_checked, values_in_order;
static const tracer_value_t* _Atomic stashed_values[8];

typedef struct {
  tracer_loan_t* loan;
  size_t size;
} open_loan_t;
static open_loan_t* _Atomic stashed_loans[4];

/* A value's number. A worker's values through one handle are a stream; writer 0's are in none. */
typedef union {
  uint64_t whole;
  struct {
    uint64_t count : 32, handle : 24, slot : 4, writer : 4;
  };
} number_t;

static uint64_t next_number(const thing_t* vertex) {
  static _Thread_local uint32_t count;
  /* What a callback publishes reaches later subscribers ahead of the value that caused it. */
  const unsigned writer = vertex && depth == 0 ? worker : 0;
  return (number_t){.count = ++count,
                    .handle = writer ? vertex->id : 0,
                    .slot = writer ? vertex->slot : 0,
                    .writer = writer}
      .whole;
}

static size_t draw_size(void) { return ONE_IN(8) ? 4000 + draw(30000) : 8 + draw(200); }

static tracer_span_t new_pattern(const thing_t* vertex) {
  const size_t size = draw_size();
  void* data = malloc(size);
  fill_pattern(data, size, next_number(vertex));
  return (tracer_span_t){data, size};
}

tracer_status_t new_value(tracer_node_t* node, const tracer_value_t** out) {
  unsigned char pattern[40], frame[64];
  fill_pattern(pattern, sizeof pattern, next_number(NULL));
  if (ONE_IN(2)) return tracer_value_new(node, pattern, sizeof pattern, out);
  tracer_tlv_writer_t writer = {frame, sizeof frame};
  tracer_tlv_put(&writer, TRACER_TLV_VALUE, pattern, sizeof pattern);
  return tracer_value_from_tlv(node, frame, writer.len, out);
}

/* A link's state is one byte, and gathering parts may fail for want of memory. */
static bool is_pattern(const tracer_value_t* value, tracer_span_t bytes) {
  return tracer_value_type(value) == TRACER_TLV_VALUE && bytes.data && bytes.len != 1;
}

void check_value(const tracer_value_t* value) {
  const tracer_span_t bytes = tracer_value_bytes(value);
  if (!is_pattern(value, bytes)) return;
  if (!is_intact(bytes.data, bytes.len)) fail("a value of %zu bytes is damaged", bytes.len);
  if ((uintptr_t)bytes.data % _Alignof(max_align_t) != 0) fail("a value is not aligned");
  tracer_part_t parts[2] = {0};
  if (tracer_value_parts(value, parts, 2) > 2 || parts[0].len + parts[1].len != bytes.len ||
      tracer_value_tlv(value).body.len != bytes.len) {
    fail("a value's parts do not add up");
  }
  ADD(values_checked, 1);
}

void check_sample(thing_t* sub, const tracer_sample_t* sample) {
  check_value(sample->value);
  const char* path = tracer_sample_path(sample);
  const tracer_span_t bytes = {sample->data, sample->len};
  if (!is_pattern(sample->value, bytes)) return;
  if (!is_intact(bytes.data, bytes.len)) fail("a sample from %s is damaged", path);
  const number_t number = {pattern_number(bytes.data)};
  if (!sub->is_ordered || number.writer == 0 || !strstr(path, "/o/")) return;
  const number_t before = {SWAP(sub->newest[number.writer - 1][number.slot], number.whole)};
  if (before.writer == 0 || before.handle != number.handle) return;
  if (number.count <= before.count) {
    fail("%s: value %u of worker %u came after its %u", path, (unsigned)number.count,
         (unsigned)number.writer, (unsigned)before.count);
  }
  ADD(values_in_order, 1);
}

static void drop_value(const tracer_value_t* value) {
  if (value) check_value(value);
  tracer_value_release(value);
}

void stash(const tracer_value_t* value) {
  drop_value(atomic_exchange(&ANY(stashed_values), value));
}

static void drop_loan(open_loan_t* open) {
  if (open) tracer_loan_drop(&open->loan);
}

void drop_stashes(void) {
  for (size_t at = 0; at < COUNT(stashed_values); ++at) {
    drop_value(atomic_exchange(&stashed_values[at], NULL));
  }
  for (size_t at = 0; at < COUNT(stashed_loans); ++at) {
    drop_loan(atomic_exchange(&stashed_loans[at], NULL));
  }
}

static tracer_status_t publish(thing_t* vertex) {
  tracer_status_t status = TRACER_OK;
  for (unsigned left = depth == 0 && ONE_IN(3) ? 1 + draw(20) : 1;
       left > 0 && status >= 0 && is_open(vertex); --left) {
    status = publish_pattern(vertex->vertex, draw_size(), next_number(vertex));
  }
  return status;
}

static tracer_status_t publish_loan(thing_t* vertex) {
  return loan_pattern(vertex->vertex, draw_size(), next_number(vertex));
}

/* Another thread publishes or drops it, perhaps once the vertex and the node have closed. */
static tracer_status_t pass_loan_on(thing_t* vertex) {
  open_loan_t* open = keep(sizeof *open);
  tracer_mut_span_t span;
  open->size = draw_size();
  const tracer_status_t status =
      tracer_loan(vertex->vertex, open->size + draw(64), &open->loan, &span);
  if (status < 0) return status;
  fill_pattern(span.data, open->size, next_number(NULL));
  open = atomic_exchange(&ANY(stashed_loans), open);
  if (open && ONE_IN(2)) return tracer_loan_publish(&open->loan, open->size);
  drop_loan(open);
  return status;
}

static tracer_status_t publish_spans(thing_t* vertex) {
  const tracer_span_t all = new_pattern(vertex);
  const size_t cut = draw(all.len);
  const tracer_span_t spans[] = {{all.data, cut}, {(const char*)all.data + cut, all.len - cut}};
  const tracer_status_t status = tracer_publish_spans(vertex->vertex, spans, COUNT(spans));
  free((void*)all.data);
  return status;
}

typedef struct {
  thing_t* context;
  void* data;
} borrowed_t;

static void give_back(void* ctx) {
  borrowed_t* borrowed = ctx;
  free(borrowed->data);
  on_release(borrowed->context);
}

static borrowed_t* lend(tracer_span_t bytes) {
  borrowed_t* borrowed = keep(sizeof *borrowed);
  *borrowed = (borrowed_t){new_context(NULL), (void*)bytes.data};
  return borrowed;
}

static tracer_status_t publish_borrowed(thing_t* vertex) {
  const tracer_span_t all = new_pattern(vertex);
  return tracer_publish_borrowed(vertex->vertex, all.data, all.len, give_back, lend(all));
}

static void* device_alloc(void* ctx, size_t size) {
  (void)ctx;
  ADD(owed, 1);
  return malloc(size);
}

static void device_free(void* ctx, void* block, size_t size) {
  (void)ctx, (void)size;
  free(block);
  ADD(owed, -1);
}

static tracer_status_t device_copy(void* ctx, void* to, const void* from, size_t len) {
  (void)ctx;
  memcpy(to, from, len);
  return TRACER_OK;
}

static const tracer_device_t device = {device_alloc, device_free, device_copy};

static tracer_status_t publish_parts(thing_t* vertex) {
  const tracer_span_t all = new_pattern(vertex);
  const tracer_part_t parts[] = {
      {all.data, 4}, {(const char*)all.data + 4, all.len - 4, ONE_IN(2) ? &device : NULL}};
  return tracer_publish_parts(vertex->vertex, parts, COUNT(parts), give_back, lend(all));
}

static tracer_status_t publish_device_loan(thing_t* vertex) {
  tracer_loan_t* loan;
  tracer_mut_span_t body;
  const size_t size = draw_size();
  const tracer_status_t status =
      tracer_loan_device(vertex->vertex, &device, 0, size, &loan, NULL, &body);
  if (status < 0) return status;
  fill_pattern(body.data, size, next_number(vertex));
  return tracer_loan_publish(&loan, size);
}

static tracer_status_t publish_again(thing_t* vertex) {
  const tracer_value_t* value =
      vertex->is_ordered ? NULL : atomic_exchange(&ANY(stashed_values), NULL);
  if (!value) return SKIPPED;
  const tracer_status_t status = tracer_publish_value(vertex->vertex, value);
  drop_value(value);
  return status;
}

/* It suits /x, and is refused elsewhere. */
static tracer_status_t publish_branch(thing_t* vertex) {
  unsigned char pattern[24], frame[128];
  fill_pattern(pattern, sizeof pattern, next_number(NULL));
  tracer_tlv_writer_t writer = {frame, sizeof frame};
  const size_t parent = tracer_tlv_begin(&writer, TRACER_TLV_POINT);
  tracer_tlv_put(&writer, TRACER_TLV_NAME, "x", 1);
  const size_t child = tracer_tlv_begin(&writer, TRACER_TLV_POINT);
  tracer_tlv_put(&writer, TRACER_TLV_NAME, ONE_IN(2) ? "a" : "c", 1);
  tracer_tlv_put(&writer, TRACER_TLV_VALUE, pattern, sizeof pattern);
  tracer_tlv_end(&writer, child);
  tracer_tlv_end(&writer, parent);
  return tracer_publish_tlv(vertex->vertex, frame, writer.len);
}

static void on_reply(void* context, tracer_status_t status, const tracer_value_t* value) {
  enter(context);
  if (status < 0 && value) fail("a failure came with a value");
  if (value) check_value(value);
  improvise_apart();
  leave(context);
  on_release(context);
}

static tracer_status_t ask_async(thing_t* vertex) {
  unsigned char pattern[24];
  fill_pattern(pattern, sizeof pattern, next_number(NULL));
  thing_t* context = new_context(vertex->owner);
  const int64_t timeout = ONE_IN(2) ? TRACER_FOREVER : draw(2000000);
  const tracer_status_t status =
      ONE_IN(3)
          ? tracer_write_async(vertex->vertex, pattern, sizeof pattern, timeout, on_reply, context)
          : (ONE_IN(2) ? tracer_read_async : tracer_await_async)(vertex->vertex, timeout, on_reply,
                                                                 context);
  if (status < 0) on_release(context);
  return status;
}

static tracer_status_t write_or_assign(thing_t* vertex) {
  const tracer_span_t all = new_pattern(NULL);
  const tracer_status_t status =
      ONE_IN(2) || vertex->is_ordered
          ? tracer_write(vertex->vertex, all.data, all.len, draw_timeout())
          : tracer_assign(vertex->vertex, all.data, all.len);
  free((void*)all.data);
  return status;
}

call_t value_calls[] = {
    CALL(publish, VERTEX, 120),
    CALL(publish_loan, VERTEX, 40),
    CALL(pass_loan_on, VERTEX, 10),
    CALL(publish_spans, VERTEX, 10),
    CALL(publish_borrowed, VERTEX, 30),
    CALL(publish_parts, VERTEX, 10),
    CALL(publish_device_loan, VERTEX, 10),
    CALL(publish_again, VERTEX, 20),
    CALL(publish_branch, VERTEX, 15),
    CALL(ask_async, VERTEX, 30),
    CALL(write_or_assign, VERTEX, 20),
    {0},
};
