#include "common/path.hpp"

#include <tracer.h>

#include <algorithm>

#include "common/report.hpp"
#include "common/text.hpp"

namespace tr::tools {
namespace {

bool is_digit(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

}  // namespace

std::string checked_path(std::string path) {
  if (path.contains('\0')) throw bad_data_t(fmt::format("the path {} has a NUL", excerpt(path)));

  // A node with no links judges the path as it was typed, before anything is dialled.
  tracer_node_t* node = nullptr;
  tracer_vertex_t* vertex = nullptr;
  tracer_status_t status = tracer_node_open(nullptr, &node);
  if (status == TRACER_OK) status = tracer_vertex_open(node, path.c_str(), nullptr, &vertex);
  const std::string cause = status < 0 ? tracer_last_error() : "";
  tracer_vertex_close(vertex);
  tracer_node_close(node);
  if (status == TRACER_INVALID_PATH) throw bad_data_t(cause);
  if (status < 0) throw failure_t(exit_t::failure, cause);

  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string_view below(std::string_view ancestor, std::string_view path) noexcept {
  return path.substr(ancestor == "/" && path != "/" ? 0 : ancestor.size());
}

std::string joined(std::string_view base, std::string_view rest) {
  if (rest.size() <= 1) return std::string(base);
  return std::string(base == "/" ? "" : base).append(rest);
}

bool covers(std::string_view ancestor, std::string_view path) noexcept {
  return path.starts_with(ancestor) &&
         (ancestor == "/" || path.size() == ancestor.size() || path[ancestor.size()] == '/');
}

std::string_view parent_of(std::string_view path) noexcept {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string_view name_of(std::string_view path) noexcept {
  return path.substr(path.rfind('/') + 1);
}

bool precedes(std::string_view a, std::string_view b) noexcept {
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const auto digits_in = [at](std::string_view text) {
    std::size_t end = at;
    while (is_digit(text, end)) ++end;
    return end - at;
  };
  const bool in_number = (at > 0 && is_digit(a, at - 1)) || (is_digit(a, at) && is_digit(b, at));
  if (in_number && digits_in(a) != digits_in(b)) return digits_in(a) < digits_in(b);
  const auto rank = [at](std::string_view text) {
    return at == text.size() ? -2 : text[at] == '/' ? -1 : static_cast<unsigned char>(text[at]);
  };
  return rank(a) < rank(b);
}

}  // namespace tr::tools
