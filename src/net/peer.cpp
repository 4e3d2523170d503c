#include <tracer/net/router.hpp>

namespace tr::net {

std::string_view name_of(rights_t rights) noexcept {
  constexpr auto kNames = std::to_array<std::string_view>({"none", "read", "write", "admin"});
  return kNames[static_cast<std::size_t>(rights)];
}

peer_t::peer_t(router_t& router, graph::origin_ref_t mount, kind_t kind,
               const peer_traits_t& traits) noexcept
    : router(router),
      source(router.source()),
      mount(std::move(mount)),
      kind(kind),
      rights(traits.rights),
      max_frame(is_member() ? kMaxMemberFrame
                            : std::min(router.limits().max_frame, traits.max_frame)),
      lossy(traits.lossy || traits.group),
      group(traits.group),
      has_credentials(!traits.subject.empty()),
      outbox(*this, router.backlogs(), router.limits().backlog),
      replies(*this),
      labels(source),
      fault(source),
      subject_(source),
      address_(source) {
  if constexpr (!kIsNamed) return;
  address_->raw(as_bytes(traits.address));
  if (has_credentials) {
    subject_->raw(as_bytes(traits.subject));
  } else if (kind == kind_t::accepted) {
    subject_->raw(wire::last_segment(this->mount->key()));
  } else {
    subject_->raw(as_bytes(this->mount->text() + 1));
  }
}

bool peer_t::is_reachable_by(const peer_t& asker) const noexcept {
  const bool in_domain =
      is_member() || (kind == kind_t::bus && as_text(mount->key()) == kDomainKey);
  return !in_domain || asker.is_member() || router.is_gateway_for(asker);
}

link_state_t peer_t::link_state() const noexcept {
  if (state == state_t::gone) return link_state_t::dormant;
  if (kind == kind_t::bus) return link_state_t::listening;
  if (state == state_t::up) return link_state_t::up;
  return connection == 0 ? link_state_t::dialling : link_state_t::reconnecting;
}

void peer_t::pump() noexcept {
  while (link && !link->is_congested()) {
    flow_t* flow = ready.pop_front();
    if (!flow) return;
    if (flow->pump()) ready.push_back(*flow);
  }
}

}  // namespace tr::net
