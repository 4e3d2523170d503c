#pragma once

#include <tracer/net/router.hpp>
#include <tracer/wire/field.hpp>

namespace tr::net {

/// Carries out one request that ends at this node, and replies. It runs on the receiving thread,
/// inside a section and with no guard.
class terminus_t {
 public:
  terminus_t(peer_t& peer, const wire::fwd_t& request, graph::value_t* block,
             instant_t now) noexcept;

  void serve() noexcept;

 private:
  /// Nothing when no reply is due now.
  using answer_t = std::optional<outcome_t>;
  using levels_t = std::span<const wire::level_t>;

  static answer_t refuse(status_t status) noexcept { return outcome_t{status, {}}; }
  /// The TLV that `write` makes, as a result.
  template <class Write>
  answer_t result(Write write) noexcept {
    wire::writer_t out(peer_.source, peer_.max_frame);
    write(out);
    return result_of(out);
  }
  answer_t result_of(const wire::writer_t& out) noexcept;

  [[nodiscard]] bool may(rights_t rights) const noexcept { return peer_.rights >= rights; }
  [[nodiscard]] bool is_below(std::size_t used) const noexcept {
    return peer_.is_member() || used < router_.limits().max_per_peer;
  }
  status_t check_debt() noexcept;
  answer_t run(levels_t field) noexcept;
  answer_t read(const graph::vertex_t& vertex) noexcept;
  answer_t write(const graph::graph_t::found_t& found) noexcept;
  result_t<graph::vertex_t*> create() noexcept;
  answer_t await() noexcept;

  answer_t on_subscribers(levels_t field, bool exists) noexcept;
  answer_t read_subscribers(const wire::level_t& level) noexcept;
  answer_t subscribe() noexcept;
  answer_t write_slot(std::uint16_t slot) noexcept;

  peer_t& peer_;
  router_t& router_;
  graph::graph_t& graph_;
  const wire::fwd_t& request_;
  graph::value_t* block_;
  instant_t now_;
  seed_t seed_;
};

}  // namespace tr::net
