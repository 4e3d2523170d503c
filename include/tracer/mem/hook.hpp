#pragma once

namespace tr {

/// The one shape of callback: a function and its context.
template <class... Args>
struct hook_t {
  void (*fn)(void* ctx, Args...) = nullptr;
  void* ctx = nullptr;

  void operator()(Args... args) const noexcept {
    if (fn) fn(ctx, args...);
  }
};

/// A hook that calls `Method` on `object`.
template <auto Method, class... Args, class T>
hook_t<Args...> bind_hook(T* object) noexcept {
  return {[](void* ctx, Args... args) { (static_cast<T*>(ctx)->*Method)(args...); }, object};
}

}  // namespace tr
