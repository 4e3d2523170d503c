#include <tracer/net/lane_positions.hpp>

namespace tr::net {

std::optional<std::uint64_t> lane_positions_t::advance(const seed_t& seed,
                                                       std::size_t most) noexcept {
  lane_t* lane = by_id_.find(mem::key_bytes(seed.number));
  if (!lane) {
    if (by_id_.size() >= most && !by_use_.empty()) forget_oldest();
    auto added = mem::make_owned<lane_t>(source_);
    if (!added) return std::nullopt;
    added->id = seed.number;
    // A member of a group is owed nothing from before it joined.
    if (seed.kind == seed_t::kind_t::group_write) added->position = seed.position - 1;
    if (!by_id_.insert(source_, *added)) return std::nullopt;
    lane = added.release();
  }
  by_use_.remove(*lane);
  by_use_.push_back(*lane);
  if (seed.position <= lane->position) return std::nullopt;
  return seed.position - std::exchange(lane->position, seed.position) - 1;
}

void lane_positions_t::clear() noexcept {
  if constexpr (!config_t::kRoutes) return;
  while (!by_use_.empty()) forget_oldest();
}

void lane_positions_t::forget_oldest() noexcept {
  lane_t* oldest = by_use_.pop_front();
  by_id_.erase(source_, *oldest);
  mem::destroy(source_, oldest);
}

}  // namespace tr::net
