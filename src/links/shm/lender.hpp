#pragma once

#include <optional>
#include <tracer/mem/vector.hpp>

#include "links/shm/pool.hpp"
#include "links/shm/session.hpp"

namespace tr::links::shm {

/// The values of this member's pool that one reader has. It holds a reference to each until the
/// reader stamps its ticket, so no block is reused under it. The peer's guard covers every call.
class lender_t {
 public:
  /// Past `limit` bytes the reader gets no more loans, and so copies in its own memory.
  lender_t(session_t& session, const pool_t* pool, std::size_t limit) noexcept
      : session_(session),
        pool_(pool),
        limit_(limit),
        lent_(session.source),
        spare_tickets_(session.source),
        chunks_(session.source) {}

  [[nodiscard]] bool empty() const noexcept { return lent_.empty(); }

  /// Nothing if the value has to be copied. Otherwise tell the reader, and then call `hold`.
  [[nodiscard]] std::optional<loan_t> offer(const graph::value_t& value) noexcept;
  void hold(const graph::value_t& value, ticket_t ticket) noexcept;
  /// Releases what has come back.
  void collect() noexcept;
  /// The reader will stamp no more tickets, though it may live on and keep its values.
  void abandon() noexcept;

  /// False if the reader never had it.
  bool mark_dropped(const pool_t::chunk_t& chunk) noexcept;
  /// Calls `tell` with the number of each dropped chunk, until it says that it could not.
  template <class Tell>
  void tell_dropped(Tell tell) noexcept {
    if (dropped_ == 0) return;
    const auto told = std::ranges::remove_if(
        chunks_, [&](const sent_chunk_t& sent) { return !sent.chunk && tell(sent.number); });
    dropped_ -= told.size();
    chunks_.truncate(chunks_.size() - told.size());
  }

 private:
  struct lent_t {
    const graph::value_t* value;
    ticket_t ticket;
  };
  struct sent_chunk_t {
    const pool_t::chunk_t* chunk;  ///< null once dropped
    std::uint32_t number;
  };

  /// Seldom enough to cost each loan a constant.
  void collect_if_due() noexcept;
  [[nodiscard]] bool has_room(std::size_t bytes) const noexcept;
  [[nodiscard]] std::optional<std::uint32_t> number_of(const pool_t::chunk_t& chunk) noexcept;
  [[nodiscard]] ticket_t next_ticket() noexcept;

  session_t& session_;
  const pool_t* pool_;
  std::size_t limit_;
  mem::vector_t<lent_t> lent_;
  std::size_t lent_bytes_ = 0;
  mem::vector_t<ticket_t> spare_tickets_;  ///< with room for all that are out
  mem::vector_t<sent_chunk_t> chunks_;
  std::uint32_t chunks_sent_ = 0;
  std::size_t dropped_ = 0;

  // Since the last collection.
  std::size_t offers_ = 0;
  std::size_t offered_bytes_ = 0;
};

}  // namespace tr::links::shm
