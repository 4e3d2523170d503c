#include <tracer/graph/acl.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

tracer_status_t tracer_set_acl(tracer_vertex_t* vertex, const tracer_acl_entry_t* given,
                               size_t count) {
  if (!vertex || (!given && count != 0)) return null_argument(__func__);
  const std::span entries(given, count);
  for (const tracer_acl_entry_t& entry : entries) {
    if (!entry.subject || entry.subject[0] == 0 ||
        (entry.flags & ~(TRACER_ACL_DENY | TRACER_ACL_INHERIT)) != 0) {
      return to_c(fail(status_t::invalid_argument,
                       "ACL entry %td has no subject, or an unknown flag", &entry - given));
    }
  }
  return with_local(*vertex, __func__, [&](graph::vertex_t& local) {
    wire::writer_t list(vertex->node->source());
    list.nest(wire::type_t::acl, [&] {
      for (const tracer_acl_entry_t& entry : entries) {
        graph::acl_entry_t{.subject = as_bytes(entry.subject),
                           .expires_ns = entry.expires_ns,
                           .rights = entry.rights,
                           .denies = (entry.flags & TRACER_ACL_DENY) != 0,
                           .inherited = (entry.flags & TRACER_ACL_INHERIT) != 0}
            .write(list);
      }
    });
    if (!list.ok()) return out_of_memory();
    return explain(*vertex,
                   vertex->node->graph().set_acl(local, wire::reader_t(list.bytes()).next()));
  });
}

tracer_status_t tracer_get_acl(tracer_vertex_t* vertex, const tracer_value_t** out) {
  if (out) *out = nullptr;
  if (!vertex || !out) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](const graph::vertex_t& local) {
    const graph::section_t section;
    wire::writer_t list(vertex->node->source());
    if (!graph::write_acl(local, list)) {
      return fail(status_t::not_found, "%s has no ACL of its own", vertex->path_text());
    }
    return list.ok() ? give(make_value(*vertex->node, list.bytes()), out) : out_of_memory();
  });
}

tracer_status_t tracer_set_identity(tracer_node_t* handle, const void* key, size_t len) {
  constexpr std::size_t kKeyBytes = 32;
  if (!handle || !key) return null_argument(__func__);
  return with_node(handle, [&](node_t& node) {
    if (len != kKeyBytes) {
      return fail(status_t::invalid_argument, "an Ed25519 public key is 32 bytes, not %zu", len);
    }
    const status_t status = node.graph().set_identity(bytes_at(key, len).first<kKeyBytes>());
    return failed(status) ? out_of_memory() : status;
  });
}
