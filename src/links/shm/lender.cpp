#include "links/shm/lender.hpp"

#include "os/passing.hpp"

namespace tr::links::shm {

// However large they are: two in the reader's backlog, one in its hands and one on the way.
bool lender_t::has_room(std::size_t bytes) const noexcept {
  constexpr std::size_t kAlwaysFits = 4;
  return lent_.size() < kAlwaysFits || (lent_bytes_ + bytes <= limit_ && lent_.size() < kTickets);
}

std::optional<loan_t> lender_t::offer(const graph::value_t& value) noexcept {
  const pool_t::block_t* block = pool_t::block_t::of(value);
  if (!block || &block->chunk.pool != pool_) return std::nullopt;
  const std::size_t bytes = value.footprint();
  ++offers_;
  offered_bytes_ += bytes;
  if (!has_room(bytes)) collect_if_due();
  if (!has_room(bytes) || !lent_.reserve_more(1) ||
      !spare_tickets_.reserve_more(lent_.size() + 1)) {
    return std::nullopt;
  }
  const std::optional<std::uint32_t> chunk = number_of(block->chunk);
  if (!chunk) return std::nullopt;

  const ticket_t ticket = next_ticket();
  __builtin_prefetch(&session_.lane_out().returned[ticket.number]);  // for the next collection
  return loan_t{
      .offset = block->offset,
      .size = value.header().length,
      .held = static_cast<std::uint32_t>(std::min(bytes, std::size_t{1} << block->chunk.order)),
      .chunk = *chunk,
      .ticket = ticket};
}

void lender_t::hold(const graph::value_t& value, ticket_t ticket) noexcept {
  value.retain();
  (void)lent_.push_back({&value, ticket});
  lent_bytes_ += value.footprint();
  collect_if_due();
}

// A descriptor goes before the first record that names it, so the reader never waits for one.
std::optional<std::uint32_t> lender_t::number_of(const pool_t::chunk_t& chunk) noexcept {
  const sent_chunk_t* sent = std::ranges::find(chunks_, &chunk, &sent_chunk_t::chunk);
  if (sent != chunks_.end()) return sent->number;
  if (!chunks_.reserve_more(1) || !os::send_with(session_.fd(), as_bytes("c"), chunk.file.get())) {
    return std::nullopt;
  }
  (void)chunks_.push_back({&chunk, chunks_sent_});
  return chunks_sent_++;
}

ticket_t lender_t::next_ticket() noexcept {
  if (spare_tickets_.empty()) return {static_cast<std::uint16_t>(lent_.size()), 1, 0};
  ticket_t ticket = spare_tickets_.back();
  spare_tickets_.truncate(spare_tickets_.size() - 1);
  ticket.stamp = static_cast<std::uint8_t>((ticket.stamp % (ticket_t::kStillMapped - 1)) + 1);
  return ticket;
}

void lender_t::collect_if_due() noexcept {
  constexpr std::size_t kBytesPerCollection = std::size_t{64} << 10;
  constexpr std::size_t kTicketsPerOffer = 16;
  if (offered_bytes_ >= kBytesPerCollection && offers_ * kTicketsPerOffer >= lent_.size())
    collect();
}

void lender_t::collect() noexcept {
  offers_ = offered_bytes_ = 0;
  const auto& returned = session_.lane_out().returned;
  const auto back = std::ranges::remove_if(lent_, [&](const lent_t& lent) {
    const std::uint8_t stamp = returned[lent.ticket.number].load(order::kCollect);
    if ((stamp & ~ticket_t::kStillMapped) != lent.ticket.stamp) return false;
    if (stamp != lent.ticket.stamp) pool_t::block_t::of(*lent.value)->is_spent.store(true);
    (void)spare_tickets_.push_back(lent.ticket);
    lent_bytes_ -= lent.value->footprint();
    lent.value->release();
    return true;
  });
  lent_.truncate(lent_.size() - back.size());
}

void lender_t::abandon() noexcept {
  collect();
  for (const lent_t& lent : lent_) {
    pool_t::block_t::of(*lent.value)->is_spent.store(true);
    lent.value->release();
  }
  lent_.reset();
}

bool lender_t::mark_dropped(const pool_t::chunk_t& chunk) noexcept {
  sent_chunk_t* sent = std::ranges::find(chunks_, &chunk, &sent_chunk_t::chunk);
  if (sent == chunks_.end()) return false;
  sent->chunk = nullptr;
  ++dropped_;
  return true;
}

}  // namespace tr::links::shm
