#include <tracer/graph/acl.hpp>

#include "extension.hpp"
#include "order.hpp"

namespace tr::graph {
namespace {

using wire::type_t;

enum key_index_t : std::uint8_t { kType, kFlags, kSubject, kMask, kExpires };
constexpr std::array<std::string_view, 5> kKeys{"type", "flags", "subject", "access_mask",
                                                "expires_ns"};
constexpr std::array<std::size_t, 5> kWidths{1, 1, SIZE_MAX, 4, 8};

bool is_list(const wire::tlv_t& tlv) noexcept { return tlv.is(type_t::acl) && tlv.is_structured(); }

std::optional<acl_entry_t> parse_entry(const wire::tlv_t& tlv) noexcept {
  if (!is_list(tlv)) return std::nullopt;
  std::array<bytes_t, kKeys.size()> given;
  wire::reader_t pairs(tlv);
  while (const wire::tlv_t name = pairs.next()) {
    const wire::tlv_t value = pairs.next();
    const std::size_t key = std::ranges::find(kKeys, as_text(name.body())) - kKeys.begin();
    if (!name.is(type_t::name) || key == kKeys.size() || !given[key].empty() ||
        value.body().empty() || value.body().size() > kWidths[key] || value.is_structured() ||
        (key != kSubject && !value.is(type_t::value))) {
      return std::nullopt;
    }
    given[key] = value.body();
  }
  const std::uint64_t type = wire::load_any(given[kType]);
  const std::uint64_t flags = wire::load_any(given[kFlags]);
  if (failed(pairs.status()) || given[kType].empty() || given[kSubject].empty() ||
      given[kMask].empty() || type > 1 || flags > 1) {
    return std::nullopt;
  }
  return acl_entry_t{.subject = given[kSubject],
                     .expires_ns = wire::load_any(given[kExpires]),
                     .rights = static_cast<std::uint32_t>(wire::load_any(given[kMask])),
                     .denies = type == 1,
                     .inherited = flags == 1};
}

const acl_t* acl_of(const vertex_t& vertex) noexcept {
  const extension_t* extension = vertex.extension();
  return extension ? extension->acl.load() : nullptr;
}

bool has_expired(const acl_t& acl, const acl_entry_t& entry) noexcept {
  if (entry.expires_ns == 0) return false;
  std::uint64_t now = entry.denies ? 0 : UINT64_MAX;
  acl.unix_time(now);
  return now >= entry.expires_ns;
}

bool names(const acl_entry_t& entry, bytes_t subject) noexcept {
  if (as_text(entry.subject) == acl_entry_t::kDomain) {
    return starts_with(subject, as_bytes(acl_entry_t::kMemberPrefix));
  }
  return same_bytes(entry.subject, subject) || as_text(entry.subject) == acl_entry_t::kEveryone;
}

// At `nearest` itself, or else at a vertex yet to come below it.
bool decide(bytes_t subject, const vertex_t& nearest, bool itself, right_t right) noexcept {
  if (subject.empty()) return true;
  if (as_text(subject) == acl_entry_t::kEveryone) return false;
  bool governed = false;
  for (const vertex_t* at = &nearest; at; at = at->parent, itself = false) {
    const acl_t* acl = acl_of(*at);
    if (!acl) continue;
    for (const acl_entry_t& entry : acl->entries) {
      if (!itself && !entry.inherited) continue;
      governed = true;
      if ((entry.rights & static_cast<std::uint32_t>(right)) != 0 && names(entry, subject) &&
          !has_expired(*acl, entry)) {
        return !entry.denies;
      }
    }
  }
  return !governed;
}

void check_edges(const vertex_t& vertex) noexcept {
  for_each_edge(vertex, [](edge_t& edge) {
    if (!edge.subject().empty()) edge.state.fetch_or(edge_t::kChecked);
  });
}

}  // namespace

void acl_entry_t::write(wire::writer_t& out) const noexcept {
  out.nest(type_t::acl, [&] {
    out.pair(kKeys[kType], static_cast<std::uint8_t>(denies));
    out.pair(kKeys[kFlags], static_cast<std::uint8_t>(inherited));
    out.name(kKeys[kSubject]);
    out.opaque(type_t::value, subject);
    out.pair(kKeys[kMask], rights);
    if (expires_ns != 0) out.pair(kKeys[kExpires], expires_ns);
  });
}

bool write_acl(const vertex_t& vertex, wire::writer_t& out) noexcept {
  const acl_t* acl = acl_of(vertex);
  if (!acl) return false;
  out.nest(type_t::acl, [&] {
    for (const acl_entry_t& entry : acl->entries) entry.write(out);
  });
  return true;
}

bool allows(bytes_t subject, const vertex_t& vertex, right_t right) noexcept {
  if constexpr (!config_t::kHasVertexExtras) return true;
  return decide(subject, vertex, true, right);
}

bool graph_t::allows(bytes_t subject, bytes_t key, right_t right) noexcept {
  if constexpr (!config_t::kHasVertexExtras) return true;
  if (!has_acls_.load()) return as_text(subject) != acl_entry_t::kEveryone;
  const mem::guard_scope_t lock(guard_);
  const vertex_t* nearest = deepest(key);
  return decide(subject, *nearest, key.empty(), right);
}

bool graph_t::allows_creating(bytes_t subject, bytes_t key) noexcept {
  const mem::guard_scope_t lock(guard_);
  const vertex_t* above = deepest(key);
  while (!above->is_visible()) above = above->parent;
  // A vertex that is only an ancestor does not shield its children from the entries above it.
  while (above->parent && above->standing != vertex_t::standing_t::registered && !acl_of(*above)) {
    if (!decide(subject, *above, true, right_t::create)) return false;
    above = above->parent;
  }
  return decide(subject, *above, true, right_t::create);
}

status_t graph_t::set_acl(vertex_t& vertex, const wire::tlv_t& list) noexcept {
  if (!is_list(list)) return status_t::type_mismatch;
  acl_t acl{value_ref_t::adopt(value_t::copy(source_, list.header.stripped(), list.body())),
            mem::vector_t<acl_entry_t>(source_), hooks_.unix_time};
  if (!acl.bytes) return status_t::backpressure;
  wire::reader_t entries(acl.bytes->payload());
  while (const wire::tlv_t tlv = entries.next()) {
    const std::optional<acl_entry_t> entry = parse_entry(tlv);
    if (!entry) return status_t::type_mismatch;
    if (!acl.entries.push_back(*entry)) return status_t::backpressure;
  }
  if (failed(entries.status())) return status_t::type_mismatch;

  return change(vertex, [&](extension_t& extension) {
    auto* part = mem::create<shared_part_t<acl_t>>(source_, source_, std::move(acl));
    if (!part) return status_t::backpressure;
    if (!has_acls_.exchange(true)) for_each_vertex(root_, check_edges);
    shared_part_t<acl_t>::replace(extension.acl, part);
    return status_t::ok;
  });
}

}  // namespace tr::graph
