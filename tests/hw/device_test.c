/* Values in device memory, and in parts. */
#include <pthread.h>

#include "capi/rig.h"
#include "gpu.h"

#define HEAD 24
#define BODY (100 * KIB)

/* ---- The device, counted -------------------------------------------------------------------- */

static const tracer_device_t* gpu;
typedef struct {
  tracer_device_t device;
  atomic_int blocks, copies;
  atomic_bool is_broken;
} meter_t;

static void* counted_alloc(void* meter, size_t size) {
  void* block = ((meter_t*)meter)->is_broken ? NULL : gpu->alloc(gpu->ctx, size);
  if (block) ++((meter_t*)meter)->blocks;
  return block;
}

static void counted_free(void* meter, void* block, size_t size) {
  gpu->free(gpu->ctx, block, size);
  --((meter_t*)meter)->blocks;
}

static tracer_status_t counted_copy(void* meter, void* to, const void* from, size_t len) {
  if (((meter_t*)meter)->is_broken) return TRACER_SYSTEM;
  ++((meter_t*)meter)->copies;
  return gpu->copy_to_host(gpu->ctx, to, from, len);
}

static meter_t* new_meter(void) {
  meter_t* meter = NEW(meter_t);
  meter->device = (tracer_device_t){counted_alloc, counted_free, counted_copy, meter};
  return meter;
}

static unsigned char image[HEAD + BODY];

/* Publishes the first `len` bytes of the image, and gives the device address of its body. */
static tracer_status_t publish_image(tracer_vertex_t* vertex, meter_t* meter, size_t len,
                                     const void** address) {
  tracer_loan_t* loan;
  tracer_mut_span_t head, body;
  OK(tracer_loan_device(vertex, &meter->device, HEAD, BODY, &loan, &head, &body));
  memcpy(head.data, image, head.len);
  upload(body.data, image + HEAD, body.len);
  if (address) *address = body.data;
  return tracer_loan_publish(&loan, len);
}

typedef struct {
  int calls;
  size_t count, len;
  const void* data;
  tracer_part_t parts[3];
} seen_t;

static void see(void* ctx, const tracer_sample_t* sample) {
  seen_t* seen = ctx;
  ++seen->calls;
  seen->data = sample->data;
  seen->len = sample->len;
  seen->count = tracer_value_parts(sample->value, seen->parts, COUNT(seen->parts));
}

static seen_t* watch(const char* path, uint32_t flags) {
  seen_t* seen = NEW(seen_t);
  subscribe(rig.source, path, SUB_OPTIONS(.flags = flags), see, seen);
  return seen;
}

static void expect_image(tracer_sub_t* sub, size_t len) {
  tracer_sample_t sample;
  size_t taken;
  OK(tracer_take(sub, &sample, 1, &taken, PATIENCE));
  assert_int_equal(sample.len, len);
  assert_memory_equal(sample.data, image, len);
  tracer_samples_release(&sample, 1);
}

static void expect_on_device(const tracer_value_t* value, const void* address) {
  tracer_part_t parts[2];
  assert_int_equal(tracer_value_parts(value, parts, 2), 2);
  assert_ptr_equal(parts[1].data, address);
}

/* ---- Rules ---------------------------------------------------------------------------------- */

RULE(a_device_loan_fans_out_by_address_and_is_never_copied) {
  wire();
  meter_t* meter = new_meter();
  seen_t* seen[] = {watch("/cam/rgb", TRACER_SUB_PARTS), watch("/cam", TRACER_SUB_PARTS),
                    watch("/", TRACER_SUB_PARTS | TRACER_SUB_LATEST)};
  tracer_sub_t* queue = pull("/cam", TRACER_SUB_PARTS, 0);
  tracer_vertex_t* mirror = open_vertex(rig.source, "/mirror", 0);
  subscribe_into(rig.source, "/cam/rgb", mirror);
  const void* address;
  OK(publish_image(publisher("/cam/rgb", PATIENCE), meter, sizeof image, &address));

  for (size_t at = 0; at < COUNT(seen); ++at) {
    assert_null(seen[at]->data);
    assert_int_equal(seen[at]->len, sizeof image);
    assert_int_equal(seen[at]->count, 2);
    assert_null(seen[at]->parts[0].device);
    assert_memory_equal(seen[at]->parts[0].data, image, HEAD);
    assert_ptr_equal(seen[at]->parts[1].device, &meter->device);
    assert_ptr_equal(seen[at]->parts[1].data, address);
    assert_int_equal(seen[at]->parts[1].len, BODY);
  }
  tracer_sample_t sample;
  size_t taken;
  OK(tracer_take(queue, &sample, 1, &taken, 0));
  assert_null(sample.data);
  expect_on_device(sample.value, address);
  tracer_samples_release(&sample, 1);

  const tracer_value_t* value;
  OK(tracer_read(mirror, 0, &value));
  expect_on_device(value, address);
  OK(tracer_publish_value(publisher("/cam/again", 0), value));
  assert_ptr_equal(seen[1]->parts[1].data, address);
  assert_int_equal(seen[1]->calls, 2);
  OK(tracer_propagate(publisher("/cam/again", 0), 0));
  assert_int_equal(seen[1]->calls, 3);
  assert_int_equal(meter->copies, 0);

  OK(tracer_node_close(disown(rig.source)));
  assert_int_equal(meter->blocks, 1);
  tracer_value_release(value);
}

RULE(device_memory_goes_back_with_the_last_holder) {
  wire();
  meter_t* meter = new_meter();
  tracer_vertex_t* vertex = publisher("/cam", 0);
  tracer_loan_t* loan;
  tracer_mut_span_t body;
  OK(tracer_loan_device(vertex, &meter->device, 0, BODY, &loan, NULL, &body));
  assert_int_equal(meter->blocks, 1);
  tracer_loan_drop(&loan);
  assert_int_equal(meter->blocks, 0);
  EXPECT(TRACER_INVALID_ARGUMENT, publish_image(vertex, meter, sizeof image + 1, NULL));
  assert_int_equal(meter->blocks, 0);

  OK(publish_image(vertex, meter, sizeof image, NULL));
  const tracer_value_t* value;
  OK(tracer_read(vertex, 0, &value));
  OK(tracer_publish(vertex, "x", 1));
  assert_int_equal(meter->blocks, 1);
  tracer_value_release(value);
  assert_int_equal(meter->blocks, 0);
}

RULE(it_is_staged_once_however_many_need_its_bytes) {
  wire();
  meter_t* meter = new_meter();
  tracer_sub_t* subs[] = {pull("/cam", 0, 0), pull("/cam/rgb", 0, 0), pull("/cam", 0, 0)};
  tracer_vertex_t* vertex = publisher("/cam/rgb", PATIENCE);
  const size_t lengths[] = {sizeof image, HEAD + 1, sizeof image - 7};
  for (size_t round = 0; round < COUNT(lengths); ++round) {
    OK(publish_image(vertex, meter, lengths[round], NULL));
    for (size_t at = 0; at < COUNT(subs); ++at) expect_image(subs[at], lengths[round]);
    assert_int_equal(meter->copies, round + 1);
  }
}

RULE(whatever_comes_for_a_stored_value_later_gets_host_bytes) {
  wire();
  meter_t* meter = new_meter();
  OK(publish_image(publisher("/cam/rgb", 0), meter, sizeof image, NULL));
  assert_int_equal(meter->copies, 0);
  expect_image(pull("/cam", TRACER_SUB_CURRENT, 0), sizeof image);
  const tracer_value_t* value;
  OK(tracer_read(open_vertex(rig.sink, at_sink("/cam/rgb"), 0), PATIENCE, &value));
  assert_memory_equal(tracer_value_bytes(value).data, image, sizeof image);
  assert_memory_equal(tracer_value_tlv(value).body.data, image, sizeof image);
  tracer_value_release(value);
  assert_int_equal(meter->copies, 1);
}

RULE(a_folded_branch_holds_the_staged_bytes) {
  wire();
  meter_t* meter = new_meter();
  OK(publish_image(publisher("/cam", 0), meter, sizeof image, NULL));
  seen_t* seen = watch("/", 0);
  meter->is_broken = true;
  EXPECT(TRACER_BACKPRESSURE, tracer_propagate(publisher("/cam", 0), TRACER_PROPAGATE_FOLDED));
  assert_int_equal(seen->calls, 0);
  meter->is_broken = false;
  OK(tracer_propagate(publisher("/cam", 0), TRACER_PROPAGATE_FOLDED));
  assert_true(seen->len >= sizeof image);
  assert_int_equal(meter->copies, 1);
}

static void* read_bytes(void* value) { return (void*)tracer_value_bytes(value).data; }

RULE(threads_that_race_for_the_bytes_share_one_copy) {
  wire();
  meter_t* meter = new_meter();
  tracer_vertex_t* vertex = publisher("/cam", 0);
  OK(publish_image(vertex, meter, sizeof image, NULL));
  const tracer_value_t* value;
  OK(tracer_read(vertex, 0, &value));
  pthread_t threads[4];
  void* bytes[4];
  for (int at = 0; at < 4; ++at) pthread_create(&threads[at], NULL, read_bytes, (void*)value);
  for (int at = 0; at < 4; ++at) pthread_join(threads[at], &bytes[at]);
  for (int at = 1; at < 4; ++at) assert_ptr_equal(bytes[at], bytes[0]);
  assert_memory_equal(bytes[0], image, sizeof image);
  assert_int_equal(meter->copies, 1);
  tracer_value_release(value);
}

RULE(a_failed_copy_fails_the_publish_and_reaches_nobody) {
  wire();
  meter_t* meter = new_meter();
  tracer_sub_t* sub = pull("/cam", 0, 0);
  tracer_vertex_t* vertex = publisher("/cam", 0);
  tracer_loan_t* loan;
  tracer_mut_span_t body;
  OK(tracer_loan_device(vertex, &meter->device, 0, BODY, &loan, NULL, &body));
  meter->is_broken = true;
  REFUSED(TRACER_BACKPRESSURE, "the device failed", tracer_loan_publish(&loan, BODY));
  REFUSED(TRACER_BACKPRESSURE, "on the device",
          tracer_loan_device(vertex, &meter->device, 0, BODY, &loan, NULL, &body));
  meter->is_broken = false;
  OK(publish_image(vertex, meter, sizeof image, NULL));
  expect_image(sub, sizeof image);
}

RULE(a_peer_is_told_of_a_stored_value_that_cannot_be_copied) {
  wire();
  meter_t* meter = new_meter();
  tracer_vertex_t* vertex = publisher("/cam", 0);
  OK(publish_image(vertex, meter, sizeof image, NULL));
  meter->is_broken = true;
  const tracer_value_t* value;
  EXPECT(TRACER_BACKPRESSURE,
         tracer_read(open_vertex(rig.sink, at_sink("/cam"), 0), PATIENCE, &value));
  tracer_sub_t* sub = pull("/cam", TRACER_SUB_CURRENT, 0);
  OK(tracer_publish(vertex, "x", 1));
  tracer_sample_t sample;
  size_t taken;
  OK(tracer_take(sub, &sample, 1, &taken, PATIENCE));
  assert_int_equal(sample.len, 1);
  assert_int_equal(sample.lost, 1);
  tracer_samples_release(&sample, 1);
}

static void count(void* counter) { ++*(int*)counter; }

RULE(the_applications_own_parts_stay_where_they_are_until_its_hook_runs) {
  wire();
  meter_t* meter = new_meter();
  char* block = gpu->alloc(gpu->ctx, BODY);
  upload(block, image + 1, BODY);
  const tracer_part_t parts[] = {{image, 1, NULL},
                                 {NULL, 0, &meter->device},
                                 {block, BODY, &meter->device},
                                 {image + 1 + BODY, HEAD - 1, NULL}};
  int* releases = NEW(int);
  seen_t* seen = watch("/cam", TRACER_SUB_PARTS);
  tracer_vertex_t* vertex = publisher("/cam", 0);
  OK(tracer_publish_parts(vertex, parts, COUNT(parts), count, releases));
  assert_int_equal(seen->count, 3);
  assert_memory_equal(&seen->parts[0], &parts[0], sizeof parts[0]);
  assert_memory_equal(&seen->parts[1], &parts[2], 2 * sizeof parts[0]);
  assert_int_equal(meter->copies, 0);
  expect_image(pull("/cam", TRACER_SUB_CURRENT, 0), sizeof image);
  assert_int_equal(*releases, 0);
  OK(tracer_publish(vertex, "x", 1));
  assert_int_equal(*releases, 1);
  assert_int_equal(seen->count, 1);
  assert_int_equal(meter->blocks, 0);
  gpu->free(gpu->ctx, block, BODY);
}

RULE(bad_arguments_are_statuses_and_the_hook_still_runs) {
  tracer_vertex_t* vertex = open_vertex(open_node(NODE_OPTIONS(.max_value = 100)), "/x", 0);
  const tracer_device_t empty = {0};
  const tracer_device_t* device = gpu;
  tracer_loan_t* loan;
  tracer_mut_span_t span;
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_loan_device(vertex, &empty, 0, 1, &loan, NULL, &span));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_loan_device(vertex, gpu, 1, 1, &loan, NULL, &span));
  EXPECT(TRACER_TOO_LARGE, tracer_loan_device(vertex, gpu, 2, SIZE_MAX, &loan, &span, &span));
  int releases = 0;
  const tracer_part_t parts[] = {{image, 101, NULL}, {NULL, 1, NULL}, {image, 1, &empty}};
  EXPECT(TRACER_TOO_LARGE, tracer_publish_parts(vertex, &parts[0], 1, count, &releases));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_publish_parts(vertex, &parts[1], 1, count, &releases));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_publish_parts(vertex, &parts[2], 1, count, &releases));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_publish_parts(NULL, parts, 1, count, &releases));
  OK(tracer_publish_parts(vertex, NULL, 0, count, &releases));
  assert_int_equal(releases, 5);
  assert_int_equal(tracer_value_parts(NULL, NULL, 0), 0);
  REFUSED(TRACER_NOT_FOUND, "", tracer_cuda_device(1000, &device));
  assert_null(device);
}

int main(int argc, char** argv) {
  const struct CMUnitTest tests[] = {
      ON(a_device_loan_fans_out_by_address_and_is_never_copied, IN_PROCESS),
      ON(device_memory_goes_back_with_the_last_holder, IN_PROCESS),
      EVERYWHERE(it_is_staged_once_however_many_need_its_bytes),
      ON(it_is_staged_once_however_many_need_its_bytes, WRITES),
      EVERYWHERE(whatever_comes_for_a_stored_value_later_gets_host_bytes),
      ON(a_folded_branch_holds_the_staged_bytes, IN_PROCESS),
      ON(threads_that_race_for_the_bytes_share_one_copy, IN_PROCESS),
      EVERYWHERE(a_failed_copy_fails_the_publish_and_reaches_nobody),
      ON(a_failed_copy_fails_the_publish_and_reaches_nobody, WRITES),
      ON(a_peer_is_told_of_a_stored_value_that_cannot_be_copied, TCP),
      ON(the_applications_own_parts_stay_where_they_are_until_its_hook_runs, IN_PROCESS),
      TEST(bad_arguments_are_statuses_and_the_hook_still_runs),
  };
  gpu = find_gpu();
  if (!gpu) return 77; /* Meson's "skipped" */
  for (size_t at = 0; at < sizeof image; ++at) image[at] = (unsigned char)(at % 251);
  rig_begin(argc, argv);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
