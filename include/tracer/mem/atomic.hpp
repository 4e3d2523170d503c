#pragma once

#include <atomic>
#include <tracer/config.hpp>
#include <type_traits>

namespace tr::mem {

/// An atomic that is shared only with interrupts, which see the core's own order. Its loads and
/// stores therefore bind the compiler alone, and take no barrier instruction.
template <class T>
class one_core_atomic_t : public std::atomic<T> {
 public:
  using std::atomic<T>::atomic;

  [[nodiscard, gnu::always_inline]] T load(
      std::memory_order order = std::memory_order_seq_cst) const noexcept {
    std::atomic_signal_fence(order);
    const T value = std::atomic<T>::load(std::memory_order_relaxed);
    std::atomic_signal_fence(order);
    return value;
  }
  [[gnu::always_inline]] void store(T value,
                                    std::memory_order order = std::memory_order_seq_cst) noexcept {
    std::atomic_signal_fence(order);
    std::atomic<T>::store(value, std::memory_order_relaxed);
    std::atomic_signal_fence(order);
  }
  // NOLINTNEXTLINE(google-explicit-constructor): as std::atomic's
  [[gnu::always_inline]] operator T() const noexcept { return load(); }
};

template <class T>
using atomic_t = std::conditional_t<config_t::kIsSmall, one_core_atomic_t<T>, std::atomic<T>>;

}  // namespace tr::mem
