#include "common/time.hpp"

#include <fmt/chrono.h>
#include <tracer.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ctime>

#include "common/text.hpp"

namespace tr::tools {
namespace {

// A century: longer than any run, and short enough to add to any instant.
constexpr double kLongestNs = 100 * 365 * 86400e9;

struct unit_t {
  std::string_view name;
  double ns;
};
constexpr std::array<unit_t, 8> kUnits{{{"", 1e9},
                                        {"ns", 1},
                                        {"us", 1e3},
                                        {"ms", 1e6},
                                        {"s", 1e9},
                                        {"m", 60e9},
                                        {"min", 60e9},
                                        {"h", 3600e9}}};

}  // namespace

std::int64_t timeout_until(instant_t deadline) noexcept {
  if (deadline == kNever) return TRACER_FOREVER;
  return std::max(deadline - now(), duration_t::zero()).count();
}

std::optional<duration_t> parse_duration(std::string_view text) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || !std::isfinite(number) || number <= 0) return std::nullopt;
  for (const unit_t& unit : kUnits) {
    if (!same_word(trim({rest, text.end()}), unit.name)) continue;
    return duration_t(std::llround(std::clamp(number * unit.ns, 1.0, kLongestNs)));
  }
  return std::nullopt;
}

std::string format_time(wall_time_t time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:09}Z", fmt::gmtime(second.time_since_epoch().count()),
                     (time - second).count());
}

std::optional<wall_time_t> parse_time(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  constexpr std::size_t kDateLength = 10;
  if (text.size() > kDateLength && text[kDateLength] == ' ') text[kDateLength] = 'T';

  std::tm fields{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr) return std::nullopt;
  duration_t fraction{};
  if (*rest == '.') {
    duration_t place = std::chrono::seconds(1);
    for (++rest; *rest >= '0' && *rest <= '9'; ++rest) fraction += (place /= 10) * (*rest - '0');
  }
  std::tm zone{};
  rest = strptime(rest, "%z", &zone);
  // Years that nanoseconds since 1970 can hold.
  const int year = fields.tm_year + 1900;
  if (rest == nullptr || *rest != 0 || year < 1969 || year > 2200) return std::nullopt;
  const std::chrono::month month(fields.tm_mon + 1);
  if (!(std::chrono::year(year) / month / fields.tm_mday).ok()) return std::nullopt;
  return wall_time_t(std::chrono::seconds(timegm(&fields) - zone.tm_gmtoff)) + fraction;
}

}  // namespace tr::tools
