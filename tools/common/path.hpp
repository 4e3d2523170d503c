#pragma once

#include <string>
#include <string_view>

namespace tr::tools {

/// `path` without trailing slashes. Throws bad_data_t unless the library would take it.
std::string checked_path(std::string path);

/// What `path` adds to an `ancestor` that covers it: "" or such as "/a/b".
std::string_view below(std::string_view ancestor, std::string_view path) noexcept;

/// `base` followed by `rest`, which is "", "/" or such as "/a/b".
std::string joined(std::string_view base, std::string_view rest);

/// Whether `path` is `ancestor` or lies below it.
bool covers(std::string_view ancestor, std::string_view path) noexcept;

}  // namespace tr::tools
