#include <tracer/net/router.hpp>

namespace tr::net {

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
      outbox(*this, router.backlogs(), router.limits().backlog),
      replies(*this),
      labels(source),
      subject_(source) {
  if (!traits.subject.empty()) {
    subject_.raw(as_bytes(traits.subject));
  } else if (kind == kind_t::accepted) {
    subject_.raw(wire::last_segment(this->mount->key()));
  } else {
    subject_.raw(as_bytes(this->mount->text() + 1));
  }
}

bool peer_t::is_reachable_by(const peer_t& asker) const noexcept {
  const bool in_domain =
      is_member() || (kind == kind_t::bus && as_text(mount->key()) == kDomainKey);
  return !in_domain || asker.is_member() || router.is_gateway_for(asker);
}

void peer_t::pump() noexcept {
  while (link && !link->is_congested()) {
    flow_t* flow = ready.pop_front();
    if (!flow) return;
    if (flow->pump()) ready.push_back(*flow);
  }
}

}  // namespace tr::net
