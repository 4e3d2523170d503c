#pragma once

#include <tracer/mem/index.hpp>
#include <tracer/mem/vector.hpp>
#include <tracer/net/can/greeting.hpp>
#include <tracer/net/can/run.hpp>
#include <tracer/net/extensions.hpp>

namespace tr::net::can {

/// What a receiver hands over. Neither call may use that receiver.
class sink_t {
 public:
  /// `greeting` is there only if it is for this node.
  virtual void on_hello(number_t from, std::optional<greeting_t> greeting) noexcept = 0;
  /// The block holds exactly the frame, for `ingress_t`.
  virtual void on_frame(number_t from, graph::value_t& block) noexcept = 0;

 protected:
  ~sink_t() = default;
};

/// Puts together the frames that are for one node, from any senders, in bounded memory.
class receiver_t {
 public:
  struct limits_t {
    bool operator==(const limits_t&) const = default;

    std::size_t max_frame = kLastEndpoint * kFdBytes;
    std::size_t max_senders = 512;  ///< the one heard longest ago makes way
    std::size_t max_runs = 64;      ///< unfinished frames; the oldest makes way
    std::size_t max_parked = 64;    ///< one sender's slices that are ahead of their advertise
    instant_t timeout = 3000 * kMillisecond;  ///< since a frame's last slice
  };
  /// Frames for this node that were advertised and not delivered.
  struct counters_t {
    std::uint64_t timed_out = 0;
    std::uint64_t broken = 0;   ///< slices went missing or disagreed
    std::uint64_t refused = 0;  ///< over a limit, or without memory
  };

  receiver_t(mem::block_source_t& source, identity_t self, const limits_t& limits,
             sink_t& sink) noexcept
      : source_(source), self_(self), limits_(limits), sink_(sink) {}
  receiver_t(const receiver_t&) = delete;
  receiver_t& operator=(const receiver_t&) = delete;
  ~receiver_t() { reset(); }

  void receive(const packet_t& packet, instant_t now) noexcept;
  /// Gives up what has waited too long. Call it a few times in each timeout.
  void expire(instant_t now) noexcept;
  /// The driver has missed packets, so nothing that is under way can be trusted.
  void reset() noexcept;

  [[nodiscard]] const counters_t& counters() const noexcept { return counters_; }

 private:
  struct talker_t : mem::list_node_t<> {
    talker_t(mem::block_source_t& source, number_t node) noexcept : node(node), parked(source) {}
    [[nodiscard]] bytes_t index_key() const noexcept { return mem::key_bytes(node); }

    number_t node;
    instant_t last_heard = 0;
    /// The advertise under way, and as much of its name as a greeting has.
    std::array<std::byte, advertise_t::kBytes> head{};
    greeting_t::text_t name{};
    std::size_t filled = 0;
    /// An advertise outranks slices, so in a controller it can overtake the frame before it.
    std::array<run_t, 4> runs;
    std::size_t newest = 0;
    mem::vector_t<packet_t> parked;
    instant_t parked_since = 0;
    bool parked_too_many = false;
  };

  talker_t* find_talker(const packet_t& packet) noexcept;
  void forget(talker_t& talker, std::uint64_t& counter) noexcept;
  void on_advertise_byte(talker_t& talker, const packet_t& packet, std::byte byte) noexcept;
  void on_run(talker_t& talker, const advertise_t& advertise) noexcept;
  void on_slice(talker_t& talker, const packet_t& slice) noexcept;
  void store(talker_t& talker, run_t& run, const packet_t& slice) noexcept;
  void abandon(run_t& run, std::uint64_t& counter) noexcept;
  mem::ref_t<graph::value_t> close(run_t& run) noexcept;
  static void unpark(talker_t& talker) noexcept;

  mem::block_source_t& source_;
  identity_t self_;
  limits_t limits_;
  sink_t& sink_;
  counters_t counters_;
  mem::list_t<talker_t> talkers_;  ///< the last heard is last
  mem::index_t<talker_t> by_node_;
  mem::list_t<run_t> open_runs_;
  std::size_t open_count_ = 0;
};

}  // namespace tr::net::can
