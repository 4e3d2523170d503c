#pragma once

#include "os/loop.hpp"

namespace tr::links {

/// Counts the links that wrote the tail of a burst in the present round.
class tail_count_t {
 public:
  void add(const os::loop_t& loop) noexcept {
    if (std::exchange(round_, loop.round_number()) != loop.round_number()) links_ = 0;
    ++links_;
  }
  [[nodiscard]] std::int64_t links() const noexcept { return links_; }

 private:
  std::uint64_t round_ = 0;
  std::int64_t links_ = 0;
};

}  // namespace tr::links
