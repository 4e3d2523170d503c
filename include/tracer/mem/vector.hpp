#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <tracer/mem/draw.hpp>
#include <tracer/mem/placement.hpp>

namespace tr::mem {

/// A growing array that reports exhaustion by value, and is unchanged when it does.
template <class T>
class vector_t {
 public:
  explicit vector_t(block_source_t& source) noexcept : source_(&source) {}
  vector_t(vector_t&& other) noexcept
      : source_(other.source_),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  vector_t& operator=(vector_t&& other) noexcept {
    std::swap(source_, other.source_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~vector_t() { reset(); }

  [[nodiscard]] block_source_t& source() const noexcept { return *source_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() const noexcept { return data_ + size_; }
  [[nodiscard]] T& back() const noexcept { return data_[size_ - 1]; }
  T& operator[](std::size_t index) const noexcept { return data_[index]; }

  /// Makes room for `count` more elements.
  [[nodiscard]] bool reserve_more(std::size_t count) noexcept {
    return count <= capacity_ - size_ || grow(count);
  }

  [[nodiscard]] bool push_back(T item) noexcept {
    if (!reserve_more(1)) return false;
    new (data_ + size_++) T(std::move(item));
    return true;
  }

  /// Adds `count` default-initialised elements and returns the first, or null.
  [[nodiscard]] T* extend(std::size_t count) noexcept {
    if (!reserve_more(count)) return nullptr;
    T* first = end();
    std::uninitialized_default_construct_n(first, count);
    size_ += count;
    return first;
  }

  void truncate(std::size_t size) noexcept {
    std::destroy(data_ + size, end());
    size_ = size;
  }

  void erase_front(std::size_t count) noexcept {
    std::move(data_ + count, end(), data_);
    truncate(size_ - count);
  }

  /// Empties the vector and gives its block back.
  void reset() noexcept {
    truncate(0);
    if (data_) give_back(*source_, data_, capacity_ * kItemBytes);
    data_ = nullptr;
    capacity_ = 0;
  }

 private:
  static constexpr std::size_t kItemBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
  static constexpr std::size_t kMaxSize = kMaxBlockBytes / kItemBytes;
  static constexpr std::size_t kFirstCapacity =
      std::max<std::size_t>(1, (config_t::kIsSmall ? 16 : 64) / kItemBytes);

  [[gnu::noinline]] bool grow(std::size_t count) noexcept {
    if (count > kMaxSize - size_) return false;
    const std::size_t doubled = std::min(capacity_, kMaxSize / 2) * 2;
    const std::size_t capacity = std::max(size_ + count, std::max(doubled, kFirstCapacity));
    auto* data = static_cast<T*>(draw(*source_, capacity * kItemBytes));
    if (!data) return false;
    const std::size_t size = size_;
    std::uninitialized_move(begin(), end(), data);
    reset();
    data_ = data;
    size_ = size;
    capacity_ = capacity;
    return true;
  }

  block_source_t* source_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace tr::mem
