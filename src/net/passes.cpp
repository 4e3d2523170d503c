#include <tracer/net/router.hpp>

namespace tr::net {
namespace {

// No route starts with a zero, so this is none.
std::array<std::byte, 6> reply_key(const peer_t& sponsor, bool evicts = false) noexcept {
  std::array<std::byte, 6> key{std::byte{}, static_cast<std::byte>(evicts)};
  wire::store(&key[2], sponsor.connection);
  return key;
}

}  // namespace

bool passes_t::issue_for_replies(peer_t& holder, peer_t& sponsor) noexcept {
  return issue(holder, sponsor, reply_key(sponsor));
}

bool passes_t::admits_replies_to(const peer_t& sponsor) const noexcept {
  return admits(reply_key(sponsor));
}

bool passes_t::issue_for_evictions(peer_t& holder, peer_t& sponsor) noexcept {
  return issue(holder, sponsor, reply_key(sponsor, true));
}

bool passes_t::admits_evictions_at(const peer_t& sponsor) const noexcept {
  return admits(reply_key(sponsor, true));
}

bool passes_t::issue(peer_t& holder, peer_t& sponsor, bytes_t route) noexcept {
  if (holder.passes.admits(route)) return true;
  if (sponsor.passes.sponsored_count_ >= sponsor.router.limits().max_per_peer) return false;
  return holder.passes.tie(sponsor.passes, sponsor, route);
}

void passes_t::revoke_all(peer_t& peer) noexcept {
  while (tie_t* pass = peer.passes.held_.front()) untie(*pass);
  peer.passes.untie_sponsored();
}

}  // namespace tr::net
