#include <tracer/net/router.hpp>

namespace tr::net {

peer_t::peer_t(router_t& router, graph::origin_ref_t mount, kind_t kind, rights_t rights) noexcept
    : router(router),
      source(router.source()),
      mount(std::move(mount)),
      kind(kind),
      rights(rights),
      max_frame(kind == kind_t::member ? kMaxMemberFrame : router.limits().max_frame),
      outbox(*this, router.backlogs(), router.limits().backlog),
      replies(*this) {}

void peer_t::pump() noexcept {
  while (link && !link->is_congested()) {
    flow_t* flow = ready.pop_front();
    if (!flow) return;
    if (flow->pump()) ready.push_back(*flow);
  }
}

}  // namespace tr::net
