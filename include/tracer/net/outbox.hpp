#pragma once

#include <tracer/net/flow.hpp>
#include <tracer/wire/status.hpp>

namespace tr::net {

/// This node's writes to one peer's vertices. Each is acknowledged, which returns its credit, and
/// they queue while the link is down. None is ever sent twice.
class outbox_t final : public flow_t {
 public:
  outbox_t(peer_t& peer, graph::backlog_pool_t& pool, std::size_t limit) noexcept;

  /// Sends or queues a value whose origin is its path here, mount included. Takes the guard.
  [[nodiscard]] status_t write(graph::delivery_t& delivery) noexcept;
  [[nodiscard]] bool has_room(std::size_t bytes) noexcept { return backlog_has_room(bytes); }

  /// False if no write was waiting for it.
  bool on_acknowledged(std::uint32_t charge) noexcept;
  void on_link_up() noexcept { resume(); }
  /// Returns how many writes may not have arrived. The queue stays unless `for_good`.
  [[nodiscard]] std::uint64_t on_link_down(bool for_good) noexcept;

  void hold() noexcept override;
  void let_go() noexcept override;

 private:
  void emit(const graph::entry_t& entry) noexcept override;
};

}  // namespace tr::net
