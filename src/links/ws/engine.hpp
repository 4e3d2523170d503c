#pragma once

#include <mutex>
#include <tracer/mem/list.hpp>

#include "links/stream/cipher.hpp"
#include "os/mutex.hpp"

struct lws;
struct lws_context;

namespace tr::links::ws {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{16} << 10;

/// A share in the process's one libwebsockets context, which reads and writes HTTP heads.
///
/// libwebsockets never has a link's socket: heads reach it through a local one, and it is run by
/// hand. So it needs no event loop, and deadlines and TLS stay with the link. A forked child
/// destroys the context, and so has none of its descriptors.
class engine_t {
 public:
  engine_t() = default;
  engine_t(const engine_t&) = delete;
  engine_t& operator=(const engine_t&) = delete;
  ~engine_t();

  /// Fails naming the cause.
  [[nodiscard]] status_t open() noexcept;

  /// Held for every call of libwebsockets, and never while the application's code runs.
  static inline constinit os::mutex_t mutex;
  [[nodiscard]] static lws_context* context() noexcept;

 private:
  bool is_open_ = false;
};

/// One socket of libwebsockets'. Every call needs the engine's mutex.
class conversation_t : public mem::list_node_t<> {
 public:
  /// `reason` is an `lws_callback_reasons`. Anything but 0 closes the socket.
  virtual int on_event(int reason, const char* text) noexcept = 0;

  /// Takes over a socket, or null.
  void attach(lws* socket) noexcept;
  /// Runs libwebsockets until `is_done` or the socket has closed, for a few turns at most.
  void run() noexcept;
  void hang_up() noexcept;
  /// Appends the head that libwebsockets wrote to the other end of `fd`. False without memory.
  [[nodiscard]] static bool read_output(int fd, buffer_t& out) noexcept;

  lws* socket = nullptr;
  bool is_done = false;

 protected:
  conversation_t() = default;
  ~conversation_t() = default;
};

}  // namespace tr::links::ws
