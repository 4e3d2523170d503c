#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/bad_data.hpp"

namespace tr::tools {

enum class exit_t : std::uint8_t { done = 0, failure = 1, usage = 2, lost = 3, timed_out = 124 };

/// Ends a tool with `code`, and with its message, if any, as one line on stderr.
class failure_t : public std::runtime_error {
 public:
  failure_t(exit_t code, const std::string& message) : runtime_error(message), code_(code) {}
  [[nodiscard]] exit_t code() const noexcept { return code_; }

 private:
  exit_t code_;
};

/// Fails with `what` and the cause in errno.
[[noreturn]] void fail_with_errno(std::string_view what);

/// Writes the tool's name and `message` on stderr, as one line with control bytes escaped.
void say(std::string_view message);

/// Runs a tool's `body`, and turns what it returns or throws into an exit status.
int run_tool(const char* name, exit_t (*body)(int, char**), int argc, char** argv) noexcept;

}  // namespace tr::tools
