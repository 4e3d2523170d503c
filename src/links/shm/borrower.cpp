#include "links/shm/borrower.hpp"

#include <tracer/net/fwd_builder.hpp>

#include "links/shm/forks.hpp"
#include "os/prefetch.hpp"

namespace tr::links::shm {

struct borrower_t::held_t {
  mem::ref_t<chunk_t> chunk;
  ticket_t ticket;
  fork_mark_t borrowed{};
};

const char* borrower_t::add_chunk(const os::descriptor_t& file) noexcept {
  // A pool has a few dozen. Without a limit, one member could use up another's mappings.
  constexpr std::size_t kMostChunks = 4096;
  if (chunks_.size() == kMostChunks) return "it has sent too many chunks of memory";
  mapping_t memory = mapping_t::open(file, mapping_t::access_t::read);
  if (!memory)
    return mapping_t::is_out_of_room(errno) ? net::kOutOfMemory
                                            : "it sent memory that is not sealed";
  auto chunk = mem::ref_t<chunk_t>::adopt(
      mem::create<chunk_t>(session_.source, session_, std::move(memory), chunks_received_++));
  return chunk && chunks_.push_back(std::move(chunk)) ? nullptr : net::kOutOfMemory;
}

mem::ref_t<borrower_t::chunk_t>* borrower_t::find(std::uint32_t number) noexcept {
  return std::ranges::find(chunks_, number, [](const auto& chunk) { return chunk->number; });
}

void borrower_t::forget_chunk(std::uint32_t number) noexcept {
  mem::ref_t<chunk_t>* chunk = find(number);
  if (chunk == chunks_.end()) return;
  std::swap(*chunk, chunks_.back());
  chunks_.truncate(chunks_.size() - 1);
}

std::expected<mem::ref_t<graph::value_t>, const char*> borrower_t::borrow(
    const loan_t& loan) noexcept {
  const mem::ref_t<chunk_t>* chunk = find(loan.chunk);
  const bytes_t memory = chunk != chunks_.end() ? (*chunk)->memory.bytes() : bytes_t();
  if (loan.offset >= memory.size() || loan.offset % mem::kBlockAlignment != 0 ||
      loan.held > std::min<std::uint64_t>(memory.size() - loan.offset, graph::value_t::kMaxBytes) ||
      loan.size > loan.held) {
    return std::unexpected(kGarbage);
  }
  const bytes_t block = memory.subspan(static_cast<std::size_t>(loan.offset), loan.held);
  // Each of these is in the other core's cache, and they may as well come together.
  __builtin_prefetch(block.data());
  __builtin_prefetch(block.data() + loan.size - 1);
  os::prefetch_to_write(&session_.lane_in().returned[loan.ticket.number]);

  auto* held = mem::create<held_t>(session_.source, *chunk, loan.ticket);
  graph::value_t* value =
      held ? graph::value_t::link(session_.source, block, {give_back, held}) : nullptr;
  if (!value) return std::unexpected(net::kOutOfMemory);
  value->narrow(0, wire::header_t::of(wire::type_t::value, loan.size));
  return mem::ref_t<graph::value_t>::adopt(value);
}

void borrower_t::give_back(void* ctx) noexcept {
  const held_t& held = *static_cast<held_t*>(ctx);
  if (held.borrowed.is_inherited()) return;
  session_t& session = *held.chunk->session;
  const std::uint8_t still_mapped = held.borrowed.has_child() ? ticket_t::kStillMapped : 0;
  session.lane_in().returned[held.ticket.number].store(held.ticket.stamp | still_mapped,
                                                       order::kReturn);
  std::atomic<std::uint32_t>& awaited = session.signals_in().writer_awaits_returns;
  if (awaited.load(order::kSeeAwait) != 0 && awaited.exchange(0) != 0) session.wake_peer();
  mem::destroy(session.source, &held);
}

}  // namespace tr::links::shm
