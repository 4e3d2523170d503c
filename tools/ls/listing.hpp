// A survey as text for people, or as JSON lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/layout.hpp"
#include "ls/problems.hpp"
#include "ls/survey.hpp"
#include "ls/table.hpp"

namespace tr::tools::ls {

struct view_t {
  std::string path = "/";
  bool links = false;  // in place of vertices and subscriptions
  bool tree = false;
  bool rates = false;
  std::optional<layout_t> layout;
  screen_t screen;
  std::size_t lines = SIZE_MAX;  // to fit in
};

std::string as_text(const survey_t& survey, const std::vector<problem_t>& problems,
                    const view_t& view);
std::string as_json(const survey_t& survey, const std::vector<problem_t>& problems,
                    const view_t& view);

/// The start of the vertex's value, without a character that was cut in two, if it is UTF-8.
std::optional<std::string_view> text_of(const vertex_t& vertex);

/// Members' links to each other are as many as their number squared, so idle ones are left out.
bool is_listed(const link_t& link, const view_t& view);

/// Whether the vertex at `at` is listed: it was written, or else is a leaf that nobody wrote.
bool is_listed(const std::vector<vertex_t>& vertices, std::size_t at);

}  // namespace tr::tools::ls
