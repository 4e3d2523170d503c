/* C's side in compare.py, which describes the rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tracer.h>

enum { kBatch = 256, kBurst = 64 };

static tracer_node_t* node;
static tracer_vertex_t* vertex;
static tracer_sub_t* sub;
static size_t size;
static unsigned char* value;
static uint64_t sent;
static uint64_t received;

static void fail(const char* cause) {
  fprintf(stderr, "bench: %s\n", cause);
  exit(1);
}

static void must(tracer_status_t status) {
  if (status < 0) fail(tracer_last_error());
}

static void check(const tracer_sample_t* sample) {
  if (sample->len != size || sample->lost != 0 ||
      (size >= sizeof received && memcmp(sample->data, &received, sizeof received) != 0)) {
    fail("a value is missing or wrong");
  }
  ++received;
}

static void on_sample(void* ctx, const tracer_sample_t* sample) {
  (void)ctx;
  check(sample);
}

static void publish(uint64_t until) {
  for (; sent < until; ++sent) {
    memcpy(value, &sent, sizeof sent);
    must(tracer_publish(vertex, value, size));
  }
}

static void loan(uint64_t until) {
  for (; sent < until; ++sent) {
    tracer_loan_t* lent;
    tracer_mut_span_t span;
    must(tracer_loan(vertex, size, &lent, &span));
    memcpy(span.data, &sent, sizeof sent);
    memset((char*)span.data + sizeof sent, 0, size - sizeof sent);
    must(tracer_loan_publish(&lent, size));
  }
}

static void take_in(size_t batch, uint64_t until) {
  static tracer_sample_t samples[kBatch];
  while (received < until) {
    size_t taken;
    must(tracer_take(sub, samples, batch, &taken, TRACER_FOREVER));
    for (size_t i = 0; i < taken; ++i) check(&samples[i]);
    tracer_samples_release(samples, taken);
  }
}

static void take(uint64_t until) {
  while (sent < until) {
    publish(sent + kBurst);
    take_in(1, sent);
  }
}

static void receive(uint64_t until) { take_in(kBatch, until); }

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void measure(void (*run)(uint64_t until), uint64_t count) {
  run(count / 5);
  const double start = now_ns();
  run(count / 5 + count);
  printf("%.3f\n", (now_ns() - start) / (double)count);
}

int main(int argc, char** argv) {
  if (argc != 4) fail("usage: bench ROW COUNT SIZE");
  size = strtoull(argv[3], NULL, 10);
  value = calloc(1, size + sizeof sent);
  if (!value) fail("out of memory");
  const char* row = argv[1];
  const uint64_t count = strtoull(argv[2], NULL, 10);
  const int sends = strcmp(row, "send") == 0;
  tracer_vertex_options_t options = TRACER_VERTEX_OPTIONS_INIT;
  options.wait_ns = sends ? TRACER_FOREVER : 0;
  must(tracer_node_open(NULL, &node));
  must(tracer_vertex_open(node, "/bench", &options, &vertex));

  if (strcmp(row, "publish") == 0) {
    measure(publish, count);
  } else if (strcmp(row, "loan") == 0) {
    measure(loan, count);
  } else if (strcmp(row, "callback") == 0) {
    must(tracer_subscribe(node, "/bench", NULL, on_sample, NULL, &sub));
    measure(publish, count);
    if (received != sent) fail("a value is missing");
  } else if (strcmp(row, "take") == 0) {
    must(tracer_subscribe(node, "/bench", NULL, NULL, NULL, &sub));
    measure(take, count);
  } else if (strcmp(row, "receive") == 0) {
    must(tracer_join(node, NULL));
    must(tracer_subscribe(node, "/bench", NULL, NULL, NULL, &sub));
    measure(receive, count);
  } else if (sends) {
    must(tracer_join(node, NULL));
    must(tracer_wait_subscribers(vertex, 1, TRACER_FOREVER));
    measure(publish, count);
    must(tracer_flush(node, TRACER_FOREVER));
  } else {
    fail("no such row");
  }
  tracer_unsubscribe(sub);
  tracer_vertex_close(vertex);
  must(tracer_node_close(node));
  free(value);
  return 0;
}
