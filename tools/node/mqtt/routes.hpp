// How paths and topics name each other. A route covers everything below its path or topic, and a
// character that the other side forbids crosses as %XX. Setters throw bad_data_t.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tr::tools::node::mqtt {

struct out_route_t {
  explicit out_route_t(std::string written_at) : where(std::move(written_at)) {}

  /// Also names the topic after the path.
  void set_path(std::string text);
  void set_topic(std::string_view text);
  [[nodiscard]] std::string topic_for(std::string_view written_path) const;

  std::string where;
  std::string path;
  std::string topic;
  bool retain = true;
};

struct in_route_t {
  explicit in_route_t(std::string written_at) : where(std::move(written_at)) {}

  /// Also names the path after the topic's levels before its first wildcard.
  void set_topic(std::string_view text);
  /// Nothing unless the route covers the topic. The path may be one that the library refuses.
  [[nodiscard]] std::optional<std::string> path_for(const char* received_topic) const;

  std::string where;
  std::string filter;  // ends in #
  std::string prefix;  // the levels that `path` replaces
  std::string path;
};

/// Whether some topic lies at or below both of these topics or filters.
bool overlap(std::string_view a, std::string_view b) noexcept;

}  // namespace tr::tools::node::mqtt
