#pragma once

#include <atomic>
#include <cstddef>
#include <tracer/mem/guard.hpp>
#include <type_traits>
#include <utility>

namespace tr::mem {

/// A reference count on a core with atomic read-modify-write.
template <class Word>
class native_count_t {
 public:
  explicit constexpr native_count_t(Word count = 1) noexcept : count_(count) {}

  /// Only while no other thread can see the object.
  void reset(Word count) noexcept { count_.store(count, std::memory_order_relaxed); }
  [[nodiscard]] Word load() const noexcept { return count_.load(std::memory_order_acquire); }
  void add(Word count = 1) noexcept { count_.fetch_add(count, std::memory_order_relaxed); }

  /// True if these were the last references.
  [[nodiscard]] bool drop(Word count = 1) noexcept {
    // A new reference needs an old one, so the holder of them all races with nobody.
    if (load() == count) return true;
    // acq_rel, so whoever frees the object sees every owner's writes.
    return count_.fetch_sub(count, std::memory_order_acq_rel) == count;
  }

 private:
  std::atomic<Word> count_;
};

/// The same on a core without, under the target's guard.
template <class Word, class Guard = guard_t>
class guarded_count_t {
 public:
  explicit constexpr guarded_count_t(Word count = 1) noexcept : count_(count) {}

  void reset(Word count) noexcept { count_ = count; }
  [[nodiscard]] Word load() const noexcept {
    const guard_scope_t lock(guard_);
    return count_;
  }
  void add(Word count = 1) noexcept {
    const guard_scope_t lock(guard_);
    count_ += count;
  }
  [[nodiscard]] bool drop(Word count = 1) noexcept {
    const guard_scope_t lock(guard_);
    count_ -= count;
    return count_ == 0;
  }

 private:
  [[no_unique_address]] mutable Guard guard_;
  Word count_;
};

template <class Word = std::size_t>
using ref_count_t = std::conditional_t<std::atomic<Word>::is_always_lock_free, native_count_t<Word>,
                                       guarded_count_t<Word>>;

/// An owning handle to anything with `retain()` and `release()`. A copy shares the object.
template <class T>
class ref_t {
 public:
  ref_t() = default;
  ref_t(const ref_t& other) noexcept : object_(other.object_) {
    if (object_) object_->retain();
  }
  ref_t(ref_t&& other) noexcept : object_(other.leak()) {}
  ref_t& operator=(ref_t other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~ref_t() {
    if (object_) object_->release();
  }

  /// Takes over a reference that the caller owns.
  static ref_t adopt(T* object) noexcept {
    ref_t ref;
    ref.object_ = object;
    return ref;
  }
  /// Takes a new reference.
  static ref_t retain(T* object) noexcept {
    if (object) object->retain();
    return adopt(object);
  }

  /// Gives the reference to the caller.
  [[nodiscard]] T* leak() noexcept { return std::exchange(object_, nullptr); }
  [[nodiscard]] T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace tr::mem
