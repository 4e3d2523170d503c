#include <tracer/net/peer.hpp>

namespace tr::net {

ties_t::tie_t::tie_t(ties_t& held_in, ties_t& sponsored_in, peer_t& sponsor, bytes_t key,
                     bytes_t note) noexcept
    : held_in(held_in),
      sponsored_in(sponsored_in),
      sponsor(sponsor),
      key_size(static_cast<std::uint16_t>(key.size())),
      note_size(static_cast<std::uint16_t>(note.size())) {
  static_assert(kMaxRouteBytes <= UINT16_MAX);
  copy_bytes(copy_bytes(reinterpret_cast<std::byte*>(this + 1), key), note);
}

bool ties_t::tie(ties_t& sponsored_in, peer_t& sponsor, bytes_t key, bytes_t note) noexcept {
  const std::size_t extra = key.size() + note.size();
  auto* tie =
      mem::create_with<tie_t>(sponsor.source, extra, *this, sponsored_in, sponsor, key, note);
  if (!tie || !by_key_.insert(sponsor.source, *tie)) {
    mem::destroy(sponsor.source, tie, extra);
    return false;
  }
  held_.push_back(*tie);
  sponsored_in.sponsored_.push_back(*tie);
  ++sponsored_in.sponsored_count_;
  return true;
}

void ties_t::untie(tie_t& tie) noexcept {
  mem::block_source_t& source = tie.sponsor.source;
  tie.held_in.by_key_.erase(source, tie);
  tie.held_in.held_.remove(tie);
  tie.sponsored_in.sponsored_.remove(tie);
  --tie.sponsored_in.sponsored_count_;
  mem::destroy(source, &tie, std::size_t{tie.key_size} + tie.note_size);
}

void ties_t::untie_sponsored() noexcept {
  while (tie_t* tie = sponsored_.front()) untie(*tie);
}

}  // namespace tr::net
