#include "node/mqtt/outbox.hpp"

namespace tr::tools::node::mqtt {
namespace {

std::uint64_t cost(const outbox_t::entry_t& topic, const std::string& payload) noexcept {
  constexpr std::size_t kBookkeeping = 64;
  return topic.first.size() + payload.size() + kBookkeeping;
}

}  // namespace

bool outbox_t::push(std::string topic, bool retain, std::string payload) {
  std::unique_lock lock(mutex_);
  if (counts_.backlog_bytes >= limit_) {
    room_.wait(lock, [&] { return is_away_ || counts_.backlog_bytes <= limit_ - limit_ / 8; });
  }
  entry_t& entry = *topics_.try_emplace(std::move(topic)).first;
  entry.second.retain = retain;
  if (entry.second.last_is_unsent) ++counts_.dropped;
  forget_last(entry);
  ++entry.second.unsettled;
  ++counts_.backlog;
  counts_.backlog_bytes += cost(entry, payload);
  queue_.push_back({&entry, retain, std::move(payload)});
  while (is_away_ && counts_.backlog_bytes > limit_ && queue_.size() > 1) {
    if (!retire(std::move(queue_.front()), true)) ++counts_.dropped;
    queue_.pop_front();
  }
  return queue_.size() == 1;
}

std::optional<outbox_t::message_t> outbox_t::take() {
  const std::lock_guard lock(mutex_);
  if (queue_.empty()) return std::nullopt;
  message_t message = std::move(queue_.front());
  queue_.pop_front();
  return message;
}

void outbox_t::settle(message_t message) {
  const std::lock_guard lock(mutex_);
  retire(std::move(message), false);
  if (counts_.backlog_bytes <= limit_ - limit_ / 8) room_.notify_one();
}

void outbox_t::put_back(message_t message) {
  const std::lock_guard lock(mutex_);
  queue_.push_front(std::move(message));
}

/// Takes the message out of the backlog. True if it is kept as its topic's last.
bool outbox_t::retire(message_t message, bool is_unsent) {
  topic_t& topic = message.topic->second;
  const std::uint64_t bytes = cost(*message.topic, message.payload);
  --counts_.backlog;
  counts_.backlog_bytes -= bytes;
  if (--topic.unsettled != 0) return false;
  if (!(topic.retain || is_unsent) || last_bytes_ + bytes > limit_) {
    topics_.erase(topics_.find(message.topic->first));
    return false;
  }
  last_bytes_ += bytes;
  topic.last = std::move(message.payload);
  topic.last_is_unsent = is_unsent;
  if (is_unsent) ++counts_.backlog;
  return true;
}

void outbox_t::forget_last(entry_t& topic) {
  std::optional<std::string>& last = topic.second.last;
  if (!last) return;
  last_bytes_ -= cost(topic, *last);
  last.reset();
  if (std::exchange(topic.second.last_is_unsent, false)) --counts_.backlog;
}

void outbox_t::supersede(const std::string& topic) {
  const std::lock_guard lock(mutex_);
  const auto found = topics_.find(topic);
  if (found == topics_.end() || !found->second.last || found->second.last_is_unsent) return;
  forget_last(*found);
  topics_.erase(found);
}

void outbox_t::broker_came(bool remembers) {
  const std::lock_guard lock(mutex_);
  is_away_ = false;
  for (entry_t& entry : topics_) {
    topic_t& topic = entry.second;
    if (!topic.last || (remembers && !topic.last_is_unsent)) continue;
    queue_.push_front({&entry, topic.retain, *topic.last});
    ++topic.unsettled;
    ++counts_.backlog;
    counts_.backlog_bytes += cost(entry, *topic.last);
    forget_last(entry);
  }
}

void outbox_t::broker_left() {
  const std::lock_guard lock(mutex_);
  is_away_ = true;
  room_.notify_one();
}

void outbox_t::lift_limit() {
  const std::lock_guard lock(mutex_);
  limit_ = UINT64_MAX;
  room_.notify_one();
}

outbox_t::counts_t outbox_t::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace tr::tools::node::mqtt
