#include <tracer/net/extensions.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

outbox_t::outbox_t(peer_t& peer, graph::backlog_pool_t& pool, std::size_t limit) noexcept
    : flow_t(peer, pool, limit, graph::backlog_t::mode_t::every, kWriteWindow) {}

status_t outbox_t::write(graph::delivery_t& delivery) noexcept {
  // Five headers, the opcode and the longest seed.
  constexpr std::size_t kOverhead = 6 + 5 + 4 + 4 + 6 + sizeof(seed_path_t);
  const graph::origin_t& path = *delivery.path();
  if (delivery.size + peer_.strip_mount(path).size() + kOverhead > peer_.max_frame) {
    return status_t::too_large;
  }
  const mem::guard_scope_t lock(peer_.guard);
  if (ended_) return status_t::link_down;
  if (backlog_.empty() && can_send()) {
    emit(graph::entry_t::of(delivery, path));
    return status_t::ok;
  }
  backlog_.offer(delivery);
  resume();
  return delivery.lagged ? status_t::lagged : status_t::ok;
}

void outbox_t::emit(const graph::entry_t& entry) noexcept {
  using kind_t = seed_t::kind_t;
  const std::uint32_t charge = charge_of(entry.value->payload().size());
  const seed_path_t seed(
      {.kind = entry.has(graph::delivery_t::kMustQueue) ? kind_t::waiting_write : kind_t::write,
       .number = charge,
       .lost = entry.lost + backlog_.take_unreported()});
  fwd_builder_t(peer_.source, wire::op_t::write, peer_.strip_mount(*entry.origin), seed.bytes())
      .send(*peer_.link, entry.value);
  credit_ -= charge;
  ++sent_;
}

bool outbox_t::on_acknowledged(std::uint32_t charge) noexcept {
  if (confirmed_ == sent_) return false;
  if (++confirmed_ <= wanted_) peer_.router.announce();
  credit_ = std::min<std::int64_t>(credit_ + charge, kWriteWindow);
  resume();
  return true;
}

std::uint64_t outbox_t::on_link_down(bool for_good) noexcept {
  std::uint64_t doubtful = sent_ - std::exchange(confirmed_, sent_);
  credit_ = kWriteWindow;
  if (for_good) {
    doubtful += backlog_.size();
    end();
  }
  return doubtful;
}

void outbox_t::hold() noexcept { peer_.retain(); }
void outbox_t::let_go() noexcept { peer_.release(); }

}  // namespace tr::net
