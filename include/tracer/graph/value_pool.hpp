#pragma once

#include <tracer/graph/value.hpp>

namespace tr::graph {

/// Memory that links can hand on without a copy, for values of the share threshold and above.
class value_pool_t {
 public:
  value_pool_t(const value_pool_t&) = delete;
  value_pool_t& operator=(const value_pool_t&) = delete;

  /// A VALUE of `size` bytes still to fill; or null, and then an ordinary block will do.
  [[nodiscard]] virtual value_t* allocate(std::size_t size) noexcept = 0;
  /// Its graph is gone. Its values may live on.
  virtual void release() noexcept = 0;

 protected:
  value_pool_t() = default;
  ~value_pool_t() = default;
};

}  // namespace tr::graph
