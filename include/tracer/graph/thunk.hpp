#pragma once

#include <tracer/mem/hook.hpp>

namespace tr::graph {

/// Makes any hook out of a callable, which must outlive it: `hooks.on_room = thunk(lambda)`.
template <class F>
class thunk {
 public:
  explicit thunk(F& callable) noexcept : callable_(callable) {}

  template <class... Args>
  operator hook_t<Args...>() const noexcept {  // NOLINT(google-explicit-constructor)
    return {[](void* ctx, Args... args) { (*static_cast<F*>(ctx))(args...); },
            const_cast<void*>(static_cast<const void*>(&callable_))};
  }

 private:
  F& callable_;
};

}  // namespace tr::graph
