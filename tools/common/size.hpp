#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tr::tools {

/// Reads a size above zero, such as "4096", "64 MiB" or "1.5GB". Throws bad_data_t.
std::uint64_t parse_size(std::string_view text);

/// Such as "12 B" or "1.5 MiB".
std::string format_size(std::uint64_t bytes);

}  // namespace tr::tools
