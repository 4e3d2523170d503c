#include <tracer/net/extensions.hpp>
#include <tracer/net/peer.hpp>

namespace tr::net {

bool flow_t::pump() noexcept {
  constexpr std::size_t kTurnBytes = std::size_t{64} << 10;
  for (std::size_t sent = 0; sent < kTurnBytes && !backlog_.empty() && can_send();) {
    const graph::entry_t entry = backlog_.pop();
    sent += charge_of(entry.value->header().length);
    emit(entry);
    entry.release();
  }
  backlog_.settle();
  seek_confirmation();
  return !backlog_.empty() && credit_ > 0;
}

std::uint64_t flow_t::request_confirmation() noexcept {
  wanted_ = sent_ + backlog_.size();
  seek_confirmation();
  return wanted_;
}

flow_t::progress_t flow_t::progress_by_count(std::uint64_t accepted) const noexcept {
  return ended_ || confirmed_ >= accepted ? progress_t::done : progress_t::waiting;
}

void flow_t::add_counts(record_t& record) const noexcept {
  record.delivered += sent_;
  record.lost += lost_;
  add_queue(backlog_, record);
}

void flow_t::add_queue(const graph::backlog_t& queue, record_t& record) noexcept {
  const graph::backlog_t::figures_t figures = queue.figures();
  record.lost += figures.missed;
  record.backlog += figures.values;
  record.backlog_bytes += figures.bytes;
}

bool flow_t::ask_room(std::size_t bytes) noexcept {
  const mem::guard_scope_t lock(peer_.guard);
  return backlog_.ask_room(bytes);
}

void flow_t::resume() noexcept {
  if (backlog_.empty() || credit_ <= 0) return;
  peer_.ready.push_back(*this);
  if (can_send()) peer_.pump();
}

void flow_t::end() noexcept {
  ended_ = true;
  credit_ = 0;
  peer_.ready.remove(*this);
  backlog_.clear();
}

}  // namespace tr::net
