#include "ls/plain_node.hpp"

#include "common/path.hpp"

namespace tr::tools::ls {
namespace {

void read_value(const node_t& node, vertex_t& vertex, bool has_children) {
  tracer_vertex_t* handle = nullptr;
  const tracer_value_t* value = nullptr;
  if (tracer_vertex_open(node.get(), node.mounted(vertex.path).c_str(), nullptr, &handle) ==
          TRACER_OK &&
      tracer_read(handle, TRACER_FOREVER, &value) == TRACER_OK) {
    tracer_tlv_t own = tracer_value_tlv(value);
    // A branch comes whole, with its own value first if it has one.
    if (tracer_span_t branch = own.body; has_children && own.type == TRACER_TLV_POINT) {
      if (tracer_tlv_next(&branch, &own) < 0 || own.type == TRACER_TLV_POINT) own = {};
    }
    vertex.type = own.type;
    vertex.size = own.body.len;
    vertex.value =
        std::string_view(static_cast<const char*>(own.body.data), own.body.len).substr(0, 128);
  }
  tracer_value_release(value);
  tracer_vertex_close(handle);
}

}  // namespace

tracer_status_t survey_plain_node(const node_t& node, const std::string& root,
                                  const std::string& owner, const std::string& path,
                                  survey_t& survey) {
  survey.has_counts = false;
  const std::string mounted = node.mounted(path);
  std::vector<std::string> names;
  const auto add_name = [](void* ctx, const char* name) {
    static_cast<std::vector<std::string>*>(ctx)->emplace_back(name);
  };
  const tracer_status_t status = tracer_list(node.get(), mounted.c_str(), add_name, &names);
  if (status == TRACER_NOT_FOUND && path != root) return TRACER_OK;
  if (status < 0 && status != TRACER_NO_SUCH_FIELD) return status;
  vertex_t& vertex = survey.vertices.emplace_back();
  vertex.path = path;
  vertex.owner = owner;
  read_value(node, vertex, !names.empty());
  for (const std::string& name : names) {
    // Its links are under /net, and may lead in a circle.
    const std::string child = joined(path, '/' + name);
    if (child != joined(root, "/net") && survey_plain_node(node, root, owner, child, survey) < 0) {
      survey.absentees.push_back({child, node.last_error()});
    }
  }
  return TRACER_OK;
}

}  // namespace tr::tools::ls
