// What a node is to be, from flags or a file. Each part keeps `where` it was written, such as
// "node.toml:12" or "--listen", so that a fault found later still names its line.
#pragma once

#include <tracer.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tr::tools::node {

inline constexpr std::uint32_t kDefaultHubLimit = 65536;

struct link_t {
  std::string where;
  std::string url;
  std::string mount;
};

struct hub_t {
  std::string where;
  std::string path;
  std::uint32_t max_vertices = kDefaultHubLimit;
};

struct rule_t {
  std::string where;
  std::string path;
  std::string subject;
  std::uint32_t rights = 0;
  std::uint32_t flags = TRACER_ACL_INHERIT;
  std::uint64_t expires_ns = 0;
};

struct config_t {
  std::string name;
  std::string domain;
  std::optional<bool> gateway;
  std::vector<link_t> listeners;
  std::vector<link_t> links;
  std::optional<link_t> web;  // an empty URL is the default address
  std::vector<hub_t> hubs;
  std::vector<rule_t> rules;
  tracer_node_options_t limits = TRACER_NODE_OPTIONS_INIT;
};

/// Fills in what was left unsaid, and refuses parts that contradict each other.
void complete(config_t& config);

/// The TRACER_RIGHT_* bits that a word such as "read" stands for. Throws bad_data_t.
std::uint32_t rights_named(std::string_view word);

/// Ends the tool with a fault in its settings.
[[noreturn]] void refuse_at(std::string_view where, std::string_view fault);

}  // namespace tr::tools::node
