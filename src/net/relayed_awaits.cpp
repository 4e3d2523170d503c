#include <tracer/net/router.hpp>

namespace tr::net {

relayed_awaits_t::await_t::await_t(peer_t& asker, peer_t& target, bytes_t route_back,
                                   bytes_t dst) noexcept
    : asker(asker),
      target(target),
      route_back(reinterpret_cast<std::byte*>(this + 1), route_back.size()),
      dst(this->route_back.data() + route_back.size(), dst.size()) {
  copy_bytes(copy_bytes(reinterpret_cast<std::byte*>(this + 1), route_back), dst);
}

bool relayed_awaits_t::add(peer_t& asker, peer_t& target, bytes_t route_back,
                           bytes_t dst) noexcept {
  const std::size_t most = asker.router.limits().max_per_peer;
  if (await_t* same = target.awaits.by_route_.find(route_back)) {
    same->count = std::min(same->count + 1, most);
    return true;
  }
  // It is only repeated in the reply, so it is not worth any amount of memory.
  if (dst.size() > wire::kMaxKeyBytes) dst = {};
  const std::size_t extra = route_back.size() + dst.size();
  auto* await = mem::create_with<await_t>(asker.source, extra, asker, target, route_back, dst);
  if (!await || !target.awaits.by_route_.insert(asker.source, *await)) {
    mem::destroy(asker.source, await, extra);
    return false;
  }
  target.awaits.sent_.push_back(*await);
  asker.awaits.asked_.push_back(*await);
  if (++asker.awaits.asked_count_ > most) forget(*asker.awaits.asked_.front());
  return true;
}

void relayed_awaits_t::on_reply(bytes_t route_back) noexcept {
  await_t* await = by_route_.find(route_back);
  if (await && --await->count == 0) forget(*await);
}

void relayed_awaits_t::end_all(peer_t& peer) noexcept {
  while (await_t* await = peer.awaits.asked_.front()) forget(*await);
  while (await_t* await = peer.awaits.sent_.front()) {
    const bytes_t src = await->route_back.subspan(await->asker.mount->key().size());
    for (std::size_t left = await->count; left != 0; --left) {
      await->asker.replies.send({await->dst, src, {}}, {.status = status_t::link_down});
    }
    forget(*await);
  }
}

void relayed_awaits_t::forget(await_t& await) noexcept {
  mem::block_source_t& source = await.asker.source;
  await.target.awaits.by_route_.erase(source, await);
  await.target.awaits.sent_.remove(await);
  await.asker.awaits.asked_.remove(await);
  --await.asker.awaits.asked_count_;
  mem::destroy(source, &await, await.route_back.size() + await.dst.size());
}

}  // namespace tr::net
