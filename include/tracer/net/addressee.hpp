#pragma once

#include <tracer/mem/index.hpp>
#include <tracer/net/extensions.hpp>

namespace tr::net {

class leg_t;
class peer_t;

struct reply_t {
  seed_t to;
  bytes_t from;  ///< the request's `dst`, as it reached whoever answers
  status_t status;
  wire::tlv_t result;
  graph::value_t* block;  ///< the block that the frame came in, if it has its own
};

/// The value in `tlv`, without its trailer. A large one keeps `block`; others are copied.
[[nodiscard]] inline graph::value_t* take_value(
    mem::block_source_t& source, const wire::tlv_t& tlv, graph::value_t* block,
    std::size_t threshold = config_t::kShareThresholdBytes) noexcept {
  // With no policies to lower it, the threshold of a small node is never reached.
  if constexpr (config_t::kIsSmall && !config_t::kHasVertexExtras && !config_t::kRoutes)
    block = nullptr;
  if (block && block->is_linked()) {  // the payload itself, which came apart from its frame
    block->retain();
    return block;
  }
  const bytes_t body = tlv.body();
  if (!block || body.size() < threshold || !mem::is_aligned(body.data())) {
    return graph::value_t::copy(source, tlv.header.stripped(), body);
  }
  block->narrow(static_cast<std::size_t>(body.data() - block->payload().data()),
                tlv.header.stripped());
  block->retain();
  return block;
}

/// Something here that one peer's frames are addressed to, by the number in its seed.
class addressee_t {
 public:
  addressee_t(const addressee_t&) = delete;
  addressee_t& operator=(const addressee_t&) = delete;

  [[nodiscard]] bytes_t index_key() const noexcept { return mem::key_bytes(id); }
  [[nodiscard]] seed_path_t seed(seed_t::kind_t kind) const noexcept {
    return seed_path_t({.kind = kind, .number = id});
  }

  /// Runs with the router's guard held.
  virtual void on_reply(const reply_t& reply) noexcept = 0;
  [[nodiscard]] virtual leg_t* as_leg() noexcept { return nullptr; }

  std::uint32_t id = 0;  ///< 0 while the router does not know it
  const peer_t* correspondent = nullptr;

 protected:
  addressee_t() = default;
  ~addressee_t() = default;
};

}  // namespace tr::net
