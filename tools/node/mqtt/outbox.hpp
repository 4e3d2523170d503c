#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

namespace tr::tools::node::mqtt {

/// The messages on their way to the broker, between the thread that takes samples and the one that
/// sends. While the broker is there a full outbox makes the first wait. While it is away the oldest
/// message is dropped and counted, unless it is the last of its topic. Last values are kept within
/// a second limit of the same size, also to give back to a broker that has forgotten them.
class outbox_t {
 public:
  struct topic_t {
    bool retain = false;
    std::size_t unsettled = 0;        // its messages, queued or in flight
    std::optional<std::string> last;  // only while there are none
    bool last_is_unsent = false;
  };
  using entry_t = std::pair<const std::string, topic_t>;

  /// Whoever takes one gives it to `settle` or `put_back`.
  struct message_t {
    entry_t* topic;  // only its name may be read
    bool retain;
    std::string payload;
  };

  struct counts_t {
    std::uint64_t backlog = 0;  // messages, those in flight included
    std::uint64_t backlog_bytes = 0;
    std::uint64_t dropped = 0;
  };

  explicit outbox_t(std::uint64_t limit) : limit_(limit) {}

  /// Returns whether the queue was empty.
  bool push(std::string topic, bool retain, std::string payload);
  std::optional<message_t> take();
  void settle(message_t message);
  void put_back(message_t message);

  /// Forgets the last value of a topic that somebody else has since written.
  void supersede(const std::string& topic);

  void broker_came(bool remembers);
  void broker_left();
  /// From now on `push` neither waits nor drops.
  void lift_limit();

  [[nodiscard]] counts_t counts() const;

 private:
  bool retire(message_t message, bool is_unsent);
  void forget_last(entry_t& topic);

  mutable std::mutex mutex_;
  std::condition_variable room_;
  std::uint64_t limit_;
  bool is_away_ = true;
  std::unordered_map<std::string, topic_t> topics_;
  std::deque<message_t> queue_;
  std::uint64_t last_bytes_ = 0;
  counts_t counts_;
};

}  // namespace tr::tools::node::mqtt
