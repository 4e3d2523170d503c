// Results as a table for a terminal, as Markdown or as JSON.
#pragma once

#include <string>
#include <vector>

#include "results.hpp"

namespace tr::bench {

enum class table_style_t { text, markdown };

std::string format_table(const std::vector<row_result_t>& results, const settings_t& settings,
                         table_style_t style);

std::string format_json(const std::vector<row_result_t>& results, const settings_t& settings);

}  // namespace tr::bench
