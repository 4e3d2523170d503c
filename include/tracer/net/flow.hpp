#pragma once

#include <tracer/graph/backlog.hpp>
#include <tracer/mem/list.hpp>
#include <tracer/net/record.hpp>

namespace tr::net {

class peer_t;
struct ready_tag_t;

/// Values on their way to one peer: straight onto the link while there is credit and room, through
/// a backlog otherwise. Its peer's guard is held for every call unless one says otherwise.
class flow_t : public mem::list_node_t<ready_tag_t> {
 public:
  /// How far a flush has got.
  enum class progress_t : std::uint8_t { done, waiting, polling };

  [[nodiscard]] peer_t& peer() const noexcept { return peer_; }

  /// Sends a share of the backlog. True if it could send more.
  virtual bool pump() noexcept;

  /// Asks the peer to confirm all that was accepted so far, and returns how much that is.
  [[nodiscard]] std::uint64_t request_confirmation() noexcept;

  /// Adds what it has sent, lost and queued.
  void add_counts(record_t& record) const noexcept;

 protected:
  /// Only an outbox, which may be overdrawn by far, needs more than a word.
  using credit_t = std::conditional_t<config_t::kRoutes, std::int64_t, std::ptrdiff_t>;

  flow_t(peer_t& peer, graph::backlog_pool_t& pool, std::size_t limit,
         graph::backlog_t::mode_t mode, credit_t credit) noexcept
      : peer_(peer), credit_(credit), backlog_(pool, limit, mode) {}
  ~flow_t() = default;

  [[nodiscard]] progress_t progress_by_count(std::uint64_t accepted) const noexcept;
  [[nodiscard]] inline bool can_send() const noexcept;
  /// Takes the guard itself, and only when the backlog looks full.
  [[nodiscard]] bool backlog_has_room(std::size_t bytes) noexcept {
    return backlog_.fits(bytes) || ask_room(bytes);
  }
  [[nodiscard]] bool ask_room(std::size_t bytes) noexcept;
  static void add_queue(const graph::backlog_t& queue, record_t& record) noexcept;
  /// After the backlog or the credit grew.
  void resume() noexcept;
  /// Drops the backlog; nothing more is sent.
  void end() noexcept;

  /// Puts one value on the link, and charges for it. The entry keeps its references.
  virtual void emit(const graph::entry_t& entry) noexcept = 0;
  /// Sends whatever will make `confirmed_` catch up with `sent_`.
  virtual void seek_confirmation() noexcept {}

  peer_t& peer_;
  credit_t credit_;
  bool ended_ = false;
  graph::backlog_t backlog_;
  std::uint64_t sent_ = 0;
  std::uint64_t lost_ = 0;  ///< besides those that its backlog missed
  std::uint64_t confirmed_ = 0;
  std::uint64_t wanted_ = 0;
};

}  // namespace tr::net
