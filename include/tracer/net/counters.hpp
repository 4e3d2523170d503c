#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <tracer/config.hpp>
#include <tracer/mem/part.hpp>

namespace tr::net {

/// A count that one thread at a time adds to, with plain stores, and any thread reads.
class counter_t {
 public:
  void add(std::uint64_t amount = 1) noexcept {
    if constexpr (!config_t::kReports) return;
    count_->store(get() + static_cast<std::size_t>(amount), std::memory_order_relaxed);
  }
  [[nodiscard]] std::size_t get() const noexcept {
    return config_t::kReports ? count_->load(std::memory_order_relaxed) : 0;
  }

 private:
  [[no_unique_address]] mem::part_t<config_t::kReports, std::atomic<std::size_t>> count_;
};

/// A peer's totals, but for what its link, outbox and feeds still count themselves. The receiving
/// thread adds to them.
struct totals_t {
  counter_t delivered;
  counter_t received;
  counter_t lost;
  counter_t bytes_sent;
  counter_t bytes_received;
  counter_t redials;
  counter_t refused;
};

}  // namespace tr::net
