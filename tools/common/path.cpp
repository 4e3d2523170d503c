#include "common/path.hpp"

#include <tracer.h>

#include "common/report.hpp"
#include "common/text.hpp"

namespace tr::tools {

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

}  // namespace tr::tools
