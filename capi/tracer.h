/** Tracer: brokerless, zero-copy publish/subscribe. Valid C99 and C++.
 *
 *  Every function may be called from any thread; only a handle's own close may not overlap other
 *  calls on it. Callbacks run with no lock held, may run on several threads at once, and may
 *  publish, subscribe, unsubscribe and close. A callback that a call on a handle runs itself, as a
 *  publish runs local subscribers, may close that handle. Release hooks, logs and replies can run
 *  inside any call, on any thread, so they may close only a handle that is not in use. A callback
 *  that waits with no deadline for another node, in tracer_join or tracer_unmount, deadlocks if
 *  that node's does the same.
 *
 *  Closing or releasing NULL does nothing. NULL arguments, bad paths, a wrong options size and
 *  exhausted memory are statuses. */
#ifndef TRACER_H
#define TRACER_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define TRACER_API __attribute__((visibility("default")))
#else
#define TRACER_API
#endif

#ifdef __cplusplus
extern "C" {
#define TRACER_OPTIONS_INIT_(type) tracer_options_init_<type>()
extern "C++" template <class T>
inline T tracer_options_init_() {
  T options = T();
  options.size = sizeof(T);
  return options;
}
#else
#define TRACER_OPTIONS_INIT_(type) {.size = sizeof(type)}
#endif

typedef struct tracer_node tracer_node_t;
typedef struct tracer_vertex tracer_vertex_t; /* a path resolved once; remote when under a mount */
typedef struct tracer_value tracer_value_t;   /* immutable, refcounted */
typedef struct tracer_loan tracer_loan_t;
typedef struct tracer_sub tracer_sub_t;

typedef struct {
  const void* data;
  size_t len;
} tracer_span_t;

typedef struct {
  void* data;
  size_t len;
} tracer_mut_span_t;

/* ---- Statuses ------------------------------------------------------------------------------- */

/** Negative is failure: minus the protocol's error code, or Tracer's own from -0x100. */
typedef int32_t tracer_status_t;

#define TRACER_OK 0
#define TRACER_LAGGED 1 /* published, but a subscriber had no room */
#define TRACER_FRAME_TRUNCATED (-0x01)
#define TRACER_FRAME_INVALID (-0x02)
#define TRACER_CRC_FAIL (-0x03)
#define TRACER_TOO_DEEP (-0x10)
#define TRACER_NOT_FOUND (-0x20)
#define TRACER_INVALID_PATH (-0x21)
#define TRACER_IN_USE (-0x22)
#define TRACER_TYPE_MISMATCH (-0x30)
#define TRACER_NO_SUCH_FIELD (-0x31)
#define TRACER_BACKPRESSURE (-0x40) /* out of memory, or over a limit */
#define TRACER_TIMEOUT (-0x41)
#define TRACER_GAP (-0x42)
#define TRACER_DENIED (-0x50)
#define TRACER_LINK_DOWN (-0x60)
#define TRACER_VERSION_MISMATCH (-0x70)
#define TRACER_CLOSED (-0x100)
#define TRACER_WOULD_BLOCK (-0x101) /* the call would wait for the thread that made it */
#define TRACER_INVALID_ARGUMENT (-0x102)
#define TRACER_TOO_LARGE (-0x103)
#define TRACER_SYSTEM (-0x104) /* the operating system refused; see tracer_last_error */
#define TRACER_REMOTE (-0x105) /* a peer answered with an error outside the protocol's table */

/** A static name such as "path::not_found". */
TRACER_API const char* tracer_status_name(tracer_status_t status);

/** This thread's last failure, with its cause, for a person. Valid until its next failure. */
TRACER_API const char* tracer_last_error(void);

/** The library's version, such as "0.1.0". */
TRACER_API const char* tracer_version(void);

/** Timeouts are nanoseconds; 0 does not wait. */
#define TRACER_FOREVER INT64_C(-1)

/** Lets one thread end the waits of others. Start it as zeros; the members are the library's. */
typedef struct {
  uint64_t state[2];
} tracer_cancel_t;

/** Puts this thread's waits under `cancel`, or under none with NULL, and returns the one that they
 *  were under. Threads may share one.
 *  Ownership: it must stay in place while a thread uses it, and during tracer_cancel. */
TRACER_API tracer_cancel_t* tracer_cancel_use(tracer_cancel_t* cancel);

/** Ends every wait under `cancel`, now and from now on, as if its time had run out. tracer_join and
 *  tracer_unmount then fail with TRACER_TIMEOUT and finish in the background, and tracer_subscribe
 *  does not wait for peers. tracer_node_poll and tracer_node_close are not cut short.
 *  Threads: any, but not a signal handler. */
TRACER_API void tracer_cancel(tracer_cancel_t* cancel);

/* ---- Nodes ---------------------------------------------------------------------------------- */

/** Where a node gets all its memory. Both calls may come from any thread, with locks held, and
 *  must not call Tracer. */
typedef struct {
  void* (*alloc)(void* ctx, size_t size); /* aligned for any C type, or NULL */
  void (*free)(void* ctx, void* block, size_t size);
  void (*release)(void* ctx); /* optional: runs when an opened node's last block is back */
  void* ctx;
} tracer_allocator_t;

#define TRACER_LOG_INFO 0
#define TRACER_LOG_WARNING 1

#define TRACER_NODE_DRIVEN 0x1U      /* no I/O thread: the application calls tracer_node_poll */
#define TRACER_NODE_NEVER_SPIN 0x2U  /* always sleep between frames */
#define TRACER_NODE_ALWAYS_SPIN 0x4U /* never sleep: the lowest latency, for a whole core */
#define TRACER_NODE_GATEWAY 0x8U     /* network peers reach the domain through this node */

/** Options start with their own size and grow at the end. A zero member, or NULL for all, is the
 *  default. */
typedef struct {
  size_t size;
  const char* name; /* in a domain; by default the program's name and its pid */
  uint32_t flags;   /* TRACER_NODE_* */
  const tracer_allocator_t* allocator;
  /** Links coming and going, and why. Runs on whichever thread is serving the links, until the
   *  node has closed. */
  void (*log)(void* ctx, int level, const char* message);
  void* log_ctx;
  size_t max_frame;             /* bytes on a network link; 16 MiB */
  size_t max_value;             /* bytes in one value; 1 GiB, which is also the most */
  size_t backlog;               /* bytes queued per subscription; 64 MiB */
  size_t node_backlog;          /* bytes queued in all; 512 MiB */
  uint32_t max_peers;           /* per listener; 4096 */
  uint32_t max_per_peer;        /* a network peer's subscriptions, requests, vertices; 65536 each */
  int64_t handshake_timeout_ns; /* 5 s */
  int64_t request_timeout_ns;   /* 5 s */
  size_t max_vertices;          /* network peers create none past this many in the node; 2^20 */
  /** Bytes that its values may hold, or SIZE_MAX. If it is set, they have a pool of their own, so
   *  that they cannot starve the node's structure, and each block costs a lock. */
  size_t value_memory;
} tracer_node_options_t;
#define TRACER_NODE_OPTIONS_INIT TRACER_OPTIONS_INIT_(tracer_node_options_t)

/** Opens a node with no links, and so no thread. */
TRACER_API tracer_status_t tracer_node_open(const tracer_node_options_t* options,
                                            tracer_node_t** out);

/** Ends the node's subscriptions and wakes every waiter with TRACER_CLOSED. Later calls fail,
 *  except that tracer_take first hands over what was already queued. The node must still be closed.
 *  Threads: any, at any time, signal handlers included. */
TRACER_API void tracer_node_shutdown(tracer_node_t* node);

/** Shuts the node down, flushes for up to 2 s, closes its links and runs its release hooks.
 *  Ownership: consumes `node`, even on failure. Its other handles fail from now on and are closed
 *  in any order; values outlive them all.
 *  Threads: works from atexit, and from a callback, where it completes after the callback returns,
 *  perhaps on the node's own thread.
 *  Fails: as tracer_flush. */
TRACER_API tracer_status_t tracer_node_close(tracer_node_t* node);

#define TRACER_POOL_STRUCTURE 0U /* vertices, subscriptions, queues and links */
#define TRACER_POOL_VALUES 1U

/** Bytes are as asked for, without padding. */
typedef struct {
  uint64_t blocks;
  uint64_t bytes;
  uint64_t peak_bytes;
  uint64_t granted; /* requests, since the node opened */
  uint64_t refused;
} tracer_memory_t;

/** What one TRACER_POOL_* holds, of a node that was opened with `value_memory`. */
TRACER_API tracer_status_t tracer_node_memory(tracer_node_t* node, uint32_t pool,
                                              tracer_memory_t* out);

/** For a TRACER_NODE_DRIVEN node: a descriptor that is readable whenever tracer_node_poll has work,
 *  timers included. The node owns it. Negative is a failure status. */
TRACER_API int tracer_node_fd(tracer_node_t* node);

/** For a TRACER_NODE_DRIVEN node: waits up to `timeout_ns` for work and does it, callbacks
 *  included. The calling thread becomes the driving thread.
 *  Fails: TRACER_TIMEOUT when there was none. */
TRACER_API tracer_status_t tracer_node_poll(tracer_node_t* node, int64_t timeout_ns);

/* ---- Links ---------------------------------------------------------------------------------- */

/** Joins this user's domain on this machine: NULL is $TRACER_DOMAIN, or "default". On return the
 *  members' subscriptions are in force here. A stopped member delays this by at most 250 ms, and
 *  catches up when it resumes. */
TRACER_API tracer_status_t tracer_join(tracer_node_t* node, const char* domain);

/** Serves the node at `url`, such as tcp://:7470; docs/links.md has the schemes and their options.
 *  Clients appear at `mount`/p0, `mount`/p1, ... With no host it listens on loopback, where clients
 *  may read and write; any other address needs credentials, or ?allow=read, write or admin. Port 0
 *  picks a free port. */
TRACER_API tracer_status_t tracer_listen(tracer_node_t* node, const char* mount, const char* url);

/** Mounts the node at `url`, so that `mount`/a/b is its /a/b. Fails at once on a bad URL, and
 *  otherwise dials, and redials, in the background. Subscriptions under the mount come alive
 *  whenever the link does; publishes queue for it. The peer may make requests of this node only if
 *  the URL has ?allow=. */
TRACER_API tracer_status_t tracer_connect(tracer_node_t* node, const char* mount, const char* url);

/** Waits until the link at `mount` is up.
 *  Fails: TRACER_LINK_DOWN when the time runs out, naming the address and the last cause. */
TRACER_API tracer_status_t tracer_wait_link(tracer_node_t* node, const char* mount,
                                            int64_t timeout_ns);

/** Writes the URL of the link at `mount`, with the port that a listener was given, as a C string.
 *  Fails: TRACER_TOO_LARGE when `capacity` is too small; TRACER_URL_MAX always suffices. */
#define TRACER_URL_MAX 320
TRACER_API tracer_status_t tracer_link_url(tracer_node_t* node, const char* mount, char* url,
                                           size_t capacity);

/** Closes the link or listener at `mount` and frees the path. What is still queued for it is
 *  dropped, and reported by the next flush; handles under it fail from now on. */
TRACER_API tracer_status_t tracer_unmount(tracer_node_t* node, const char* mount);

#define TRACER_LINK_DIALLING 1
#define TRACER_LINK_RECONNECTING 2
#define TRACER_LINK_UP 3
#define TRACER_LINK_LISTENING 4

/** The TRACER_LINK_* state of the link at `mount`, which peers read as that vertex's value.
 *  Negative is a failure status. */
TRACER_API int tracer_link_state(tracer_node_t* node, const char* mount);

typedef struct {
  const char* method; /* "GET" or "HEAD" */
  const char* path;   /* decoded, without its query */
  const char* query;  /* "" if there is none */
} tracer_http_request_t;
typedef struct tracer_http_response tracer_http_response_t;

/** Runs on the I/O thread. If it does not call tracer_http_respond, the answer is 404. */
typedef void (*tracer_http_fn)(void* ctx, const tracer_http_request_t* request,
                               tracer_http_response_t* response);

/** Has the ws:// or wss:// listener at `mount` answer plain HTTP through `fn`. It is set once, and
 *  `ctx` must live until the listener is unmounted or the node has closed. */
TRACER_API tracer_status_t tracer_serve_http(tracer_node_t* node, const char* mount,
                                             tracer_http_fn fn, void* ctx);

/** Answers, copying `body`. Only from inside the tracer_http_fn that was given `response`. */
TRACER_API tracer_status_t tracer_http_respond(tracer_http_response_t* response, int code,
                                               const char* content_type, const void* body,
                                               size_t len);

/** Waits until every peer has received all that was accepted for it before this call.
 *  Fails: TRACER_TIMEOUT, naming who is behind, or a member that never answered; the peer's status
 *  for a refused remote write; TRACER_LINK_DOWN when a link broke with values on their way. The
 *  last two are each reported once. */
TRACER_API tracer_status_t tracer_flush(tracer_node_t* node, int64_t timeout_ns);

/* ---- Vertices ------------------------------------------------------------------------------- */

#define TRACER_RETAIN_LAST 1U /* the default */
#define TRACER_RETAIN_NONE 2U /* values are delivered and not stored */
#define TRACER_RETAIN_N 3U    /* the last `depth` values, for tracer_history */

/* Whether tracer_propagate on an ancestor includes the vertex. */
#define TRACER_DELIVER_IF_NEWER 0U /* if it was assigned since it was last delivered */
#define TRACER_DELIVER_ALWAYS 1U
#define TRACER_DELIVER_EXPLICIT 2U /* never */

/* A history that is out of bytes refuses the write, where it would drop its oldest value. */
#define TRACER_VERTEX_RELIABLE 0x1U
#define TRACER_VERTEX_PEERS_CREATE 0x2U /* peers that may write may create vertices below it */

typedef struct {
  size_t size;
  /** How long a publish through this handle waits for room in every backlog. With 0 it never
   *  waits, and a subscriber with no room misses the value and is told so. */
  int64_t wait_ns;
  /* The rest is the vertex's policy. If any of it is not zero it replaces the whole policy. */
  uint32_t retention;     /* TRACER_RETAIN_* */
  uint32_t depth;         /* with TRACER_RETAIN_N: 1 to 2^24 */
  size_t history_bytes;   /* with TRACER_RETAIN_N: the memory its values may hold; no limit */
  size_t share_threshold; /* a peer's write this large keeps the block it came in; 4096 */
  uint32_t delivery;      /* TRACER_DELIVER_* */
  uint32_t flags;         /* TRACER_VERTEX_* */
} tracer_vertex_options_t;
#define TRACER_VERTEX_OPTIONS_INIT TRACER_OPTIONS_INIT_(tracer_vertex_options_t)

/** Opens `path`, such as "/sensor/temp", creating the vertex unless it is under a mount.
 *  A segment is 1 to 64 bytes of UTF-8 without / : . [ ] * ? */
TRACER_API tracer_status_t tracer_vertex_open(tracer_node_t* node, const char* path,
                                              const tracer_vertex_options_t* options,
                                              tracer_vertex_t** out);

/** Closes the handle. The vertex and its value stay. */
TRACER_API void tracer_vertex_close(tracer_vertex_t* vertex);

/** Waits until at least `count` subscriptions cover the vertex. Under a mount it asks that node. */
TRACER_API tracer_status_t tracer_wait_subscribers(tracer_vertex_t* vertex, size_t count,
                                                   int64_t timeout_ns);

/** Copies `len` bytes into a value, stores it and hands it to every subscriber.
 *  Threads: local callbacks run inside this call. Order is per publishing thread.
 *  Cost: one block and O(subscribers); no malloc once warm.
 *  Returns TRACER_LAGGED, which is not a failure, when a subscriber had no room.
 *  Fails: TRACER_TIMEOUT, naming the subscriber, when a waiting publisher finds no room. Nobody
 *  got the value then, so a retry is safe. The same holds for a refusal by the vertex's handlers,
 *  for TRACER_BACKPRESSURE from a reliable history, and for TRACER_NOT_FOUND once it is retired. */
TRACER_API tracer_status_t tracer_publish(tracer_vertex_t* vertex, const void* data, size_t len);

/** Lends `len` uninitialised bytes, aligned for any C type, to fill and publish in place.
 *  Ownership: `*out` goes to tracer_loan_publish or tracer_loan_drop; it may outlive `vertex`. */
TRACER_API tracer_status_t tracer_loan(tracer_vertex_t* vertex, size_t len, tracer_loan_t** out,
                                       tracer_mut_span_t* span);

/** Publishes the first `len` bytes of a loan without copying them; otherwise as tracer_publish.
 *  Ownership: consumes `*loan` and nulls it, even on failure. */
TRACER_API tracer_status_t tracer_loan_publish(tracer_loan_t** loan, size_t len);

/** Returns an unpublished loan and nulls `*loan`. */
TRACER_API void tracer_loan_drop(tracer_loan_t** loan);

/** Publishes a value that the caller holds, from any node, without copying it. The caller keeps its
 *  reference. A POINT is a branch write, as for tracer_publish_tlv. */
TRACER_API tracer_status_t tracer_publish_value(tracer_vertex_t* vertex,
                                                const tracer_value_t* value);

/** Publishes a copy of one whole TLV of any type, without its trailer. Unless the vertex has
 *  on_read or on_write, a structured POINT is a branch write: POINT{NAME, [VALUE], POINT...}, named
 *  for the vertex, whose VALUEs go to the vertices that it names, which are created if need be. */
TRACER_API tracer_status_t tracer_publish_tlv(tracer_vertex_t* vertex, const void* frame,
                                              size_t len);

/** Publishes the caller's bytes where they are; if they are not aligned for any C type, a copy.
 *  Ownership: they must not change until `release` has run. It runs exactly once, even on failure,
 *  on any thread and with no lock held, when nothing uses them any more. It may be NULL. */
TRACER_API tracer_status_t tracer_publish_borrowed(tracer_vertex_t* vertex, const void* data,
                                                   size_t len, void (*release)(void* ctx),
                                                   void* ctx);

/** Publishes `count` spans as one value, copying each once. */
TRACER_API tracer_status_t tracer_publish_spans(tracer_vertex_t* vertex, const tracer_span_t* spans,
                                                size_t count);

/** Gives the vertex's own last value. Under a mount it asks that node; in a domain, a vertex with
 *  no value here is read from the members, unless `timeout_ns` is 0.
 *  Ownership: release `*out`.
 *  Fails: TRACER_NOT_FOUND when there is no value. */
TRACER_API tracer_status_t tracer_read(tracer_vertex_t* vertex, int64_t timeout_ns,
                                       const tracer_value_t** out);

/** Waits for the next value written to this very vertex, here or by a member of the domain.
 *  Ownership: release `*out`. */
TRACER_API tracer_status_t tracer_await(tracer_vertex_t* vertex, int64_t timeout_ns,
                                        const tracer_value_t** out);

/* ---- Owning a vertex: these calls fail with TRACER_INVALID_ARGUMENT under a mount ------------ */

/** Stores a value and wakes tracer_await, but leaves delivering it to tracer_propagate.
 *  Fails: TRACER_NO_SUCH_FIELD if the vertex stores nothing. */
TRACER_API tracer_status_t tracer_assign(tracer_vertex_t* vertex, const void* data, size_t len);

#define TRACER_PROPAGATE_FOLDED 0x1U /* as one POINT, which subscribers get as a branch write's */

/** Delivers the vertex's value, then those of the descendants that their TRACER_DELIVER_* selects.
 *  A vertex with a history delivers each value assigned to it, oldest first. It never waits.
 *  Cost: O(vertices below it). Returns TRACER_LAGGED as tracer_publish does.
 *  Fails: TRACER_TYPE_MISMATCH when folding a history, or a value that is not a plain VALUE. */
TRACER_API tracer_status_t tracer_propagate(tracer_vertex_t* vertex, uint32_t flags);

/** Gives the newest values that the vertex keeps, at most `max`, oldest first.
 *  Ownership: release the `*count` values. Cost: no allocation. */
TRACER_API tracer_status_t tracer_history(tracer_vertex_t* vertex, const tracer_value_t** out,
                                          size_t max, size_t* count);

/** The same for the oldest values, which leave the history and so make room in it. The last value
 *  can still be read. */
TRACER_API tracer_status_t tracer_history_take(tracer_vertex_t* vertex, const tracer_value_t** out,
                                               size_t max, size_t* count);

/** How many values the history has dropped for want of bytes, or refused from a subscription. */
TRACER_API tracer_status_t tracer_history_lost(tracer_vertex_t* vertex, uint64_t* out);

/** A number that goes up by one with each write, from the first time it is asked for. It wraps, so
 *  compare it for equality or subtract. */
TRACER_API tracer_status_t tracer_vertex_sequence(tracer_vertex_t* vertex, uint32_t* out);

/** The application's code on a vertex; any may be NULL. Each is a callback, and a failure that it
 *  returns goes to whoever asked. `caller` is a peer's subject, and empty for this node. With
 *  on_write or on_read the vertex stores nothing, and the one left out is TRACER_NOT_FOUND. */
typedef struct {
  size_t size;
  /** Sees each value before it is stored or delivered. */
  tracer_status_t (*admit)(void* ctx, tracer_span_t caller, const tracer_value_t* value);
  /** A value that it accepts is then delivered. */
  tracer_status_t (*on_write)(void* ctx, tracer_span_t caller, const tracer_value_t* value);
  /** Ownership: the library releases `*out`; see tracer_value_new. */
  tracer_status_t (*on_read)(void* ctx, tracer_span_t caller, const tracer_value_t** out);
  /** A peer has written an application field. */
  void (*on_field_write)(void* ctx, tracer_span_t caller, const char* name,
                         const tracer_value_t* value);
  /** A peer that may create the child `name` asks for one of a type other than "stored_value".
   *  Open it, or return TRACER_NO_SUCH_FIELD for a type that you do not know. */
  tracer_status_t (*on_create)(void* ctx, tracer_span_t caller, const char* name,
                               const tracer_value_t* spec);
  /** Runs exactly once, after the last call, once they are replaced, the vertex is retired or the
   *  node is closed; only it may free `ctx`. It does not run if setting them fails. */
  void (*release)(void* ctx);
} tracer_handlers_t;
#define TRACER_HANDLERS_INIT TRACER_OPTIONS_INIT_(tracer_handlers_t)

/** Replaces the vertex's handlers; NULL removes them. They stay when the handle is closed. */
TRACER_API tracer_status_t tracer_set_handlers(tracer_vertex_t* vertex,
                                               const tracer_handlers_t* handlers, void* ctx);

/* What peers may do with an application field. */
#define TRACER_FIELD_RW 0U
#define TRACER_FIELD_RO 1U
#define TRACER_FIELD_WO 2U /* it keeps no value: writes go to on_field_write */

/** Declares the field that peers reach as `:settings.app.<name>`, or changes its declaration.
 *  `name` is 1 to 255 bytes. `descriptor`, which may be empty, is TLV pairs for `:schema`. */
TRACER_API tracer_status_t tracer_field_declare(tracer_vertex_t* vertex, const char* name,
                                                uint32_t access, const void* descriptor,
                                                size_t len);

/** Sets a declared field, whatever its access, and tells nobody. The caller keeps its reference. */
TRACER_API tracer_status_t tracer_field_set(tracer_vertex_t* vertex, const char* name,
                                            const tracer_value_t* value);

/** Ownership: release `*out`.
 *  Fails: TRACER_NO_SUCH_FIELD if it is not declared; TRACER_NOT_FOUND if it has no value. */
TRACER_API tracer_status_t tracer_field_get(tracer_vertex_t* vertex, const char* name,
                                            const tracer_value_t** out);

#define TRACER_RIGHT_READ 0x01U
#define TRACER_RIGHT_WRITE 0x02U
#define TRACER_RIGHT_SUBSCRIBE 0x04U
#define TRACER_RIGHT_CREATE 0x08U
#define TRACER_RIGHT_READ_ACL 0x20U
#define TRACER_RIGHT_WRITE_ACL 0x40U

#define TRACER_ACL_DENY 0x1U
#define TRACER_ACL_INHERIT 0x2U /* it also applies below the vertex */
#define TRACER_EVERYONE "EVERYONE@"
#define TRACER_DOMAIN_MEMBERS "DOMAIN@"

typedef struct {
  const char* subject; /* whom a peer's credentials name, else the peer's name; or everyone */
  uint32_t rights;     /* TRACER_RIGHT_* */
  uint32_t flags;      /* TRACER_ACL_* */
  uint64_t expires_ns; /* since the Unix epoch; 0 is never */
} tracer_acl_entry_t;

/** Replaces the vertex's access list, for subscriptions in force too. The first live entry with a
 *  peer's subject and the right decides, the vertex's own before those it inherits. Where there
 *  are entries and none does, the peer is denied. This node's own calls are never checked. */
TRACER_API tracer_status_t tracer_set_acl(tracer_vertex_t* vertex,
                                          const tracer_acl_entry_t* entries, size_t count);

/** Gives the vertex's own entries as the ACL TLV that a peer reads.
 *  Ownership: release `*out`. Fails: TRACER_NOT_FOUND if it was never given a list. */
TRACER_API tracer_status_t tracer_get_acl(tracer_vertex_t* vertex, const tracer_value_t** out);

/** Sets the 32-byte Ed25519 public key that peers read as `:identity`. It is only a claim. */
TRACER_API tracer_status_t tracer_set_identity(tracer_node_t* node, const void* key, size_t len);

/** Calls `fn` with the name of each child of this node's vertex at `path`, shorter names first,
 *  then in byte order. It lists them as they were when it was called, and `fn` may do anything.
 *  Under a mount it asks that node, and waits for up to `request_timeout_ns`. */
TRACER_API tracer_status_t tracer_list(tracer_node_t* node, const char* path,
                                       void (*fn)(void* ctx, const char* name), void* ctx);

/** Removes the vertex at `path`, if there is one, and all below it, with their values, policies,
 *  handlers, fields and ACLs. A plain v1 peer's subscriptions to them end; others stay, and hear
 *  the path when it returns. Their handles fail with TRACER_NOT_FOUND until it is opened again.
 *  Fails: TRACER_INVALID_PATH for "/". */
TRACER_API tracer_status_t tracer_retire(tracer_node_t* node, const char* path);

/* ---- Operations on another node: the vertex must be under a mount --------------------------- */

/** Writes one value and waits for the peer to accept or refuse it. It does not queue: it fails with
 *  TRACER_LINK_DOWN on a link that is down, and may overtake publishes that are queued.
 *  TRACER_FOREVER is the node's `request_timeout_ns`, here and for a read. */
TRACER_API tracer_status_t tracer_write(tracer_vertex_t* vertex, const void* data, size_t len,
                                        int64_t timeout_ns);

/** Runs exactly once if the call that was given it succeeded: on the I/O thread, or with
 *  TRACER_CLOSED inside tracer_node_close. `value` is NULL on failure and for a write; retain it to
 *  keep it. On failure tracer_last_error has the cause. */
typedef void (*tracer_reply_fn)(void* ctx, tracer_status_t status, const tracer_value_t* value);

/** tracer_read, tracer_write and tracer_await that never wait. `vertex` may be closed at once. */
TRACER_API tracer_status_t tracer_read_async(tracer_vertex_t* vertex, int64_t timeout_ns,
                                             tracer_reply_fn fn, void* ctx);
TRACER_API tracer_status_t tracer_write_async(tracer_vertex_t* vertex, const void* data, size_t len,
                                              int64_t timeout_ns, tracer_reply_fn fn, void* ctx);
TRACER_API tracer_status_t tracer_await_async(tracer_vertex_t* vertex, int64_t timeout_ns,
                                              tracer_reply_fn fn, void* ctx);

/** Has the node that owns `producer` send its values to `target`, a path on that node which leads
 *  through one of its own links. It needs `admin` there, and lasts as long as that link does. */
TRACER_API tracer_status_t tracer_wire(tracer_vertex_t* producer, const char* target,
                                       int64_t timeout_ns);

/* ---- Values --------------------------------------------------------------------------------- */

/** Makes a VALUE from a copy of `len` bytes, or any value from a copy of one whole TLV.
 *  Ownership: release `*out`. */
TRACER_API tracer_status_t tracer_value_new(tracer_node_t* node, const void* data, size_t len,
                                            const tracer_value_t** out);
TRACER_API tracer_status_t tracer_value_from_tlv(tracer_node_t* node, const void* frame, size_t len,
                                                 const tracer_value_t** out);

/** The payload, aligned for any C type and valid while the value is held. One that is in parts is
 *  gathered first, and if that fails `data` is NULL and `len` 0. */
TRACER_API tracer_span_t tracer_value_bytes(const tracer_value_t* value);

/** The value's TLV type: 0x01 for all that tracer_publish makes, anything from other nodes. */
TRACER_API uint8_t tracer_value_type(const tracer_value_t* value);

TRACER_API void tracer_value_retain(const tracer_value_t* value);
TRACER_API void tracer_value_release(const tracer_value_t* value);

/* ---- Hardware memory: docs/hardware.md ------------------------------------------------------ */

#define TRACER_REGISTER_SNAPSHOT 0U /* a read copies the bytes */
#define TRACER_REGISTER_LIVE 1U     /* a value's bytes are the register, however it is aligned */
#define TRACER_REGISTER_SEQLOCK 2U  /* a read copies them between two tracer_seqlock_write calls */

typedef struct {
  size_t size;
  uint32_t binding; /* TRACER_REGISTER_* */
  uint32_t width;   /* bytes in each access of a copy; the most that fit, up to a pointer's */
  const volatile uint32_t* sequence; /* a seqlock's, which starts at 0 */
  void (*release)(void* ctx);        /* as for handlers */
  void* ctx;
} tracer_register_options_t;
#define TRACER_REGISTER_OPTIONS_INIT TRACER_OPTIONS_INIT_(tracer_register_options_t)

/** Has reads of the vertex give the `len` bytes at `address`, in place of its handlers. Peers
 * cannot write it. What this node publishes there is delivered, and does not change the bytes.
 *  Ownership: the bytes must last until `release` has run, and while a live value is held. */
TRACER_API tracer_status_t tracer_attach_register(tracer_vertex_t* vertex,
                                                  const volatile void* address, size_t len,
                                                  const tracer_register_options_t* options);

/** Copies `data` to `address` under a seqlock.
 *  Threads: one writer at a time, which may be an interrupt or a signal handler. It never waits. */
TRACER_API tracer_status_t tracer_seqlock_write(volatile uint32_t* sequence, volatile void* address,
                                                const void* data, size_t len);

/** Memory that the CPU may not touch. It must outlive its values. Its calls may come from any
 *  thread, `copy_to_host` with locks held, and must not call Tracer. */
typedef struct {
  void* (*alloc)(void* ctx, size_t size); /* or NULL */
  void (*free)(void* ctx, void* block, size_t size);
  tracer_status_t (*copy_to_host)(void* ctx, void* to, const void* from, size_t len);
  void* ctx;
} tracer_device_t;

/** Gives the memory of the GPU that CUDA numbers `ordinal`. `*out` lasts for ever.
 *  Fails: TRACER_NOT_FOUND if there is no such GPU, or the library was built without CUDA. */
TRACER_API tracer_status_t tracer_cuda_device(int ordinal, const tracer_device_t** out);

typedef struct {
  const void* data;
  size_t len;
  const tracer_device_t* device; /* NULL for the host's memory */
} tracer_part_t;

/** Publishes `count` parts as one value, where they are. They are gathered into host memory, once,
 *  only if a link, a subscription without TRACER_SUB_PARTS or tracer_value_bytes needs that.
 *  Ownership: as for tracer_publish_borrowed.
 *  Fails: as tracer_publish; TRACER_BACKPRESSURE too if gathering did, and nobody got the value. */
TRACER_API tracer_status_t tracer_publish_parts(tracer_vertex_t* vertex, const tracer_part_t* parts,
                                                size_t count, void (*release)(void* ctx),
                                                void* ctx);

/** As tracer_loan, for a value in two parts: `head_len` bytes on the host, then `body_len` on
 *  `device`. With no head, `head` may be NULL. The length to publish counts both. */
TRACER_API tracer_status_t tracer_loan_device(tracer_vertex_t* vertex,
                                              const tracer_device_t* device, size_t head_len,
                                              size_t body_len, tracer_loan_t** out,
                                              tracer_mut_span_t* head, tracer_mut_span_t* body);

/** Returns how many parts the payload is in, and gives the first `max`, valid while the value is
 *  held. An ordinary value has one, and an empty one none. It never copies. */
TRACER_API size_t tracer_value_parts(const tracer_value_t* value, tracer_part_t* out, size_t max);

/* ---- Structured values: these calls take no node and no memory ------------------------------ */

#define TRACER_TLV_VALUE 0x01
#define TRACER_TLV_NAME 0x02
#define TRACER_TLV_POINT 0x07
#define TRACER_TLV_SETTINGS 0x0B
#define TRACER_TLV_TIME 0x0C
#define TRACER_TLV_BATCH 0x80 /* 0x81 and above are the application's */

/** One TLV, in place. */
typedef struct {
  uint8_t type;
  uint8_t structured; /* 1 if `body` is TLVs, back to back */
  tracer_span_t body;
} tracer_tlv_t;

/** The value as a TLV, valid while the value is held. */
TRACER_API tracer_tlv_t tracer_value_tlv(const tracer_value_t* value);

/** Reads the first TLV in `*rest`, checking its CRC if it has one, and steps `*rest` past it.
 *  Fails: TRACER_NOT_FOUND at the end. */
TRACER_API tracer_status_t tracer_tlv_next(tracer_span_t* rest, tracer_tlv_t* out);

/** Finds the last TLV of `type` that follows the NAME `key` among the children of `pairs`. */
TRACER_API tracer_status_t tracer_tlv_find(const tracer_tlv_t* pairs, const char* key, uint8_t type,
                                           tracer_tlv_t* out);

/** Writes TLVs into the caller's buffer: set `data` and `capacity`, and zero the rest. After a
 *  failure it ignores further calls, so check `status` once, at the end. */
typedef struct {
  void* data;
  size_t capacity;
  size_t len;
  tracer_status_t status;
} tracer_tlv_writer_t;

TRACER_API void tracer_tlv_put(tracer_tlv_writer_t* writer, uint8_t type, const void* body,
                               size_t len);

/** Opens a structured TLV. Write its children, then give the result to tracer_tlv_end. */
TRACER_API size_t tracer_tlv_begin(tracer_tlv_writer_t* writer, uint8_t type);
TRACER_API void tracer_tlv_end(tracer_tlv_writer_t* writer, size_t opened);

/** Opens a BATCH of samples taken from `base_ns`, since the Unix epoch: at a fixed period if
 *  `offsets_ns` is NULL, or else at its `count` offsets. Write the samples, then tracer_tlv_end. */
TRACER_API size_t tracer_batch_begin(tracer_tlv_writer_t* writer, int64_t base_ns,
                                     const int32_t* offsets_ns, size_t count);

/** A place in a BATCH. The members are the library's. */
typedef struct {
  tracer_span_t samples;
  tracer_span_t offsets;
  int64_t time_ns;
  uint64_t period_ns;
} tracer_batch_t;

/** Starts reading a BATCH whose samples are `period_ns` apart, or carry offsets if that is 0. */
TRACER_API tracer_status_t tracer_batch_open(const tracer_tlv_t* batch, uint64_t period_ns,
                                             tracer_batch_t* out);

/** Fails: TRACER_NOT_FOUND after the last sample. */
TRACER_API tracer_status_t tracer_batch_next(tracer_batch_t* batch, tracer_tlv_t* sample,
                                             int64_t* time_ns);

/** Checks that `frame` is exactly one well-formed TLV, at every depth, CRCs included. */
TRACER_API tracer_status_t tracer_tlv_check(const void* frame, size_t len);

/* ---- Inspecting a running system ------------------------------------------------------------ */

/* Kinds of record, and together what to ask for. */
#define TRACER_RECORD_NODE 0x00U         /* always given, ahead of that node's other records */
#define TRACER_RECORD_VERTEX 0x01U       /* at or below the path, parents first */
#define TRACER_RECORD_LINK 0x02U         /* a mount at or below the path */
#define TRACER_RECORD_SUBSCRIPTION 0x04U /* the node's own, at, above or below the path */
#define TRACER_RECORD_FEED 0x08U         /* a peer's subscription to the node, likewise */
#define TRACER_INSPECT_VALUES 0x10U      /* vertices come with the start of their values */
#define TRACER_INSPECT_ALL 0x1FU
#define TRACER_INSPECT_SHALLOW 0x20U /* no vertex below the path's children */

/** Members that its kind lacks are 0 or "". It grows at the end. Counts start when the thing was
 *  made; a listener's and the domain's include their peers', present and past. */
typedef struct {
  uint32_t kind; /* TRACER_RECORD_* */
  /** Node: TRACER_TIMEOUT if it did not answer. Subscription: TRACER_LINK_DOWN, or a peer's
   *  refusal. Subscription, feed, link: TRACER_BACKPRESSURE while its reader is not keeping up. */
  tracer_status_t status;
  const char* node;      /* how the caller reaches the owner: "/", "/net/local/imu-7", "/robot" */
  const char* path;      /* as the owner knows it */
  const char* peer;      /* feed: the subscriber's link, as the owner knows it */
  const char* transport; /* link: in use now, such as "tcp" or "shm" */
  const char* address;   /* link: its URL without options, or where a client came from */
  const char* subject;   /* link: who the peer is to an ACL; node: who the caller is there */
  const char* rights;    /* link, node: theirs: "none", "read", "write" or "admin" */
  const char* fault;     /* link: why it last went down, or what it was last refused */
  uint64_t state;        /* link: TRACER_LINK_* */
  uint64_t published;    /* vertex: writes, modulo 2^32; racing threads may be undercounted */
  uint64_t subscribers;  /* vertex: the subscriptions that cover it */
  uint64_t delivered;    /* feed, link: values sent */
  uint64_t received;     /* subscription, link: values that came from peers */
  uint64_t lost;         /* subscription, feed, link */
  uint64_t backlog;      /* subscription, feed, link: values queued */
  uint64_t backlog_bytes;
  uint64_t bytes_sent;     /* feed: payloads; link: frames */
  uint64_t bytes_received; /* link */
  uint64_t redials;        /* link */
  uint64_t refused;        /* link: handshakes, denied requests, and writes that failed here */
  uint64_t value_type;     /* vertex: its value's TLV type, or 0 with none */
  uint64_t value_len;
  tracer_span_t value; /* with TRACER_INSPECT_VALUES: the first 128 bytes at most, unaligned */
} tracer_record_t;

/** Calls `fn` with the records of `kinds` for `path`, which need not exist: this node's and each
 *  member's, or under a mount that node's and, if it is a gateway, its members'. It goes no further
 *  into mounts. A member that has not answered after `timeout_ns` has only its node record.
 *  TRACER_FOREVER is the node's `request_timeout_ns`; with 0, members are left out.
 *  Threads: `fn` runs inside this call and may do anything; `record` is valid until it returns.
 *  Fails: TRACER_NO_SUCH_FIELD from a plain v1 node; TRACER_BACKPRESSURE if the records do not fit
 *  in a frame. */
TRACER_API tracer_status_t tracer_inspect(tracer_node_t* node, const char* path, uint32_t kinds,
                                          int64_t timeout_ns,
                                          void (*fn)(void* ctx, const tracer_record_t* record),
                                          void* ctx);

/* ---- Subscriptions -------------------------------------------------------------------------- */

#define TRACER_SAMPLE_RESUMED 0x1U /* a link was down, so more than `lost` may be missing */

typedef struct {
  const void* data;
  size_t len;
  uint64_t lost;               /* values this subscription missed just before this one */
  uint32_t flags;              /* TRACER_SAMPLE_* */
  const tracer_value_t* value; /* retain it to keep `data` */
  const void* origin;          /* the library's */
} tracer_sample_t;

/** Runs inside a local publish, or on the I/O thread. `sample` is valid until it returns. */
typedef void (*tracer_sample_fn)(void* ctx, const tracer_sample_t* sample);

/** The path of the vertex that was written, mount included. Valid as long as the sample. */
TRACER_API const char* tracer_sample_path(const tracer_sample_t* sample);

#define TRACER_SUB_CURRENT 0x1U /* start with the stored values */
#define TRACER_SUB_LATEST 0x2U  /* the newest value per vertex; never holds a publisher back */
#define TRACER_SUB_PARTS 0x4U   /* it uses tracer_value_parts, so a sample's `data` may be NULL */

typedef struct {
  size_t size;
  uint32_t flags; /* TRACER_SUB_* */
  /** Runs exactly once, after the last callback, on any thread; it may free `ctx`. It does not run
   *  if subscribing fails. */
  void (*release)(void* ctx);
  /** A callback like the sample's, told TRACER_OK when the subscription is live, TRACER_LINK_DOWN
   *  when a link or a publishing member went away, TRACER_LAGGED for a loss with no sample after
   *  it, or the status with which a peer refused it. */
  void (*on_state)(void* ctx, tracer_status_t state);
  size_t backlog; /* bytes queued for this subscription; the node's `backlog` */
} tracer_sub_options_t;
#define TRACER_SUB_OPTIONS_INIT TRACER_OPTIONS_INIT_(tracer_sub_options_t)

/** Subscribes to `path` and all below it, existing or not, here and in the domain, or under a
 *  mount. With `fn` NULL it is a pull subscription, for tracer_take. `*out` is set before any
 *  callback runs. On return, the next publish by this node or any answering peer is delivered; a
 *  stopped peer delays the call by at most 250 ms, and on the I/O thread it does not wait. */
TRACER_API tracer_status_t tracer_subscribe(tracer_node_t* node, const char* path,
                                            const tracer_sub_options_t* options,
                                            tracer_sample_fn fn, void* ctx, tracer_sub_t** out);

/** Stores what is published at or below `path` in `target`, a vertex of the same node, without a
 *  copy. It wakes tracer_await there and goes no further: the target's subscribers do not hear it.
 *  A target under a mount is sent each value as a write. `target` may be closed afterwards. */
TRACER_API tracer_status_t tracer_subscribe_into(tracer_node_t* node, const char* path,
                                                 tracer_vertex_t* target, tracer_sub_t** out);

/** Takes 1 to `max` samples from a pull subscription, waiting for the first.
 *  Ownership: give the `*taken` samples to tracer_samples_release; they outlive the node.
 *  Fails: TRACER_TIMEOUT when there are none. */
TRACER_API tracer_status_t tracer_take(tracer_sub_t* sub, tracer_sample_t* out, size_t max,
                                       size_t* taken, int64_t timeout_ns);

/** Releases samples from tracer_take, and zeroes them. */
TRACER_API void tracer_samples_release(tracer_sample_t* samples, size_t count);

/** A descriptor to poll, readable while a take would succeed, and once the node has shut down. The
 *  subscription owns it; never read it. Negative is a failure status. */
TRACER_API int tracer_sub_fd(tracer_sub_t* sub);

/** Ends a subscription. With a `release` hook it never waits. Without one it waits for this
 *  subscription's running callbacks, so `ctx` may be freed next; from inside a callback it never
 *  waits, and only a hook may free `ctx`. */
TRACER_API void tracer_unsubscribe(tracer_sub_t* sub);

#ifdef __cplusplus
}
#endif

#endif /* TRACER_H */
