#pragma once

#include <string>
#include <string_view>

namespace tr::tools {

/// `path` without trailing slashes. Throws bad_data_t unless the library would take it.
std::string checked_path(std::string path);

/// Whether `path` is `ancestor` or lies below it.
bool covers(std::string_view ancestor, std::string_view path) noexcept;

}  // namespace tr::tools
