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
  auto* pass = mem::create_with<pass_t>(holder.source, route.size(), holder, sponsor, route.size());
  if (!pass) return false;
  copy_bytes(reinterpret_cast<std::byte*>(pass + 1), route);
  if (!holder.passes.held_.insert(holder.source, *pass)) {
    mem::destroy(holder.source, pass, route.size());
    return false;
  }
  holder.passes.held_list_.push_back(*pass);
  sponsor.passes.sponsored_.push_back(*pass);
  ++sponsor.passes.sponsored_count_;
  return true;
}

void passes_t::revoke_all(peer_t& peer) noexcept {
  while (pass_t* pass = peer.passes.held_list_.front()) revoke(*pass);
  while (pass_t* pass = peer.passes.sponsored_.front()) revoke(*pass);
}

void passes_t::revoke(pass_t& pass) noexcept {
  mem::block_source_t& source = pass.holder.source;
  pass.holder.passes.held_.erase(source, pass);
  pass.holder.passes.held_list_.remove(pass);
  pass.sponsor.passes.sponsored_.remove(pass);
  --pass.sponsor.passes.sponsored_count_;
  mem::destroy(source, &pass, pass.size);
}

}  // namespace tr::net
