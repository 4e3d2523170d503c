#include "os/error.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace tr::os {
namespace {

constinit thread_local message_t last_failure;

}  // namespace

void message_t::vformat(const char* pattern, va_list arguments) noexcept {
  // Through a copy, since an argument may be the present text.
  decltype(text_) line{};
  (void)std::vsnprintf(line.data(), line.size(), pattern, arguments);
  const auto is_control = [](unsigned char c) { return (c != 0 && c < ' ') || c == 0x7F; };
  std::ranges::replace_copy_if(line, text_.begin(), is_control, '?');
}

void message_t::format(const char* pattern, ...) noexcept {
  va_list arguments;
  va_start(arguments, pattern);
  vformat(pattern, arguments);
  va_end(arguments);
}

status_t fail(status_t status, const char* pattern, ...) noexcept {
  va_list arguments;
  va_start(arguments, pattern);
  last_failure.vformat(pattern, arguments);
  va_end(arguments);
  return status;
}

status_t out_of_memory() noexcept { return fail(status_t::backpressure, "out of memory"); }

const char* last_error() noexcept { return last_failure.text(); }

const char* describe_errno(int error) noexcept { return std::strerror(error); }

}  // namespace tr::os
