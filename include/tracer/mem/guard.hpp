#pragma once

#include <tracer/config.hpp>
#include <tracer/mem/guards.hpp>

namespace tr::mem {

/// Whether `Policy` can never hang this target by spinning.
template <class Policy>
concept safe_to_wait_on = config_t::kSpinWaitSafe || !Policy::kMaySpin;

/// The target's short critical section. No user code runs inside one.
using guard_t = config_t::guard_t;
static_assert(guard_policy<guard_t>);
static_assert(safe_to_wait_on<guard_t>, "this guard may spin, and spinning is unsafe here");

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
