#include "numbers.h"

#include <stdio.h>

tracer_status_t put_sized(tracer_vertex_t* vertex, long number, size_t size) {
  if (size == SMALL) return put(vertex, number);
  tracer_loan_t* loan = NULL;
  tracer_mut_span_t span;
  const tracer_status_t status = tracer_loan(vertex, size, &loan, &span);
  if (status < 0) return status;
  memset(span.data, 0, size);
  memcpy(span.data, &number, sizeof number);
  return tracer_loan_publish(&loan, size);
}

tracer_status_t put(tracer_vertex_t* vertex, long number) {
  return tracer_publish(vertex, &number, sizeof number);
}

long number_in(const void* data) { return *(const long*)data; }

long stored(tracer_vertex_t* vertex) {
  const tracer_value_t* value = NULL;
  const tracer_status_t status = tracer_read(vertex, PATIENCE, &value);
  const long number = status < 0 ? status : number_in(tracer_value_bytes(value).data);
  tracer_value_release(value);
  return number;
}

run_t* run_of(tracer_vertex_t* vertex, long first, long last, size_t size) {
  run_t* run = NEW(run_t);
  *run = (run_t){.vertex = vertex, .first = first, .last = last, .size = size};
  return run;
}

tracer_status_t put_run(void* ctx) {
  run_t* run = ctx;
  for (long number = run->first; number <= run->last; ++number) {
    const tracer_status_t status = put_sized(run->vertex, number, run->size);
    if (status < 0) return status;
    run->lagged += status == TRACER_LAGGED;
  }
  return TRACER_OK;
}

void count_sample(void* ctx, const tracer_sample_t* sample) {
  tally_t* tally = ctx;
  const long number = number_in(sample->data);
  const long lost = (long)sample->lost;
  tally->lost += lost;
  tally->resumed += (sample->flags & TRACER_SAMPLE_RESUMED) != 0;
  tally->miscounted += number != tally->last + 1 + lost;
  tally->backwards += number <= tally->last;
  ++tally->received;
  tally->last = number;
}

void count_state(void* ctx, tracer_status_t state) {
  tally_t* tally = ctx;
  if (state == TRACER_OK) {
    ++tally->lives;
  } else if (state == TRACER_LINK_DOWN) {
    ++tally->downs;
  } else if (state == TRACER_LAGGED) {
    ++tally->lags;
  } else {
    tally->refusal = state;
  }
}

void count_release(void* ctx) { ++((tally_t*)ctx)->released; }

tracer_status_t take_through(tracer_sub_t* sub, tally_t* tally, long last) {
  while (tally->last < last) {
    tracer_sample_t samples[64];
    size_t taken = 0;
    const tracer_status_t status = tracer_take(sub, samples, COUNT(samples), &taken, PATIENCE);
    if (status < 0) return status;
    for (size_t at = 0; at < taken; ++at) count_sample(tally, &samples[at]);
    tracer_samples_release(samples, taken);
  }
  return TRACER_OK;
}

taken_t take_one(tracer_sub_t* sub) {
  tracer_sample_t sample;
  size_t count = 0;
  OK(tracer_take(sub, &sample, 1, &count, PATIENCE));
  taken_t taken = {.number = number_in(sample.data), .lost = sample.lost, .flags = sample.flags};
  (void)snprintf(taken.path, sizeof taken.path, "%s", tracer_sample_path(&sample));
  tracer_samples_release(&sample, count);
  return taken;
}

tracer_status_t try_take(tracer_sub_t* sub, int64_t timeout_ns) {
  tracer_sample_t sample;
  size_t count = 0;
  const tracer_status_t status = tracer_take(sub, &sample, 1, &count, timeout_ns);
  tracer_samples_release(&sample, count);
  return status;
}
