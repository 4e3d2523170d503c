#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/layout.hpp"

namespace tr::tools::pub {

/// What a line from `tracer-sub --json` says.
struct json_line_t {
  std::optional<std::string> path;
  std::optional<std::string> time;
  std::string payload;
};

/// The payload is "text" or "base64", or else "value" read by `layout`. Throws bad_data_t.
json_line_t parse_json_line(std::string_view line, const std::optional<layout_t>& layout);

}  // namespace tr::tools::pub
