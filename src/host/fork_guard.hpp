#pragma once

#include "host/node.hpp"

namespace tr::host {

/// Leaves a forked child with the library's globals whole, none of its descriptors, and every
/// inherited node failing.
class fork_guard_t {
 public:
  /// False if the system refuses.
  [[nodiscard]] static bool add(node_t& node) noexcept;
  static void remove(node_t& node) noexcept;

  /// Whether this thread is serving some node's links.
  [[nodiscard]] static bool is_in_any_round() noexcept;

 private:
  static bool install() noexcept;
  static void before() noexcept;
  static void after(bool in_child) noexcept;
};

}  // namespace tr::host
