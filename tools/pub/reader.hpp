#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/framing.hpp"

namespace tr::tools::pub {

/// Cuts a file, or stdin, into records as its bytes come.
class reader_t {
 public:
  reader_t(const std::optional<std::string>& file, framing_t framing);

  /// Waits for more bytes, or for their end. False after the end, or when the tool is to stop.
  bool fill();

  /// The next whole record among the bytes read, valid until `fill`. Throws bad_data_t.
  std::optional<std::string_view> next();

  [[nodiscard]] bool ended() const noexcept { return ended_; }

  /// How many records `next` has given or refused.
  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

  /// The last of those, for a message: "line 3".
  [[nodiscard]] std::string position() const;

 private:
  std::optional<std::string_view> next_ending_in(char terminator);
  std::optional<std::string_view> next_after_length();
  std::optional<std::string_view> incomplete(std::size_t least_size);
  std::string_view take(std::size_t skip, std::size_t size, std::size_t trailer) noexcept;
  void make_room();

  struct free_t {
    void operator()(char* bytes) const noexcept { std::free(bytes); }
  };

  std::string name_;
  int fd_;
  framing_t framing_;
  std::unique_ptr<char, free_t> buffer_;  // realloc grows a large one without copying it
  std::size_t capacity_ = 0;
  std::string_view unread_;
  std::size_t searched_ = 0;  // this much of `unread_` has no terminator
  std::uint64_t count_ = 0;
  bool ended_ = false;
};

}  // namespace tr::tools::pub
