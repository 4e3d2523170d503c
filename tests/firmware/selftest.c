/* The C API on the target itself, with an interrupt that races the main loop. */
#include <string.h>
#include <tracer_firmware.h>

#include "board.h"

/* Read from outside: 1 once all has passed, or else the line that failed. */
__attribute__((used)) volatile uint32_t verdict;

static void check_at(uint32_t line, bool holds) {
  if (!holds && verdict == 0) verdict = line;
}
#define CHECK(condition) check_at(__LINE__, condition)
#define OK(call) CHECK((call) == TRACER_OK)

static char pool[12000];
static volatile uint32_t now_ms = UINT32_MAX - 100; /* so that it wraps */
static tracer_vertex_t* volatile racing;
static volatile uint32_t published_in_ticks;

uint32_t tracer_clock_ms(void) { return now_ms; }
uint32_t tracer_random(void) {
  static uint32_t state = 1;
  return state *= 69069;
}
void on_byte(uint8_t byte) { (void)byte; }

void on_tick(void) {
  ++now_ms;
  if (!racing) return;
  const uint32_t number = ++published_in_ticks;
  CHECK(tracer_publish(racing, &number, sizeof number) >= 0);
}

static tracer_node_t* open_node(void) {
  tracer_node_t* node = NULL;
  OK(tracer_node_open(NULL, &node));
  return node;
}

static tracer_vertex_t* open_vertex(tracer_node_t* node, const char* path) {
  tracer_vertex_t* vertex = NULL;
  OK(tracer_vertex_open(node, path, NULL, &vertex));
  return vertex;
}

typedef struct {
  uint32_t last;
  uint32_t count;
} tally_t;

/* After its first sample, each is the next or says how many were missed. */
static void count(void* ctx, const tracer_sample_t* sample) {
  tally_t* tally = ctx;
  const uint32_t number = *(const uint32_t*)sample->data;
  CHECK(sample->len == sizeof number);
  CHECK(tally->count++ == 0 || number == tally->last + 1 + sample->lost);
  tally->last = number;
}

static void take_all(tracer_sub_t* sub, tally_t* tally) {
  tracer_sample_t sample;
  for (size_t taken; tracer_take(sub, &sample, 1, &taken, 0) == TRACER_OK;) {
    count(tally, &sample);
    tracer_samples_release(&sample, 1);
  }
}

static void an_encoded_path_is_the_text_one_and_nothing_waits(void) {
  TRACER_DEFINE_PATH(path, "a", "bc", "d");
  TRACER_DEFINE_PATH(barred, "a.b");
  tracer_node_t* node = open_node();
  tracer_vertex_t* encoded = open_vertex(node, path);
  tracer_vertex_t* text = open_vertex(node, "/a/bc/d");
  tracer_vertex_t* none;
  const tracer_value_t* value;
  CHECK(tracer_vertex_open(node, barred, NULL, &none) == TRACER_INVALID_PATH);
  CHECK(memcmp(tracer_last_error(), "path::invalid", 14) == 0);
  CHECK(tracer_read(text, 0, &value) == TRACER_NOT_FOUND);
  OK(tracer_publish(encoded, "7", 1));
  OK(tracer_read(text, 0, &value));
  CHECK(*(const char*)tracer_value_bytes(value).data == '7');
  tracer_value_release(value);
  CHECK(tracer_await(text, TRACER_FOREVER, &value) == TRACER_WOULD_BLOCK);
  CHECK(tracer_publish(text, pool, sizeof pool) == TRACER_BACKPRESSURE);
  OK(tracer_node_close(node));
  CHECK(tracer_publish(text, "", 0) == TRACER_CLOSED);
  tracer_vertex_close(encoded);
  tracer_vertex_close(text);
}

static void an_interrupt_publishes_while_the_main_loop_changes_everything(void) {
  const tracer_sub_options_t current = {.size = sizeof current, .flags = TRACER_SUB_CURRENT};
  tracer_node_t* node = open_node();
  tracer_vertex_t* ticks = open_vertex(node, "/a/ticks");
  tally_t called = {0};
  tally_t pulled = {0};
  tracer_sub_t* steady;
  tracer_sub_t* pull;
  OK(tracer_subscribe(node, "/a", NULL, count, &called, &steady));
  OK(tracer_subscribe(node, "/a", NULL, NULL, NULL, &pull));
  racing = ticks;
  while (published_in_ticks < 500) {
    tally_t brief = {0};
    tracer_sub_t* sub;
    tracer_vertex_t* other = open_vertex(node, "/b");
    const tracer_value_t* value;
    OK(tracer_subscribe(node, "/a/ticks", &current, count, &brief, &sub));
    OK(tracer_publish(other, pool, published_in_ticks % 64));
    if (tracer_read(ticks, 0, &value) == TRACER_OK) tracer_value_release(value);
    if (published_in_ticks % 100 < 50) take_all(pull, &pulled);
    tracer_unsubscribe(sub);
    tracer_vertex_close(other);
  }
  racing = NULL;
  take_all(pull, &pulled);
  CHECK(called.count == published_in_ticks);
  CHECK(pulled.last == published_in_ticks && pulled.count < published_in_ticks);
  tracer_unsubscribe(steady);
  tracer_unsubscribe(pull);
  tracer_vertex_close(ticks);
  OK(tracer_node_close(node));
}

static void close_both(void* ctx, const tracer_sample_t* sample) {
  (void)sample;
  void** handles = ctx;
  CHECK(tracer_serial_feed(handles[1], "", 1) == TRACER_WOULD_BLOCK);
  tracer_serial_close(handles[1]);
  OK(tracer_node_close(handles[0]));
}

#ifdef TRACER_ROUTING
#define MOUNT "/far"
#else
#define MOUNT NULL
#endif

static void a_callback_closes_its_link_and_node(void) {
  tracer_node_t* node = open_node();
  tracer_vertex_t* vertex = open_vertex(node, "/x");
  tracer_serial_t* serial;
  tracer_sub_t* sub;
  OK(tracer_serial_open(node, MOUNT, TRACER_ALLOW_READ, &serial));
  CHECK(tracer_serial_state(serial) == TRACER_LINK_DIALLING);
  void* handles[] = {node, serial};
  OK(tracer_subscribe(node, "/x", NULL, close_both, handles, &sub));
  OK(tracer_publish(vertex, "", 0));
  tracer_unsubscribe(sub);
  tracer_vertex_close(vertex);
}

#if defined(TRACER_ROUTING) && defined(TRACER_VERTEX_EXTRAS)
static tracer_node_t* nodes[2];
static tracer_serial_t* lines[2];

static void carry_for(uint32_t ms) {
  for (const uint32_t start = now_ms; now_ms - start < ms;) {
    for (int from = 0; from < 2; ++from) {
      char packet[64];
      const int size = tracer_serial_drain(lines[from], packet, sizeof packet);
      CHECK(size >= 0);
      OK(tracer_serial_feed(lines[1 - from], packet, (size_t)size));
      tracer_node_poll(nodes[from], 0);
    }
  }
}

static tracer_status_t admit_one_byte(void* ctx, tracer_span_t caller,
                                      const tracer_value_t* value) {
  (void)ctx, (void)caller;
  return tracer_value_bytes(value).len == 1 ? TRACER_OK : TRACER_TYPE_MISMATCH;
}

static tracer_status_t flush(tracer_node_t* node) {
  tracer_status_t status;
  while ((status = tracer_flush(node, 0)) == TRACER_TIMEOUT) carry_for(1);
  return status;
}

static void one_firmware_node_uses_another(void) {
  for (int end = 0; end < 2; ++end) {
    nodes[end] = open_node();
    OK(tracer_serial_open(nodes[end], "/far", TRACER_ALLOW_WRITE, &lines[end]));
  }
  const tracer_handlers_t handlers = {.size = sizeof handlers, .admit = admit_one_byte};
  tracer_vertex_t* vertices[] = {open_vertex(nodes[0], "/ticks"), open_vertex(nodes[0], "/led"),
                                 open_vertex(nodes[1], "/far/led")};
  tally_t tally = {0};
  tracer_sub_t* sub;
  OK(tracer_set_handlers(vertices[1], &handlers, NULL));
  OK(tracer_subscribe(nodes[1], "/far/ticks", NULL, count, &tally, &sub));
  while (tracer_wait_subscribers(vertices[0], 1, 0) != TRACER_OK) carry_for(1);
  racing = vertices[0];
  OK(tracer_publish(vertices[2], "1", 1));
  OK(flush(nodes[1]));
  OK(tracer_publish(vertices[2], "11", 2));
  CHECK(flush(nodes[1]) == TRACER_TYPE_MISMATCH);
  carry_for(200);
  racing = NULL;
  OK(flush(nodes[0]));
  CHECK(tally.last == published_in_ticks);

  tracer_unsubscribe(sub);
  for (int at = 0; at < 3; ++at) tracer_vertex_close(vertices[at]);
  for (int end = 0; end < 2; ++end) {
    OK(tracer_node_close(nodes[end]));
    tracer_serial_close(lines[end]);
  }
}
#endif

int main(void) {
  void (*const tests[])(void) = {
      an_encoded_path_is_the_text_one_and_nothing_waits,
      an_interrupt_publishes_while_the_main_loop_changes_everything,
      a_callback_closes_its_link_and_node,
#if defined(TRACER_ROUTING) && defined(TRACER_VERTEX_EXTRAS)
      one_firmware_node_uses_another,
#endif
  };
  tracer_pool_add(pool, sizeof pool);
  board_start();
  for (size_t at = 0; at < sizeof tests / sizeof tests[0]; ++at) {
    tests[at]();
    CHECK(tracer_pool_stats().used == 0);
  }
  CHECK(tracer_pool_stats().refused == 1);
  if (verdict == 0) verdict = 1;
  return 0;
}
