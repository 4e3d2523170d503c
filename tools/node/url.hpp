#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tr::tools::node {

/// A URL taken apart at its ?name=value&name=value. Every fault is a bad_data_t.
struct url_t {
  explicit url_t(std::string_view text);
  [[nodiscard]] std::string text() const;

  std::string address;
  std::vector<std::pair<std::string, std::string>> options;  // decoded, with names in lower case
};

/// `text` with each of the `special` characters as %XX.
std::string escaped(std::string_view text, std::string_view special);

/// `text` with each %XX decoded, or given `special`, only those that stand for one of these.
std::string unescaped(std::string_view text, std::string_view special = {});

/// `file` as seen from `folder`, which is "" or ends in a slash. Throws unless it can be read.
std::string readable_file(std::string_view folder, const std::string& file);

}  // namespace tr::tools::node
