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

/// "/a" and "b" for "/a/b". The parent of "/" is itself.
std::string_view parent_of(std::string_view path) noexcept;
std::string_view name_of(std::string_view path) noexcept;

/// The order of a listing: parents first, and "imu2" before "imu10".
bool precedes(std::string_view a, std::string_view b) noexcept;

}  // namespace tr::tools
