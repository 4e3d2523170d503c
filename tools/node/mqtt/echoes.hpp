#pragma once

#include <cstddef>
#include <mutex>
#include <string_view>
#include <unordered_map>

namespace tr::tools::node::mqtt {

/// The broker's messages that the bridge has published and will hear again through its own
/// subscriptions. They are known by path and bytes, since under a mount nothing else survives the
/// round trip. Mistaking an equal value for one is harmless: the other is sent in its place.
class echoes_t {
 public:
  void expect(std::string_view path, std::string_view payload, std::size_t times) {
    constexpr std::size_t kMost = std::size_t{1} << 20;
    const std::size_t key = key_of(path, payload);
    const std::lock_guard lock(mutex_);
    if (expected_.size() >= kMost) expected_.clear();
    expected_[key] += times;
  }

  /// Whether this is one. It is then no longer expected.
  bool claim(std::string_view path, std::string_view payload) {
    const std::lock_guard lock(mutex_);
    if (expected_.empty()) return false;
    const auto found = expected_.find(key_of(path, payload));
    if (found == expected_.end()) return false;
    if (--found->second == 0) expected_.erase(found);
    return true;
  }

  /// For when some will never come, and so would swallow a later value.
  void forget() {
    const std::lock_guard lock(mutex_);
    expected_.clear();
  }

 private:
  static std::size_t key_of(std::string_view path, std::string_view payload) noexcept {
    const std::hash<std::string_view> hash;
    return hash(path) * 31 + hash(payload);
  }

  std::mutex mutex_;
  std::unordered_map<std::size_t, std::size_t> expected_;
};

}  // namespace tr::tools::node::mqtt
