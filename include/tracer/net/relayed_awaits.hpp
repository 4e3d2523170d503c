#pragma once

#include <tracer/mem/index.hpp>
#include <tracer/mem/list.hpp>

namespace tr::net {

class peer_t;

/// The AWAITs that this node has passed on and seen no reply to. They may have no deadline, so when
/// the link that they took breaks, only this node can end them. The receiving thread's alone.
class relayed_awaits_t {
 public:
  /// `route_back` is its `src` as sent to `target`. Past the asker's limit, its oldest is
  /// forgotten. False without memory.
  [[nodiscard]] static bool add(peer_t& asker, peer_t& target, bytes_t route_back,
                                bytes_t dst) noexcept;
  /// The target has sent a reply along `route_back`.
  void on_reply(bytes_t route_back) noexcept;
  /// Fails those that went to `peer`, and forgets those that came from it.
  static void end_all(peer_t& peer) noexcept;

 private:
  struct sent_tag_t;
  struct await_t : mem::list_node_t<>, mem::list_node_t<sent_tag_t> {
    await_t(peer_t& asker, peer_t& target, bytes_t route_back, bytes_t dst) noexcept;
    [[nodiscard]] bytes_t index_key() const noexcept { return route_back; }

    peer_t& asker;
    peer_t& target;
    bytes_t route_back;
    bytes_t dst;
    std::size_t count = 1;  ///< with this `src`
  };

  static void forget(await_t& await) noexcept;

  mem::index_t<await_t> by_route_;
  mem::list_t<await_t, sent_tag_t> sent_;
  mem::list_t<await_t> asked_;
  std::size_t asked_count_ = 0;
};

}  // namespace tr::net
