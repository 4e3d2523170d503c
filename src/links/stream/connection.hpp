#pragma once

#include <tracer/net/ingress.hpp>
#include <tracer/net/stream_reader.hpp>

#include "links/burst_detector.hpp"
#include "links/stream/channel.hpp"
#include "links/stream/socket_watch.hpp"

namespace tr::links {

class connection_t;
struct newcomer_tag_t;

/// Hears from its connections, in a round.
class connection_owner_t {
 public:
  /// A channel's handshake has succeeded. The owner attaches a peer, or closes the connection.
  virtual void on_admitted(connection_t& /*connection*/,
                           const net::peer_traits_t& /*traits*/) noexcept {}
  /// A channel's handshake has failed, and the connection will close.
  virtual void on_refused(const char* /*cause*/) noexcept {}
  /// Whether a connection that ends in its handshake stays until the peer has read why.
  [[nodiscard]] virtual bool waits_for_last_words() const noexcept { return false; }
  /// The router has been told. The connection lasts until the end of the round.
  virtual void on_closed(connection_t& connection, const char* cause) noexcept = 0;

 protected:
  ~connection_owner_t() = default;
};

/// Frames over one connected stream socket.
///
/// On an idle link the sender writes at once. When a thread spends most of its time writing, it is
/// in a burst: frames are appended, the sender writes each full batch, and a timer writes the tail.
/// A frame that may wait goes with the next, unless the loop is about to sleep.
class connection_t final : public net::link_t,
                           public os::watch_t,
                           os::polled_t,
                           public mem::list_node_t<>,
                           public mem::list_node_t<newcomer_tag_t> {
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
  /// Whether it has sent a frame, or shown who it is.
  [[nodiscard]] bool is_known() const noexcept { return frames_ != 0 || is_identified_; }

  /// Set by a channel whose peer has said that dialling again is no use.
  bool is_last = false;

  // ---- Channels, in a round ----

  /// Starts the handshake of a new connection, which may close it at once.
  void start(disposed_t<channel_t> channel) noexcept;
  void admit(const net::peer_traits_t& traits) noexcept;
  void deliver(bytes_t frame, graph::value_t* block) noexcept {
    ++frames_;
    if (ingress_) [[likely]] {
      (*ingress_)(frame, block);
    } else {
      deliver_first(frame, block);
    }
  }
  /// Closes, but before admission only once the peer has had the channel's last words. `cause`
  /// lasts as long as the channel.
  void finish(const char* cause) noexcept;
  /// The same, for a cause that whoever runs the node should hear of.
  void refuse(const char* cause) noexcept;
  [[nodiscard]] bool has_ended() const noexcept { return closed_ || finish_cause_; }
  [[nodiscard]] net::favouring_guard_t& favouring_guard() noexcept {
    return peer_ ? peer_->guard : lone_guard_;
  }
  /// With the send guard held.
  void write_out_for_channel() noexcept;

  void send(const net::frame_t& frame) noexcept override;
  void abort(const char* cause) noexcept override;
  [[nodiscard]] std::size_t queued() const noexcept override {
    return queue_.size() + (channel_ ? channel_->unsent().size() : 0);
  }
  [[nodiscard]] std::uint64_t accepted() const noexcept override {
    return written_ + queue_.size();
  }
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
  void on_handshake_timer() noexcept;

  // While it holds a frame back.
  [[nodiscard]] bool has_work(std::int64_t time) noexcept override { return time >= held_until_; }
  void work() noexcept override;
  [[nodiscard]] bool try_rest() noexcept override;

  void receive() noexcept;
  void receive_bare() noexcept;
  void receive_for_channel() noexcept;
  [[nodiscard]] bool note_read(ssize_t result) noexcept;
  void deliver_first(bytes_t frame, graph::value_t* block) noexcept;
  void watch_for_stall() noexcept;
  void check_for_stall() noexcept;

  // With the send guard held.
  void hold_back() noexcept;
  void send_when_idle() noexcept;
  void look_at_batch() noexcept;
  /// All but the last `kept` bytes.
  void write_out(std::size_t kept = 0) noexcept;
  [[nodiscard]] ssize_t write_bare(std::size_t most) noexcept;
  [[nodiscard]] ssize_t write_from_channel() noexcept;
  void drop_buffers() noexcept;
  void on_write_error(int error) noexcept;
  void on_batch_timer() noexcept;
  /// At the end of a round, when it is known how many links wrote theirs.
  void schedule_tail() noexcept;

  context_t& context_;
  os::descriptor_t socket_;
  socket_watch_t events_{context_.loop, *this, socket_.get()};
  connection_owner_t& owner_;
  net::peer_ref_t peer_;
  disposed_t<channel_t> channel_;
  net::stream_reader_t reader_;
  std::optional<net::ingress_t> ingress_;  ///< while receiving
  bool is_tcp_;
  bool closed_ = false;
  bool expects_large_ = false;
  bool is_identified_ = false;
  const char* finish_cause_ = nullptr;
  std::size_t unsent_then_ = SIZE_MAX;  ///< of its last words

  // A frame that has begun must make progress by each check.
  std::int64_t stall_check_ = os::kNever;
  std::uint64_t frames_ = 0;
  std::uint64_t frames_then_ = 0;
  std::size_t bytes_since_then_ = 0;

  net::favouring_guard_t lone_guard_;  ///< until it has a peer
  net::stream_queue_t queue_;
  pace_t pace_ = pace_t::idle;
  std::uint64_t written_ = 0;
  std::uint64_t arrived_at_end_ = 0;  ///< nothing is vouched for after an error
  std::uint64_t frames_since_tail_ = 0;
  std::size_t next_look_ = 0;  ///< the size of the queue that calls for `look_at_batch`
  std::int64_t tail_ = 0;      ///< the time between tails
  std::int64_t tail_due_ = 0;
  // The loop's.
  bool writes_at_round_end_ = false;
  bool wrote_tail_ = false;
  std::int64_t held_until_ = 0;
  std::uint64_t held_through_ = 0;
  std::uint64_t last_round_ = 0;

  burst_detector_t burst_;
  std::int64_t next_checkup_ = os::kNever;
  const char* abort_cause_ = nullptr;
};

/// Why a `stream_reader_t` failed.
const char* describe_read_failure(status_t status) noexcept;

}  // namespace tr::links
