#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tr::tools {

using duration_t = std::chrono::nanoseconds;
using instant_t = std::chrono::steady_clock::time_point;
using wall_time_t = std::chrono::sys_time<duration_t>;

inline constexpr instant_t kNever = instant_t::max();

inline instant_t now() noexcept { return std::chrono::steady_clock::now(); }

/// The library's timeout for a wait that ends at `deadline`.
std::int64_t timeout_until(instant_t deadline) noexcept;

/// Reads a positive duration such as "250ms", "2s" or "1.5" (seconds).
std::optional<duration_t> parse_duration(std::string_view text);

/// RFC 3339 in UTC, with nanoseconds.
std::string format_time(wall_time_t time);

/// Reads RFC 3339 with any offset and precision.
std::optional<wall_time_t> parse_time(std::string text);

}  // namespace tr::tools
