#pragma once

#include <tracer/config.hpp>
#include <tracer/mem/guards.hpp>
#include <type_traits>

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
  [[gnu::always_inline]] explicit guard_scope_t(Guard& guard) noexcept : guard_(guard) {
    guard_.lock();
  }
  [[gnu::always_inline]] ~guard_scope_t() { guard_.unlock(); }
  guard_scope_t(const guard_scope_t&) = delete;
  guard_scope_t& operator=(const guard_scope_t&) = delete;

 private:
  // A guard with no state of its own needs no pointer to it.
  [[no_unique_address]] std::conditional_t<std::is_empty_v<Guard>, Guard, Guard&> guard_;
};

}  // namespace tr::mem
