/* Registers and live variables as vertices. */
#include <pthread.h>

#include "capi/rig.h"

#define REGISTER_OPTIONS(...) \
  (&(tracer_register_options_t){sizeof(tracer_register_options_t), __VA_ARGS__})

static uint32_t number_in(const tracer_value_t* value) {
  uint32_t number;
  assert_int_equal(tracer_value_bytes(value).len, sizeof number);
  memcpy(&number, tracer_value_bytes(value).data, sizeof number);
  return number;
}

static const tracer_value_t* must_read(tracer_vertex_t* vertex) {
  const tracer_value_t* value;
  OK(tracer_read(vertex, PATIENCE, &value));
  return value;
}

/* The fifth word of a block, as a GPIO port's input register is, and one that is less aligned. */
RULE(a_live_value_is_the_register_itself) {
  wire();
  volatile uint32_t* port = scratch(32);
  for (int word = 4; word <= 5; ++word) {
    tracer_vertex_t* vertex = publisher("/gpio/A/IDR", 0);
    OK(tracer_attach_register(vertex, &port[word], 4,
                              REGISTER_OPTIONS(.binding = TRACER_REGISTER_LIVE)));
    const tracer_value_t* value = must_read(vertex);
    assert_ptr_equal(tracer_value_bytes(value).data, &port[word]);
    assert_int_equal(tracer_value_type(value), TRACER_TLV_VALUE);
    port[word] = 0xCAFE;
    assert_int_equal(number_in(value), 0xCAFE);
    tracer_value_release(value);
  }
}

RULE(a_snapshot_keeps_its_moment_and_each_read_takes_another) {
  wire();
  atomic_uint* variable = NEW(atomic_uint);
  OK(tracer_attach_register(publisher("/count", 0), variable, 4, NULL));
  tracer_vertex_t* vertex = open_vertex(rig.sink, at_sink("/count"), 0);
  *variable = 1;
  const tracer_value_t* first = must_read(vertex);
  *variable = 2;
  const tracer_value_t* second = must_read(vertex);
  assert_int_equal(number_in(first), 1);
  assert_int_equal(number_in(second), 2);
  tracer_value_release(first);
  tracer_value_release(second);
}

RULE(a_peer_reads_a_live_register_and_cannot_write_it) {
  wire();
  static const uint32_t id = 0x413;
  tracer_vertex_t* own = publisher("/id", 0);
  OK(tracer_attach_register(own, &id, 4, REGISTER_OPTIONS(.binding = TRACER_REGISTER_LIVE)));
  tracer_vertex_t* far = open_vertex(rig.sink, at_sink("/id"), 0);
  EXPECT(TRACER_DENIED, tracer_write(far, "abcd", 4, PATIENCE));
  const tracer_value_t* value = must_read(far);
  assert_int_equal(number_in(value), id);

  tracer_sub_t* sub = pull("/id", 0, 0);
  OK(tracer_publish_value(own, value));
  tracer_value_release(value);
  tracer_sample_t sample;
  size_t taken;
  OK(tracer_take(sub, &sample, 1, &taken, PATIENCE));
  assert_int_equal(number_in(sample.value), id);
  tracer_samples_release(&sample, 1);
}

RULE(every_width_copies_the_same_bytes) {
  wire();
  static _Alignas(8) const char block[16] = "0123456789abcdef";
  tracer_vertex_t* vertex = publisher("/block", 0);
  for (uint32_t width = 0; width <= sizeof(void*); width = width ? 2 * width : 1) {
    OK(tracer_attach_register(vertex, block, sizeof block, REGISTER_OPTIONS(.width = width)));
    const tracer_value_t* value = must_read(vertex);
    assert_memory_equal(tracer_value_bytes(value).data, block, sizeof block);
    tracer_value_release(value);
  }
}

#define WORDS 512
typedef struct {
  uint32_t sequence;
  uint32_t words[WORDS];
  atomic_bool stops;
} pose_t;

static void* keep_writing(void* ctx) {
  pose_t* pose = ctx;
  uint32_t next[WORDS];
  for (uint32_t round = 1; !pose->stops; ++round) {
    for (int at = 0; at < WORDS; ++at) next[at] = round;
    tracer_seqlock_write(&pose->sequence, pose->words, next, sizeof next);
  }
  return NULL;
}

RULE(a_seqlock_never_gives_half_of_a_write) {
  wire();
  pose_t* pose = NEW(pose_t);
  tracer_vertex_t* vertex = publisher("/pose", 0);
  OK(tracer_attach_register(
      vertex, pose->words, sizeof pose->words,
      REGISTER_OPTIONS(.binding = TRACER_REGISTER_SEQLOCK, .sequence = &pose->sequence)));
  pthread_t writer;
  pthread_create(&writer, NULL, keep_writing, pose);
  int torn = 0;
  uint32_t last = 0;
  for (int changes = 0; changes < 50;) {
    const tracer_value_t* value;
    if (tracer_read(vertex, 0, &value) != TRACER_OK) continue;
    const uint32_t* words = tracer_value_bytes(value).data;
    torn += memcmp(words, words + 1, sizeof pose->words - sizeof *words) != 0;
    changes += words[0] != last;
    last = words[0];
    tracer_value_release(value);
  }
  pose->stops = true;
  pthread_join(writer, NULL);
  assert_int_equal(torn, 0);

  ++pose->sequence;
  const tracer_value_t* value;
  REFUSED(TRACER_TIMEOUT, "", tracer_read(vertex, 0, &value));
}

static void count(void* counter) { ++*(int*)counter; }

RULE(bad_registers_are_refused_and_a_good_one_is_released_once) {
  wire();
  static uint32_t words[2];
  int* releases = NEW(int);
  tracer_vertex_t* vertex = publisher("/x", 0);
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_attach_register(vertex, NULL, 4, NULL));
  REFUSED(TRACER_INVALID_ARGUMENT, "no bytes", tracer_attach_register(vertex, words, 0, NULL));
  REFUSED(TRACER_INVALID_ARGUMENT, "binding",
          tracer_attach_register(vertex, words, 4, REGISTER_OPTIONS(.binding = 3)));
  REFUSED(TRACER_INVALID_ARGUMENT, "sequence",
          tracer_attach_register(vertex, words, 4, REGISTER_OPTIONS(.sequence = words)));
  REFUSED(TRACER_INVALID_ARGUMENT, "width",
          tracer_attach_register(vertex, words, 6, REGISTER_OPTIONS(.width = 4)));
  REFUSED(TRACER_INVALID_ARGUMENT, "width",
          tracer_attach_register(vertex, words, 4, REGISTER_OPTIONS(.width = 3)));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_seqlock_write(NULL, words, words, 4));
  OK(tracer_attach_register(vertex, words, 4, REGISTER_OPTIONS(.release = count, .ctx = releases)));
  assert_int_equal(*releases, 0);
  OK(tracer_set_handlers(vertex, NULL, NULL));
  assert_int_equal(*releases, 1);
}

RUN(ON(a_live_value_is_the_register_itself, IN_PROCESS),
    EVERYWHERE(a_snapshot_keeps_its_moment_and_each_read_takes_another),
    ON(a_peer_reads_a_live_register_and_cannot_write_it, TCP),
    ON(every_width_copies_the_same_bytes, IN_PROCESS),
    ON(a_seqlock_never_gives_half_of_a_write, IN_PROCESS),
    ON(bad_registers_are_refused_and_a_good_one_is_released_once, IN_PROCESS))
