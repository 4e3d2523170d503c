/** What firmware has in place of an operating system: memory, a clock and a serial line. The rest
 *  of the API is tracer.h; docs/firmware.md lists the calls that each build has.
 *
 *  Nothing waits: a call that would returns TRACER_WOULD_BLOCK. An interrupt handler may publish,
 *  loan, read and release values, and a publish runs local callbacks there. Every other call
 *  belongs to the main loop. */
#ifndef TRACER_FIRMWARE_H
#define TRACER_FIRMWARE_H

#include "tracer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What the firmware defines -------------------------------------------------------------- */

/** Milliseconds on a clock that never steps. It may wrap. */
uint32_t tracer_clock_ms(void);

/** Only with the `routing` part: a number that differs from one reset to the next, so that the node
 *  does not take deliveries that were meant for its last life. */
uint32_t tracer_random(void);

/* ---- Memory --------------------------------------------------------------------------------- */

/** Gives `storage`, for good, to the pool that nodes draw from unless they have an allocator. */
TRACER_API void tracer_pool_add(void* storage, size_t size);

typedef struct {
  size_t used; /* bytes, without padding */
  size_t peak;
  size_t refused; /* requests */
} tracer_pool_stats_t;

TRACER_API tracer_pool_stats_t tracer_pool_stats(void);

/* ---- Paths in flash ------------------------------------------------------------------------- */

/** Defines `name`, a path that is encoded as it is compiled, from one to four string literals:
 *  TRACER_DEFINE_PATH(temp, "sensor", "temp") stands for "/sensor/temp" in any call. A segment of
 *  the wrong length does not compile. */
#define TRACER_DEFINE_PATH(name, ...)                                                  \
  static const struct {                                                                \
    char mark;                                                                         \
    TRACER_EACH_(TRACER_MEMBER_, __VA_ARGS__)                                          \
    char end;                                                                          \
  } name##_encoded_ = {TRACER_ENCODED_, TRACER_EACH_(TRACER_SEGMENT_, __VA_ARGS__) 0}; \
  static const char* const name = (const char*)&name##_encoded_

#define TRACER_ENCODED_ '\001'
#define TRACER_MEMBER_(n, s) \
  char size##n, text##n[sizeof(s) > 1 && sizeof(s) <= 65 ? (int)sizeof(s) - 1 : -1];
#define TRACER_SEGMENT_(n, text) sizeof(text) - 1, text,
#define TRACER_EACH_(f, ...) \
  TRACER_PICK_(__VA_ARGS__, TRACER_4_, TRACER_3_, TRACER_2_, TRACER_1_, )(f, __VA_ARGS__)
#define TRACER_PICK_(a, b, c, d, pick, ...) pick
#define TRACER_1_(f, a) f(1, a)
#define TRACER_2_(f, a, b) f(1, a) f(2, b)
#define TRACER_3_(f, a, b, c) f(1, a) f(2, b) f(3, c)
#define TRACER_4_(f, a, b, c, d) f(1, a) f(2, b) f(3, c) f(4, d)

/* ---- A serial line -------------------------------------------------------------------------- */

typedef struct tracer_serial tracer_serial_t;

/* What the other end may ask of this node. */
#define TRACER_ALLOW_NOTHING 0
#define TRACER_ALLOW_READ 1
#define TRACER_ALLOW_WRITE 2
#define TRACER_ALLOW_ADMIN 3

/** Opens this end of a serial:// link, over any bytes that stay in order: a UART, USB, a radio.
 *  With the `routing` part the other end's tree appears at `mount`; without, `mount` must be NULL.
 *  Cost: its buffers, three times the node's `max_frame`, are taken now. */
TRACER_API tracer_status_t tracer_serial_open(tracer_node_t* node, const char* mount, int allow,
                                              tracer_serial_t** out);

/** Takes bytes that have arrived, cut anywhere. Callbacks run inside it. Bytes that the firmware
 *  had to drop are sent again.
 *  Fails: TRACER_WOULD_BLOCK inside a callback, having taken nothing. */
TRACER_API tracer_status_t tracer_serial_feed(tracer_serial_t* serial, const void* data,
                                              size_t len);

#define TRACER_SERIAL_MIN_PACKET 32
#define TRACER_SERIAL_MAX_PACKET 254

/** Writes the next bytes to send, if any, and returns how many; send them all before any others.
 *  Call it whenever the line is free, and at least every 100 ms. `capacity` is at least
 *  TRACER_SERIAL_MIN_PACKET, and more than TRACER_SERIAL_MAX_PACKET gains nothing.
 *  Fails: TRACER_WOULD_BLOCK inside a callback. Negative is a failure status. */
TRACER_API int tracer_serial_drain(tracer_serial_t* serial, void* out, size_t capacity);

/** The link's TRACER_LINK_* state. Negative is a failure status. */
TRACER_API int tracer_serial_state(tracer_serial_t* serial);

/** Closes the link, and drops what is queued for it. */
TRACER_API void tracer_serial_close(tracer_serial_t* serial);

#ifdef __cplusplus
}
#endif

#endif /* TRACER_FIRMWARE_H */
