#pragma once

#include "conformance/data.hpp"
#include "conformance/node.hpp"

// What a transcript has a node's own application set up.
namespace tr::test {

/// Its first value, its application fields and its ACL.
void set_up_vertex(node_t& node, const json_t& vertex);
void set_identity(node_t& node, const std::string& digits);

}  // namespace tr::test
