/* An actor's subscriptions, which hold each sample to what docs/concepts.md promises. */
#include "shm/pattern.h"
#include "soak.h"

/* A dead publisher's last values may come after its successor's first. */
enum { LIVES = 64, HELD = 4 };

typedef struct {
  const input_t* input;
  heard_t* heard;
  tracer_sub_t* sub;
  bool is_survivors; /* both ends live to the end */
  /* A member that is stopped as it joins holds waiting publishers up for only 5 s. */
  bool may_miss_once;
  uint64_t newest[LIVES];

  tracer_sample_t held[HELD];
  size_t taken;
} stream_t;

static stream_t streams[MOST_INPUTS];

/* Why a sample may not follow `previous` from the same publisher, or NULL. */
static const char* fault_in_sequence(stream_t* stream, const tracer_sample_t* sample,
                                     uint64_t previous) {
  const input_t* input = stream->input;
  const uint64_t number = pattern_number(sample->data);
  if (number <= previous) return "it is repeated or out of order";
  if (sample->lost > number - previous - 1) return "more are counted lost than are missing";
  if (sample->flags & TRACER_SAMPLE_RESUMED) {
    return stream->is_survivors && !(input->flags & LEASED) ? "a sound link went down" : NULL;
  }
  if (sample->lost < number - previous - 1) return "values were lost in silence";
  const bool waits = cast[input->role].outputs[input->output].waits;
  if (!waits || sample->lost == 0) return NULL;
  if (!stream->may_miss_once) return "a waiting publisher's values were lost";
  stream->may_miss_once = false;
  return NULL;
}

static void check(void* ctx, const tracer_sample_t* sample) {
  stream_t* stream = ctx;
  if (!is_intact(sample->data, sample->len)) fail("%s: a value came damaged", stream->input->path);
  const uint64_t number = pattern_number(sample->data);
  const uint32_t life = number >> 32;
  const bool is_resumed = sample->flags & TRACER_SAMPLE_RESUMED;
  uint64_t* previous = &stream->newest[life % LIVES];

  const char* fault = NULL;
  if (*previous >> 32 == life) {
    fault = fault_in_sequence(stream, sample, *previous);
  } else if (stream->input->role == SERVER && stream->heard->life != 0 && !is_resumed) {
    fault = "the link was down, and it does not say so";
  }
  if (fault) {
    fail("%s: value %u of life %u, after %u, with %lu lost and flags %u: %s", stream->input->path,
         (unsigned)number, life, (unsigned)*previous, (unsigned long)sample->lost, sample->flags,
         fault);
  }
  *previous = number;

  heard_t* heard = stream->heard;
  /* A pull subscription may be told of a death before it takes the last values. */
  if (stream->input->role < SURVIVORS || !(stream->input->flags & PULLED)) heard->is_down = false;
  heard->life = life;
  heard->last = (unsigned)number;
  ++heard->received;
  heard->large += sample->len >= 4096;
  heard->lost += (long)sample->lost;
  heard->resumed += is_resumed;
}

static void note_state(void* ctx, tracer_status_t state) {
  stream_t* stream = ctx;
  if (state == TRACER_LINK_DOWN) {
    stream->heard->is_down = true;
  } else if (state < 0) {
    fail("%s: the subscription was told %s", stream->input->path, tracer_status_name(state));
  }
}

void open_inputs(tracer_node_t* node, int site, int role) {
  const tracer_sub_options_t options = {.size = sizeof options, .on_state = note_state};
  for (int at = 0; cast[role].inputs[at].path; ++at) {
    const input_t* input = &cast[role].inputs[at];
    stream_t* stream = &streams[at];
    stream->input = input;
    stream->heard = &board->actors[site][role].heard[at];
    stream->is_survivors = role < SURVIVORS && input->role < SURVIVORS;
    stream->may_miss_once = role == MEMBER;
    if (tracer_subscribe(node, input->path, &options, input->flags & PULLED ? NULL : check, stream,
                         &stream->sub) < 0) {
      fail("subscribing to %s: %s", input->path, tracer_last_error());
    }
  }
}

static void let_go(const stream_t* stream, tracer_sample_t* held) {
  if (held->value && !is_intact(held->data, held->len)) {
    fail("%s: a value changed while it was held", stream->input->path);
  }
  tracer_samples_release(held, 1);
}

static void take_all(stream_t* stream) {
  tracer_sample_t sample;
  tracer_status_t status;
  for (size_t taken; (status = tracer_take(stream->sub, &sample, 1, &taken, 0)) == TRACER_OK;) {
    check(stream, &sample);
    tracer_sample_t* oldest = &stream->held[stream->taken++ % HELD];
    let_go(stream, oldest);
    *oldest = sample;
  }
  if (status != TRACER_TIMEOUT)
    fail("taking from %s: %s", stream->input->path, tracer_last_error());
  for (int at = 0; at < HELD && board->phase != STORM; ++at) let_go(stream, &stream->held[at]);
}

void take_inputs(void) {
  for (stream_t* stream = streams; stream->input; ++stream) {
    if (stream->input->flags & PULLED) take_all(stream);
  }
}

void close_inputs(void) {
  for (stream_t* stream = streams; stream->input; ++stream) tracer_unsubscribe(stream->sub);
}
