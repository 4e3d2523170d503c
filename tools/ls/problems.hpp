#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ls/survey.hpp"

namespace tr::tools::ls {

/// A reason why something may not be arriving.
struct problem_t {
  const char* cause;  // one word, for scripts
  std::string message;
};

/// Gives every vertex, of which the survey may hold only a subtree. It is called only if need be.
using whole_tree_t = std::function<const std::vector<vertex_t>&()>;

std::vector<problem_t> find_problems(const survey_t& survey, const whole_tree_t& whole_tree);

/// "; did you mean /x?", naming the written vertex or its ancestor that is most like `path`, or "".
std::string suggestion_for(std::string_view path, const std::vector<vertex_t>& vertices);

}  // namespace tr::tools::ls
