// What a node is to be, from flags or a file. Each part keeps `where` it was written, such as
// "node.toml, line 12" or "--listen", so that a fault found later still names its line.
#pragma once

#include <tracer.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/mqtt/settings.hpp"

namespace tr::tools::node {

struct link_t {
  std::string where;
  std::string url;
  std::string mount;
};

struct hub_t {
  std::string where;
  std::string path;
};

/// One entry of the ACL at `path`.
struct rule_t {
  std::string where;
  std::string path;
  std::string subject;
  std::uint32_t rights = 0;
  std::uint32_t flags = TRACER_ACL_INHERIT;
  std::uint64_t expires_ns = 0;
};

struct config_t {
  config_t() { limits.max_vertices = std::size_t{1} << 20; }

  std::string name;
  std::string domain;
  std::optional<bool> gateway;
  std::vector<link_t> listeners;
  std::vector<link_t> links;
  std::optional<link_t> web;  // an empty URL is the default address
  std::vector<hub_t> hubs;
  std::vector<rule_t> rules;
  std::optional<mqtt::settings_t> mqtt;
  tracer_node_options_t limits = TRACER_NODE_OPTIONS_INIT;
};

/// Adds what a TOML file says to `config`.
void read_config_file(const std::string& file, config_t& config);
/// The same for the `text` of one that has been read.
void read_config(std::string_view text, const std::string& file, config_t& config);

/// Fills in what was left unsaid, and refuses parts that contradict each other.
void complete(config_t& config);

/// The listeners, the links and the domain.
std::vector<link_t> mounts_of(const config_t& config);

/// A line for each part of a completed config.
std::string describe(const config_t& config);

// Each of these throws bad_data_t.
std::string checked_name(const std::string& name);
std::string checked_url(std::string_view url);
std::string checked_subject(std::string_view subject);
/// The TRACER_RIGHT_* bits that a word such as "read" stands for.
std::uint32_t rights_named(std::string_view word);

/// Ends the tool with a fault in its settings.
[[noreturn]] void refuse_at(std::string_view where, std::string_view fault);

}  // namespace tr::tools::node
