// What is in a system at one moment. Paths are as the user would give them to another tool.
#pragma once

#include <tracer.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/node.hpp"

namespace tr::tools::ls {

struct vertex_t {
  std::string path;
  std::string owner;
  std::uint64_t published = 0;
  std::uint64_t subscribers = 0;
  std::uint8_t type = 0;  // 0 with no value
  std::uint64_t size = 0;
  std::string value;  // its start
  std::optional<double> rate;

  /// Whether it is more than a step on the way to others.
  [[nodiscard]] bool was_written() const noexcept { return type != 0 || published != 0; }
};

struct link_t {
  enum class kind_t : std::uint8_t { dialled, listener, client, domain, member };

  kind_t kind = kind_t::dialled;
  std::string owner;
  std::string mount;  // as its owner knows it
  std::string path;
  std::string transport;
  std::string address;
  std::string subject;
  std::string rights;
  std::string fault;
  tracer_record_t counts{};  // without its texts

  [[nodiscard]] bool is_down() const noexcept { return counts.state < TRACER_LINK_UP; }
  [[nodiscard]] const char* state_name() const noexcept;
};

/// One subscriber's interest in one path, with what every node that serves it has counted.
struct subscription_t {
  std::string path;
  std::string subscriber;
  bool is_silent = false;     // its subscriber did not answer
  bool is_elsewhere = false;  // under one of its subscriber's mounts
  tracer_status_t status = TRACER_OK;
  std::uint64_t delivered = 0;
  std::uint64_t lost = 0;
  std::uint64_t backlog = 0;
  std::uint64_t backlog_bytes = 0;

  [[nodiscard]] const char* state_name() const noexcept;
};

/// A member or a mounted node that gave no report.
struct absentee_t {
  std::string name;
  std::string cause;  // empty if it did not answer
};

struct survey_t {
  std::vector<vertex_t> vertices;  // in tree order, and then by owner
  std::vector<link_t> links;       // all of them, whatever the path
  std::vector<subscription_t> subscriptions;
  std::vector<absentee_t> absentees;
  instant_t counted_at;    // the vertices
  bool has_counts = true;  // a plain v1 node keeps none
  bool has_all_values = true;
};

struct scope_t {
  std::string path = "/";
  bool with_values = true;
  bool into_mounts = false;
};

/// Fails the tool if the node that holds the path cannot be asked.
survey_t take_survey(const node_t& node, const std::string& place_name, const scope_t& scope);

}  // namespace tr::tools::ls
