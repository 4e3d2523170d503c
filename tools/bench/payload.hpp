// The values that every arm carries. Each starts with its sequence number and ends with that
// number's complement; between them lies one of three bodies, in turn, so that a stale block does
// not pass for a new one. The number's top bit marks the last value of a pass. Values too short for
// a number are counted, and the last of them is lengthened to carry one.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace tr::bench {

inline constexpr std::size_t min_size = 16;
inline constexpr std::size_t max_size = std::size_t{64} << 20;
inline constexpr std::uint64_t last_bit = std::uint64_t{1} << 63;

using bodies_t = std::array<std::vector<std::uint8_t>, 3>;

/// A VALUE of `size` bytes: a header of `crc_header_bytes`, the body, and the body's CRC-32C.
std::vector<std::uint8_t> frame_with_crc(std::size_t size);
inline constexpr std::size_t crc_header_bytes = 6;

/// Makes the values of one run.
class source_t {
 public:
  explicit source_t(std::size_t size);
  source_t(const source_t&) = delete;

  /// Of the next value.
  std::size_t size() const { return (head_ & last_bit) != 0 ? size_ : asked_size_; }
  std::uint64_t sent() const { return head_ & ~last_bit; }

  /// The next value, intact until the second call after this one.
  std::uint8_t* next() {
    std::uint8_t* value = ready_;
    ready_ = idle_;
    idle_ = in_use_;
    in_use_ = value;
    head_ = sent() + 1;
    // Stamped a turn early, or the library's wide loads would stall on these narrow stores.
    stamp(ready_, head_);
    return value;
  }

  /// Makes loaned memory the next value. Only its ends are written.
  void next_into(void* loan) {
    const std::uint64_t head = head_;
    head_ = sent() + 1;
    stamp(static_cast<std::uint8_t*>(loan), head);
  }

  /// For a library that only lends: the next value, as it would be loaned or else copied.
  void fill(void* loan, bool loaned) {
    if (loaned) {
      next_into(loan);
    } else {
      std::memcpy(loan, next(), size_);
    }
  }

  /// Marks the next value as the last of a pass.
  void mark_last() { stamp(ready_, head_ |= last_bit); }

 private:
  void stamp(std::uint8_t* value, std::uint64_t head) const {
    const std::uint64_t tail = ~head;
    std::memcpy(value + size_ - sizeof tail, &tail, sizeof tail);
    std::memcpy(value, &head, sizeof head);
  }

  std::size_t asked_size_;
  std::size_t size_;
  std::uint64_t head_ = 0;
  bodies_t bodies_;
  std::uint8_t* ready_ = bodies_[0].data();
  std::uint8_t* idle_ = bodies_[1].data();
  std::uint8_t* in_use_ = bodies_[2].data();
};

/// Checks the count, order and content of what one subscriber receives.
class checker_t {
 public:
  /// Every value's length and ends are checked, and the body of one in `body_stride` (0: none).
  checker_t(std::size_t size, std::uint64_t body_stride);

  /// False for a fault, and for the last value of a pass.
  bool check(const void* data, std::size_t len) {
    const auto* value = static_cast<const std::uint8_t*>(data);
    if (len == size_ && word(value) == next_ && word(value + len - sizeof next_) == ~next_ &&
        next_ < next_body_) [[likely]] {
      advance();
      return true;
    }
    return check_fully(value, len);
  }

  /// For a reader of stored values, which sees only the newest of the `sent` so far.
  void expect_newest(std::uint64_t sent) { next_ = sent - 1; }

  /// Records a fault unless exactly `sent` values have come.
  void check_count(std::uint64_t sent);

  /// Any thread.
  std::uint64_t received() const { return std::atomic_ref(next_).load(std::memory_order_relaxed); }

  /// The first fault, or nothing.
  const std::string& fault() const { return fault_; }

 private:
  static std::uint64_t word(const std::uint8_t* at) {
    std::uint64_t word;
    std::memcpy(&word, at, sizeof word);
    return word;
  }
  void advance() { std::atomic_ref(next_).store(next_ + 1, std::memory_order_relaxed); }
  bool check_fully(const std::uint8_t* value, std::size_t len);
  bool refuse(std::string fault);

  std::size_t asked_size_;
  std::size_t size_;
  mutable std::uint64_t next_ = 0;
  std::uint64_t next_body_;
  std::uint64_t body_stride_;
  bodies_t bodies_;
  std::string fault_;
};

}  // namespace tr::bench
