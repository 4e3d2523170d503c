#pragma once

#include <tracer/net/stream_queue.hpp>
#include <tracer/net/stream_reader.hpp>

#include "links/endpoint.hpp"

namespace tr::links {

class connection_t;

/// Hears from its connections, in a round.
class connection_owner_t {
 public:
  /// The first frame on a connection that has no peer yet. The owner attaches one, or closes it.
  virtual void on_greeting(connection_t& /*connection*/, bytes_t /*frame*/) noexcept {}
  /// The router has been told. The connection lasts until the end of the round.
  virtual void on_closed(connection_t& connection, const char* cause) noexcept = 0;

 protected:
  ~connection_owner_t() = default;
};

/// Frames over one connected stream socket.
///
/// On an idle link the sender writes at once. When a thread spends most of its time writing, it is
/// in a burst: frames are appended, the sender writes each full batch, and a timer writes the tail.
class connection_t final : public net::link_t, public os::watch_t, public mem::list_node_t<> {
 public:
  /// Null, with `errno` set, on failure. This and the next two run in a round.
  static connection_t* open(context_t& context, os::descriptor_t socket, connection_owner_t& owner,
                            std::size_t max_frame) noexcept;
  void attach(net::peer_t& peer) noexcept;
  void close(const char* cause) noexcept;

  connection_t(context_t& context, os::descriptor_t socket, connection_owner_t& owner,
               std::size_t max_frame) noexcept;

  [[nodiscard]] net::peer_t* peer() const noexcept { return peer_.get(); }
  [[nodiscard]] int fd() const noexcept { return socket_.get(); }

  void send(const net::frame_t& frame) noexcept override;
  void abort(const char* cause) noexcept override;
  [[nodiscard]] std::size_t queued() const noexcept override { return queue_.size(); }
  [[nodiscard]] std::uint64_t accepted() const noexcept override { return written_ + queued(); }
  [[nodiscard]] std::uint64_t arrived() const noexcept override;

 private:
  enum class pace_t : std::uint8_t {
    idle,
    batching,
    blocked,  ///< waiting for the socket to take more
    broken,   ///< nothing more is sent; what was received is still read
  };

  void on_ready(std::uint32_t events) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override;
  void receive() noexcept;

  // With the peer's guard held.
  void send_when_idle() noexcept;
  void write_out() noexcept;
  void on_write_error(int error) noexcept;
  void on_batch_timer() noexcept;

  context_t& context_;
  os::descriptor_t socket_;
  connection_owner_t& owner_;
  net::peer_ref_t peer_;
  net::stream_reader_t reader_;
  bool is_tcp_;
  bool closed_ = false;
  bool expects_large_ = false;

  net::stream_queue_t queue_;
  pace_t pace_ = pace_t::idle;
  std::uint64_t written_ = 0;
  std::uint64_t accepted_at_timer_ = 0;
  std::uint64_t last_round_ = 0;
  std::int64_t last_write_start_ = 0;
  std::int64_t time_writing_then_ = 0;
  std::atomic<unsigned> close_sends_{0};
  std::int64_t next_checkup_ = os::kNever;
  const char* abort_cause_ = nullptr;
};

}  // namespace tr::links
