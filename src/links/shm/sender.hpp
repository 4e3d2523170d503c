#pragma once

#include <tracer/net/stream_queue.hpp>

#include "links/shm/lender.hpp"
#include "links/shm/ring.hpp"

namespace tr::links::shm {

/// Turns frames into records. Small ones are copied into the ring and values of the pool are lent.
/// What is neither, or finds the ring full, goes through it as a stream. The peer's guard covers
/// every call unless one says otherwise.
class sender_t final : public net::link_t {
 public:
  /// `timer` is scheduled for `tidy`, and for `fault`.
  sender_t(context_t& context, session_t& session, const pool_t* pool, os::watch_t& timer) noexcept;

  void send(const net::frame_t& frame) noexcept override;
  void abort(const char* cause) noexcept override;
  [[nodiscard]] std::size_t queued() const noexcept override { return overflow_.size(); }
  [[nodiscard]] std::uint64_t accepted() const noexcept override {
    return ring_.written() - stream_overhead_ + overflow_.size();
  }
  [[nodiscard]] std::uint64_t arrived() const noexcept override;

  /// Why it was aborted, or null.
  [[nodiscard]] const char* fault() const noexcept { return fault_; }
  /// Whether it wants `resume` when the reader next wakes this end. Needs no guard.
  [[nodiscard]] bool is_waiting() const noexcept { return is_waiting_.load(); }
  /// Pump the peer next.
  void resume() noexcept;
  /// When to call `tidy`. Needs no guard.
  [[nodiscard]] std::int64_t tidy_due() const noexcept { return tidy_due_.load(); }
  /// Gives back memory that traffic has left behind.
  void tidy() noexcept;
  void on_dropped(const pool_t::chunk_t& chunk) noexcept;
  /// Nothing more is sent.
  void close() noexcept;

 private:
  /// What a record has ahead of its payload.
  struct lead_t {
    bytes_t bytes;
    bool in_run;  ///< then `bytes` are the run's head, or none if the reader has it already
  };

  [[nodiscard]] lead_t lead_of(const net::frame_t& frame) const noexcept;
  [[nodiscard]] std::byte* reserve(std::size_t size) noexcept;
  [[nodiscard]] bool put(const net::frame_t& frame) noexcept;
  [[nodiscard]] bool put_loan(const net::frame_t& frame) noexcept;
  void commit(kind_t kind, std::size_t size, std::size_t split = 0) noexcept;
  void wake_reader() noexcept;
  void look_at_ring() noexcept;
  void fill_ring() noexcept;
  void tidy_later() noexcept;

  context_t& context_;
  session_t& session_;
  os::watch_t& timer_;
  ring_writer_t ring_;
  std::uint64_t next_look_ = 0;  ///< the position that calls for `look_at_ring`
  std::uint32_t open_run_ = 0;
  const char* fault_ = nullptr;
  net::stream_queue_t overflow_;
  std::uint64_t stream_overhead_ = 0;
  lender_t lender_;
  std::atomic<bool> is_waiting_{false};

  std::atomic<std::int64_t> tidy_due_{os::kNever};
  std::uint64_t written_when_tidied_ = 0;
  std::uint64_t written_when_shrunk_ = 0;
};

}  // namespace tr::links::shm
