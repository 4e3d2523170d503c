#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "can/packets.hpp"
#include "conformance/node.hpp"

// Make these with `own`, the bus first.
namespace tr::test::can {

/// The interface that can:// links in this program open, in place of SocketCAN. Its transmit queues
/// are a few packets long.
class bus_t {
 public:
  bus_t();
  ~bus_t();

  /// Such as "can://sim123?node=1" for "node=1".
  [[nodiscard]] static std::string url(const std::string& options);

  void send(const packet_t& packet);
  /// The next packet from any node. It fails the test if none comes.
  packet_t next();
  [[nodiscard]] bool has_packet();

  /// Packets for which `loses` is true reach nobody.
  void lose(std::function<bool(const packet_t&)> loses);
  /// While it is jammed, it takes nothing off the queues.
  void jam(bool is_jammed);
  void set_up(bool is_up);

  /// A node's end of a new socket, or -1 while the interface is down.
  int plug_in();

 private:
  void run();
  void carry(const packet_t& packet, int from);

  std::mutex mutex_;
  std::condition_variable carried_;
  std::vector<int> ports_;
  std::deque<packet_t> heard_;
  std::function<bool(const packet_t&)> loses_;
  bool is_up_ = true;
  bool is_jammed_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

/// What a node has told its log.
class log_t {
 public:
  [[nodiscard]] tracer_node_options_t options();
  /// Waits for a message with these words.
  void expect(const std::string& words);

 private:
  std::mutex mutex_;
  std::condition_variable grew_;
  std::string text_;
};

}  // namespace tr::test::can
