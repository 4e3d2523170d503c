#pragma once

#include <tracer/config.hpp>

namespace tr::mem {

/// The target's short critical section. No user code runs inside one.
using guard_t = config_t::guard_t;

template <class Guard = guard_t>
class [[nodiscard]] guard_scope_t {
 public:
  explicit guard_scope_t(Guard& guard) noexcept : guard_(guard) { guard_.lock(); }
  ~guard_scope_t() { guard_.unlock(); }
  guard_scope_t(const guard_scope_t&) = delete;
  guard_scope_t& operator=(const guard_scope_t&) = delete;

 private:
  Guard& guard_;
};

}  // namespace tr::mem
