#pragma once

#include "host/member_link.hpp"

namespace tr::host {

/// This node's membership of a domain: one connection to every other member, with no daemon.
///
/// A member listens, then dials all that it finds. Each end of a connection first sends its id,
/// the accepting end only if it keeps the connection. When two dial each other at once, the
/// connection dialled by the lower id is kept, and nothing else has travelled on the other.
class domain_t final : public links::endpoint_t, os::watch_t {
 public:
  static constexpr std::string_view kMount = "/net/local";

  /// Fails naming the cause. `scanned` is set once every member that was there has a peer.
  static result_t<links::endpoint_t*> open(links::context_t& context, const char* domain,
                                           std::string_view name,
                                           std::atomic<bool>& scanned) noexcept;
  domain_t(links::context_t& context, std::string_view name, std::atomic<bool>& scanned) noexcept
      : context_(context), scanned_(scanned), id_(member_id_t::make(name)) {}

  void start() noexcept override;
  void close() noexcept override;
  /// Empty unless the first scan had no descriptor for a member.
  [[nodiscard]] os::message_t last_fault() noexcept override;

 private:
  struct member_t : mem::list_node_t<> {
    member_t(const member_id_t& id, net::peer_ref_t peer) noexcept
        : id(id), peer(std::move(peer)) {}
    member_id_t id;
    net::peer_ref_t peer;
    member_link_t* link = nullptr;
    net::peer_ref_t broken;  ///< what it was until its link broke, while it may yet prove dead
    bool has_broken = false;
    std::int64_t answer_by = os::kNever;
    std::int64_t refusals = 0;
  };

  void on_timer() noexcept override;
  void on_round_end() noexcept override;
  void on_found(const member_id_t& id) noexcept;
  member_t* expect(const member_id_t& id) noexcept;
  void on_broken(member_t& member) noexcept;
  void settle_break(member_t& member, bool is_alive) noexcept;
  void on_accepted(os::descriptor_t& socket) noexcept;
  void on_greeting(member_link_t& link, const member_id_t& id) noexcept;
  void on_closed(member_link_t& link, const char* cause) noexcept;
  void on_dropped(const links::shm::pool_t::chunk_t& chunk) noexcept;

  void open_pool() noexcept;
  void dial(member_t& member) noexcept;
  member_link_t* open_link(os::descriptor_t socket, member_link_t::side_t side) noexcept;
  member_t* add(const member_id_t& id) noexcept;
  void forget(member_t& member) noexcept;
  void on_out_of_memory(const member_id_t& id) noexcept;
  void scan_again_soon() noexcept;
  template <class Match>
  member_t* find(Match match) noexcept;

  links::context_t& context_;
  std::atomic<bool>& scanned_;
  member_id_t id_;
  directory_t directory_;
  links::acceptor_t acceptor_;
  mem::list_t<member_t> members_;
  mem::list_t<member_link_t> links_;
  links::shm::pool_t* pool_ = nullptr;  ///< the graph's
  os::descriptor_t spare_;  ///< given up for the moment in which a chunk of memory needs one
  std::atomic<int> join_error_{0};
  bool closing_ = false;
};

}  // namespace tr::host
