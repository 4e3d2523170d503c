#pragma once

#include "ls/survey.hpp"

namespace tr::tools::ls {

/// Adds the vertices at or below `path` of the plain v1 node at `root`. Such a node gives no
/// report, so each is listed and read.
tracer_status_t survey_plain_node(const node_t& node, const std::string& root,
                                  const std::string& owner, const std::string& path,
                                  survey_t& survey);

}  // namespace tr::tools::ls
