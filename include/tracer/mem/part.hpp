#pragma once

#include <type_traits>
#include <utility>

// Members that belong to a part which firmware may leave out. Code that uses them still compiles.
namespace tr::mem {

/// A `T` if `kIsBuilt`. Otherwise it takes no code, and with [[no_unique_address]] no space.
template <bool kIsBuilt, class T>
class part_t {
 public:
  template <class... Args>
  explicit part_t(Args&&... args) noexcept : part_(std::forward<Args>(args)...) {}

  T& operator*() noexcept { return part_; }
  T* operator->() noexcept { return &part_; }
  const T* operator->() const noexcept { return &part_; }

 private:
  T part_;
};

template <class T>
class part_t<false, T> {
 public:
  template <class... Args>
  explicit part_t(Args&&... /*args*/) noexcept {}

  T& operator*() const noexcept { __builtin_trap(); }
  T* operator->() const noexcept { __builtin_trap(); }
};

/// A flag that is known to be clear, so that the code behind it goes.
struct never_t {
  explicit never_t(bool /*ignored*/) noexcept {}
  constexpr operator bool() const noexcept { return false; }  // NOLINT(google-explicit-constructor)
};

template <bool kIsBuilt>
using flag_if_t = std::conditional_t<kIsBuilt, bool, never_t>;

}  // namespace tr::mem
