#pragma once

#include <atomic>
#include <tracer/mem/bytes.hpp>
#include <tracer/wire/status.hpp>

namespace tr::links {

struct http_request_t {
  const char* method;
  const char* path;
  const char* query;
};

class http_response_t {
 public:
  /// Fails naming the cause.
  [[nodiscard]] virtual status_t respond(int code, const char* content_type,
                                         bytes_t body) noexcept = 0;

 protected:
  ~http_response_t() = default;
};

/// A listener's handler of plain HTTP. It is set once, by one thread, while rounds read it.
struct http_slot_t {
  using erased_fn = void (*)();

  erased_fn fn = nullptr;
  void* ctx = nullptr;
  /// Calls `fn` as what it really is. Stored last.
  std::atomic<void (*)(const http_slot_t&, const http_request_t&, http_response_t&)> call{};
};

}  // namespace tr::links
