#pragma once

#include <string>
#include <tracer/mem/bytes.hpp>
#include <vector>

#include "support/counting_source.hpp"
#include "support/v1.hpp"

// A fuzz target is `run` and `seeds`, linked with target.cpp.
namespace tr::fuzz {

namespace v1 = test::v1;

/// One input, read from the front. Past its end it gives zeros.
class input_t {
 public:
  explicit input_t(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view rest() { return take(rest_.size()); }
  /// Up to 255 bytes, after their count.
  std::string_view chunk() { return take(byte()); }

  template <std::integral T>
  T number() {
    T number{};
    if (const std::string_view bytes = take(sizeof number); !bytes.empty()) {
      std::memcpy(&number, bytes.data(), bytes.size());
    }
    return number;
  }
  std::uint8_t byte() { return number<std::uint8_t>(); }
  /// One of an enumeration that ends in `count`.
  template <class Enum>
  Enum choice() {
    return static_cast<Enum>(byte() % static_cast<unsigned>(Enum::count));
  }

 private:
  std::string_view rest_;
};

/// Checks the target's properties on one input.
void run(input_t input);
/// Valid inputs to start from.
std::vector<std::string> seeds();

/// The pieces of a seed: text as it is, and anything else as one byte.
template <class... Pieces>
std::string script(const Pieces&... pieces) {
  std::string bytes;
  const auto add = [&](const auto& piece) {
    if constexpr (requires { std::string_view(piece); }) {
      bytes += piece;
    } else {
      bytes += static_cast<char>(piece);
    }
  };
  (add(pieces), ...);
  return bytes;
}
inline std::string chunk(std::string_view bytes) { return script(bytes.size(), bytes); }
inline std::string u16(std::uint16_t number) { return v1::little_endian(number); }
inline std::string u32(std::uint32_t number) { return v1::little_endian(number); }

/// Bytes that differ with `salt` and with their place, so that a mix of two is neither.
std::string pattern(std::size_t size, std::uint32_t salt);

/// Sizes from 1 up to a bound, all decided by one byte of the input.
class cuts_t {
 public:
  explicit cuts_t(std::uint8_t seed) : state_(seed), most_(std::size_t{1} << (seed % 11)) {}
  std::size_t operator()() {
    state_ = (state_ * 1664525) + 1013904223;
    return 1 + ((state_ >> 16) % most_);
  }

 private:
  std::uint32_t state_;
  std::size_t most_;
};

/// A counted heap with a ceiling. Like the one inside it, it fails the run if a block is left out.
class bounded_source_t final : public mem::block_source_t {
 public:
  explicit bounded_source_t(std::size_t ceiling = std::size_t{64} << 20) : ceiling_(ceiling) {}

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override;
  void release(void* block, std::size_t size) noexcept override { heap.release(block, size); }

  /// Whether any request was refused, at the ceiling or by `heap`.
  [[nodiscard]] bool has_refused() const { return has_refused_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }

  test::counting_source_t heap;

 private:
  std::size_t ceiling_;
  std::size_t peak_ = 0;
  bool has_refused_ = false;
};

[[noreturn]] void broken(const char* property, const char* file, int line);

}  // namespace tr::fuzz

#define CHECK(...) ((__VA_ARGS__) ? void() : ::tr::fuzz::broken(#__VA_ARGS__, __FILE__, __LINE__))
