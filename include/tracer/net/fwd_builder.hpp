#pragma once

#include <tracer/net/extensions.hpp>
#include <tracer/net/link.hpp>
#include <tracer/wire/field.hpp>
#include <tracer/wire/fwd.hpp>

namespace tr::net {

/// Builds a FWD around a value without copying it. One builder can carry value after value.
class fwd_builder_t {
 public:
  [[gnu::noinline]] fwd_builder_t(mem::block_source_t& source, wire::op_t op, bytes_t dst,
                                  bytes_t src, std::span<const wire::level_t> field = {}) noexcept;

  [[nodiscard]] bool ok() const noexcept { return out_.ok(); }
  /// For children between `src` and the value; only before the first `frame`.
  [[nodiscard]] wire::writer_t& children() noexcept { return out_; }
  /// Makes room for the value's header, and says whether there was memory for everything.
  [[nodiscard]] bool finish() noexcept { return out_.extend(wire::kMaxHeaderBytes) != nullptr; }
  /// Its copy of a `dst` of `size` bytes, which stays in place once it is finished.
  [[nodiscard]] bytes_t dst(std::size_t size) const noexcept {
    constexpr std::size_t kStart =
        wire::kMaxHeaderBytes + wire::kMinHeaderBytes + sizeof(wire::op_t);
    return {&out_.bytes()[kStart + wire::header_t::of(wire::type_t::path, size).size()], size};
  }
  /// The most that a frame adds to its value's payload and its tail.
  [[nodiscard]] std::size_t overhead() const noexcept { return out_.bytes().size(); }

  /// The frame, until the next call. `tail` is further children, or if `stamped` the timestamp.
  [[nodiscard]] frame_t frame(const graph::value_t* value = nullptr, bytes_t tail = {},
                              bool stamped = false) noexcept {
    const wire::header_t header = value ? value->header() : wire::header_t{};
    if (config_t::kIsSmall || header != sealed_header_ || tail.size() != sealed_tail_)
      seal(header, tail.size(), stamped);
    return {lead_, value, tail};
  }

  /// Finishes the frame and sends it, or aborts the link if there was no memory for it.
  void send(link_t& link, const graph::value_t* value = nullptr, bytes_t tail = {},
            bool stamped = false, bool may_wait = false) noexcept;

 private:
  void seal(wire::header_t value, std::size_t tail, bool stamped) noexcept;

  wire::writer_t out_;
  bytes_t lead_;
  wire::header_t sealed_header_{};
  std::size_t sealed_tail_ = SIZE_MAX;
};

/// Sends a READ whose only use is its reply.
inline void send_probe(link_t& link, mem::block_source_t& source, bytes_t key,
                       const seed_path_t& seed) noexcept {
  fwd_builder_t(source, wire::op_t::read, key, seed.bytes()).send(link);
}

inline constexpr const char* kOutOfMemory = "out of memory";

}  // namespace tr::net
