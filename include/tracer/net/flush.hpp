#pragma once

#include <tracer/net/feed.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

/// Finds out when every peer has received what was accepted for it before the first `poll`.
class flush_t {
 public:
  struct verdict_t {
    enum class kind_t : std::uint8_t {
      done,
      behind,  ///< `who` has not confirmed everything yet
      silent,  ///< `who`, a member, has never answered
      failed,  ///< see `failure`
    };
    kind_t kind = kind_t::done;
    /// Whether the answer may change without the graph's `on_room` hook running.
    bool needs_polling = false;
    /// Whether it is no use waiting longer.
    bool final = true;
    graph::origin_ref_t who;
    failure_t failure;
  };

  explicit flush_t(router_t& router) noexcept : router_(router), targets_(router.source()) {}
  flush_t(const flush_t&) = delete;
  flush_t& operator=(const flush_t&) = delete;

  [[nodiscard]] verdict_t poll() noexcept;

 private:
  struct target_t {
    [[nodiscard]] flow_t::progress_t progress() const noexcept;

    peer_ref_t peer;
    mem::ref_t<feed_t> feed;  ///< with none, it is the peer's outbox
    std::uint64_t accepted;
  };

  bool gather() noexcept;
  bool add(peer_t& peer, feed_t* feed) noexcept;
  std::size_t find_silent(verdict_t& verdict) noexcept;
  void find_behind(verdict_t& verdict) noexcept;

  router_t& router_;
  mem::vector_t<target_t> targets_;
  std::size_t silent_ = SIZE_MAX;
};

}  // namespace tr::net
