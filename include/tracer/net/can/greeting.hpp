#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <tracer/mem/bytes.hpp>

namespace tr::net::can {

/// The name in a hello that is addressed to one Tracer node. Each end of a conversation draws a
/// number for it, so that the other can tell when it has restarted.
struct greeting_t {
  static constexpr std::uint32_t kLastNumber = 0xFFFFFF;
  /// "~" and six hexadecimal digits of each number.
  using text_t = std::array<std::byte, 13>;

  [[nodiscard]] static std::optional<greeting_t> parse(const text_t& text) noexcept;
  [[nodiscard]] text_t text() const noexcept;

  std::uint32_t mine = 0;   ///< the sender's number; 0 is a goodbye
  std::uint32_t yours = 0;  ///< the receiver's, as the sender knows it; 0 asks for it
};

/// One end of a conversation.
class acquaintance_t {
 public:
  enum class verdict_t : std::uint8_t {
    nothing,
    answer,     ///< send `greeting()`
    restarted,  ///< end this conversation, and give the greeting to a new one
    left,
  };

  explicit acquaintance_t(std::uint64_t random) noexcept
      : numbers_{static_cast<std::uint32_t>(random & greeting_t::kLastNumber) | 1U} {}

  [[nodiscard]] verdict_t hear(greeting_t heard) noexcept;
  /// False for a plain v1 node, and for a Tracer node until it has greeted this conversation.
  [[nodiscard]] bool is_made() const noexcept { return numbers_.yours != 0; }
  [[nodiscard]] greeting_t greeting() const noexcept { return numbers_; }
  [[nodiscard]] greeting_t goodbye() const noexcept { return {0, numbers_.yours}; }

 private:
  greeting_t numbers_;
};

}  // namespace tr::net::can
