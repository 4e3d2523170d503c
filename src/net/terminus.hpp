#pragma once

#include <tracer/graph/acl.hpp>
#include <tracer/net/inbound_write.hpp>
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
  using levels_t = std::span<const wire::level_t>;

  // Each step returns the reply's status. These two say what else there is to it.
  status_t answer_with(result_t<graph::value_ref_t> value) noexcept {
    if (!value) return value.error();
    result_ = std::move(*value);
    return status_t::ok;
  }
  /// No reply is due now.
  status_t reply_later() noexcept {
    replies_now_ = false;
    return status_t::ok;
  }

  static bool is_scalar(const wire::level_t& level) noexcept {
    return level.mode == wire::level_t::mode_t::scalar;
  }
  [[nodiscard]] bool is_write() const noexcept { return request_.op == wire::op_t::write; }
  /// The TLV that `write` makes, as a result.
  template <class Write>
  status_t result(Write write) noexcept {
    wire::writer_t out(peer_.source, peer_.max_frame);
    write(out);
    return result_of(out);
  }
  status_t result_of(const wire::writer_t& out) noexcept;

  [[nodiscard]] bool may(rights_t rights) const noexcept { return peer_.rights >= rights; }
  [[nodiscard]] bool may(const graph::vertex_t& vertex, graph::right_t right) const noexcept {
    return graph::allows(peer_.subject(), vertex, right);
  }
  [[nodiscard]] bool is_below(std::size_t used) const noexcept {
    return peer_.is_member() || used < router_.limits().max_per_peer;
  }
  status_t check_debt() noexcept;
  status_t run(levels_t field) noexcept;
  status_t read(const graph::vertex_t& vertex) noexcept;
  status_t write(const graph::graph_t::found_t& found) noexcept;
  status_t write_branch(bool exists) noexcept;
  status_t publish(graph::vertex_t& vertex, const graph::value_t* value,
                   std::uint64_t lost) noexcept;
  void publish_rest(graph::vertex_t& vertex) noexcept;
  status_t await() noexcept;

  /// Whether the application has invited peers to create the vertex at `key`.
  [[nodiscard]] bool is_invited(bytes_t key) noexcept;
  [[nodiscard]] status_t check_creation(bytes_t key) noexcept;
  [[nodiscard]] bool has_quota(std::size_t vertices) noexcept;
  result_t<graph::vertex_t*> create(bytes_t key) noexcept;
  /// The request's payload as a value of its own; nothing if it is too large or memory ran out.
  graph::value_ref_t copy_argument() noexcept;

  status_t on_field(levels_t field, graph::vertex_t& vertex) noexcept;
  /// Whether the peer may write one of the vertex's fields.
  [[nodiscard]] bool may_change(const graph::vertex_t& vertex,
                                graph::right_t right) const noexcept {
    return may(rights_t::write) && may(vertex, right);
  }
  status_t on_children(levels_t field, const graph::vertex_t& vertex) noexcept;
  status_t create_child(const graph::vertex_t& parent) noexcept;
  status_t on_schema(levels_t field, const graph::vertex_t& vertex) noexcept;
  status_t on_settings(levels_t field, const graph::vertex_t& vertex) noexcept;
  status_t on_app_field(levels_t name, const graph::vertex_t& vertex) noexcept;
  status_t on_report(const wire::level_t& level) noexcept;
  status_t on_identity(levels_t field) noexcept;
  status_t on_acl(levels_t field, graph::vertex_t& vertex) noexcept;

  status_t on_subscribers(levels_t field, bool exists) noexcept;
  status_t read_subscribers(const wire::level_t& level) noexcept;
  status_t subscribe() noexcept;
  status_t write_slot(std::uint16_t slot) noexcept;

  peer_t& peer_;
  router_t& router_;
  graph::graph_t& graph_;
  const wire::fwd_t& request_;
  graph::value_t* block_;
  instant_t now_;
  bool replies_now_ = true;
  graph::value_ref_t result_;
  seed_t seed_;
  inbound_write_t inbound_{peer_, seed_};
  std::string_view why_;  ///< it is refused, where its status does not say
};

}  // namespace tr::net
