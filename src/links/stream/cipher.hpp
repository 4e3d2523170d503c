#pragma once

#include <memory>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/vector.hpp>

#include "os/error.hpp"

namespace tr::links {

struct disposer_t {
  template <class T>
  void operator()(T* object) const noexcept {
    object->dispose();
  }
};
/// The one owner of an object that knows its own type and source.
template <class T>
using disposed_t = std::unique_ptr<T, disposer_t>;

using buffer_t = mem::vector_t<std::byte>;

/// Encrypts one connection, and does no I/O: what it has to send is appended to a buffer.
class cipher_t {
 public:
  virtual void dispose() noexcept = 0;

  /// Advances the handshake, then decrypts from the front of `sealed` until that is used up or
  /// `plain` is full. Returns how much of `plain` it filled, which stands even after a fault.
  [[nodiscard]] virtual std::size_t open(bytes_t& sealed, mut_bytes_t plain) noexcept = 0;
  [[nodiscard]] virtual bool seal(bytes_t plain) noexcept = 0;
  /// Tells the peer that nothing follows.
  virtual void finish() noexcept = 0;

  /// Why the connection cannot go on, or null.
  [[nodiscard]] virtual const char* fault() const noexcept = 0;
  [[nodiscard]] virtual bool is_established() const noexcept = 0;
  [[nodiscard]] virtual bool is_mid_record() const noexcept = 0;
  /// Whether the handshake showed the peer to be a Tracer node.
  [[nodiscard]] virtual bool is_with_tracer() const noexcept = 0;
  /// The name in a client's verified certificate; empty without one.
  [[nodiscard]] virtual std::string_view certified_name() const noexcept = 0;

 protected:
  ~cipher_t() = default;
};

class cipher_maker_t {
 public:
  virtual void dispose() noexcept = 0;
  /// Null without memory.
  [[nodiscard]] virtual cipher_t* make(buffer_t& outgoing) noexcept = 0;

 protected:
  ~cipher_maker_t() = default;
};

}  // namespace tr::links
