#pragma once

#include <array>
#include <tracer/wire/status.hpp>

namespace tr::os {

/// One line for a person. Control bytes, which a peer may have put in a name, become '?'.
class message_t {
 public:
  [[gnu::format(printf, 2, 3)]] void format(const char* pattern, ...) noexcept;
  [[nodiscard]] const char* text() const noexcept { return text_.data(); }

 private:
  friend status_t fail(status_t status, const char* pattern, ...) noexcept;
  void vformat(const char* pattern, __builtin_va_list arguments) noexcept;

  std::array<char, 384> text_{};
};

/// Records this thread's last failure, and returns `status`.
[[gnu::cold, gnu::format(printf, 2, 3)]] status_t fail(status_t status, const char* pattern,
                                                       ...) noexcept;
[[gnu::cold]] status_t out_of_memory() noexcept;
const char* last_error() noexcept;

/// What an errno means.
const char* describe_errno(int error) noexcept;

}  // namespace tr::os
