#include "terminus.hpp"

#include <tracer/graph/branch_write.hpp>
#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/thunk.hpp>

#include "mount_vertices.hpp"

namespace tr::net {
namespace {

using graph::right_t;
using wire::op_t;
using level_mode_t = wire::level_t::mode_t;

bool is_subscribe(std::span<const wire::level_t> field) noexcept {
  return field.size() == 1 && field[0].name == kSubscribersField &&
         field[0].mode == level_mode_t::append;
}

// A report of nothing only asks whether the node runs, and a refusal answers that too.
bool is_ping(op_t op, std::span<const wire::level_t> field) noexcept {
  return config_t::kReports && op == op_t::read && field.size() == 1 &&
         field[0].name == kReportField && field[0].mode == level_mode_t::indexed &&
         field[0].index == 0;
}

}  // namespace

terminus_t::terminus_t(peer_t& peer, const wire::fwd_t& request, graph::value_t* block,
                       instant_t now) noexcept
    : peer_(peer),
      router_(peer.router),
      graph_(peer.router.graph()),
      request_(request),
      block_(block),
      now_(now),
      seed_(seed_t::parse(wire::last_segment(request.src))) {}

void terminus_t::serve() noexcept {
  wire::field_t field;
  const bool is_valid = field.read(request_.field);
  const bool wants_reply = !request_.src.empty() && !seed_.is(seed_t::kind_t::group_write);
  if (!wants_reply && (request_.op != op_t::write || request_.asks_binding ||
                       (is_valid && is_subscribe(field.levels())))) {
    return;
  }
  status_t status = status_t::ok;
  if (request_.op > op_t::reply) {
    status = status_t::type_mismatch;
  } else if (!is_valid || wire::check_key(request_.dst) != wire::path_fault_t::none) {
    status = status_t::invalid_path;
  } else if (wants_reply) {
    status = check_debt();
  }
  if (!failed(status)) status = run(field.levels());
  if (!replies_now_) return;
  const bool writes_value = is_write() && !request_.field;
  if (writes_value ? failed(status)
                   : status == status_t::denied && !is_ping(request_.op, field.levels())) {
    router_.note_refusal(peer_, request_, status, why_);
  }
  outcome_t outcome =
      writes_value ? inbound_.conclude(request_, status) : outcome_t{status, std::move(result_)};
  if (wants_reply) peer_.replies.send(return_address_t::of(request_), std::move(outcome));
}

// A peer that asks and does not read is refused, and in the end dropped.
status_t terminus_t::check_debt() noexcept {
  // A small node has run out of memory long before.
  if constexpr (config_t::kIsSmall) return status_t::ok;
  constexpr std::size_t kMaxDebt = std::size_t{64} << 20;
  constexpr std::size_t kMaxRefusalBytes = std::size_t{16} << 20;
  const mem::guard_scope_t lock(peer_.guard);
  peer_.reply_debt = std::min(peer_.reply_debt, peer_.link->queued());
  if (peer_.is_member() || peer_.reply_debt <= kMaxDebt) return status_t::ok;
  if (peer_.reply_debt > kMaxDebt + peer_.max_frame + kMaxRefusalBytes) {
    peer_.link->abort("it sends requests and does not read the replies");
  }
  // Credit and unsubscribing are how it catches up.
  return request_.op == op_t::write && request_.argument && request_.field &&
                 !request_.argument.is(wire::type_t::subscriber)
             ? status_t::ok
             : status_t::backpressure;
}

status_t terminus_t::run(levels_t field) noexcept {
  if (!may(rights_t::read)) return status_t::denied;
  const graph::graph_t::found_t found = graph_.find(request_.dst);
  if (request_.op == op_t::write && field.empty()) return write(found);
  if (request_.op != op_t::await && !field.empty() && field[0].name == kSubscribersField) {
    return on_subscribers(field, found.vertex != nullptr);
  }
  if (config_t::kReports && request_.op == op_t::read && field.size() == 1 &&
      field[0].name == kReportField) {
    return on_report(field[0]);
  }
  if (!found.vertex) return status_t::not_found;
  if (request_.op == op_t::await && request_.field) return status_t::no_such_field;
  if (!field.empty()) return on_field(field, *found.vertex);
  if (!may(*found.vertex, right_t::read)) return status_t::denied;
  return request_.op == op_t::await ? await() : read(*found.vertex);
}

status_t terminus_t::on_field(levels_t field, graph::vertex_t& vertex) noexcept {
  if (is_write() && !request_.argument) return status_t::type_mismatch;
  const std::string_view name = field[0].name;
  if (name == "children") return on_children(field, vertex);
  if constexpr (!config_t::kHasVertexExtras) return status_t::no_such_field;
  if (name == "schema") return on_schema(field, vertex);
  if (name == "settings") return on_settings(field, vertex);
  if (name == "identity") return on_identity(field);
  if (name == "acl") return on_acl(field, vertex);
  return status_t::no_such_field;
}

graph::value_ref_t terminus_t::copy_argument() noexcept {
  if (request_.argument.header.length > router_.limits().max_value) return {};
  return graph::value_ref_t::adopt(take_value(peer_.source, request_.argument, nullptr));
}

status_t terminus_t::result_of(const wire::writer_t& out) noexcept {
  outcome_t outcome = outcome_of(out, peer_.source);
  result_ = std::move(outcome.result);
  return outcome.status;
}

status_t terminus_t::read(const graph::vertex_t& vertex) noexcept {
  if (!seed_.is(seed_t::kind_t::own_value) && !graph::is_handler(vertex)) {
    wire::writer_t branch(peer_.source, peer_.max_frame);
    if (graph_.write_branch(vertex, branch, peer_.subject())) return result_of(branch);
  }
  if constexpr (config_t::kHasVertexExtras)
    return answer_with(graph::read(vertex, peer_.subject()));
  result_ = vertex.slot.load();
  return result_ ? status_t::ok : status_t::not_found;
}

bool terminus_t::is_invited(bytes_t key) noexcept {
  if constexpr (!config_t::kHasVertexExtras) return false;
  return (inbound_write_t::is_awaited(peer_, key) || graph_.is_open_for_creation(key)) &&
         !router_.find_mount(key);
}

status_t terminus_t::check_creation(bytes_t key) noexcept {
  const bool may_create = may(rights_t::admin) ? !router_.find_mount(key) : is_invited(key);
  return may_create && graph_.allows_creating(peer_.subject(), key) ? status_t::ok
                                                                    : status_t::denied;
}

bool terminus_t::has_quota(std::size_t vertices) noexcept {
  if (!is_below(peer_.vertices_created + vertices - 1)) {
    why_ = "it has created its limit of vertices";
  } else if (!peer_.is_member() && graph_.size() + vertices > router_.limits().max_vertices) {
    why_ = "the node has its limit of vertices";
  }
  return why_.empty();
}

result_t<graph::vertex_t*> terminus_t::create(bytes_t key) noexcept {
  // Ancestors count too, or one write could make hundreds of vertices for the price of one.
  const std::size_t missing = std::max<std::size_t>(graph_.count_missing(key), 1);
  graph::vertex_t* vertex = has_quota(missing) ? graph_.open(key) : nullptr;
  if (!vertex) return std::unexpected(status_t::backpressure);
  peer_.vertices_created += missing;
  return vertex;
}

status_t terminus_t::write(const graph::graph_t::found_t& found) noexcept {
  const bytes_t key = request_.dst;
  if (router_.has_stopped()) return status_t::link_down;
  if (!request_.argument) {
    return found.registered ? status_t::type_mismatch : status_t::not_found;
  }
  if (!may(rights_t::write)) return status_t::denied;
  const bool is_run = config_t::kRoutes && seed_.is_run();
  const std::size_t size = request_.argument.header.length;
  const bool is_too_large = size > router_.limits().max_value;
  if (is_too_large && !is_run) return status_t::backpressure;
  if (is_run && !request_.argument.is(wire::type_t::value)) return status_t::type_mismatch;
  // A forwarder takes such a write for a delivery, and passes it on whatever its sender's rights.
  if (seed_t::parse(wire::last_segment(key)).is(seed_t::kind_t::subscription)) {
    return status_t::not_found;
  }
  const bool is_branch = graph::branch_write_t::is_branch(request_.argument.header, found.vertex);
  const bool exists = is_branch ? found.vertex != nullptr : found.registered;
  if (!exists && !is_invited(key)) return status_t::not_found;
  if (!graph_.allows(peer_.subject(), key, right_t::write) ||
      (!exists && failed(check_creation(key)))) {
    return status_t::denied;
  }
  if (is_branch) return write_branch(exists);

  const std::size_t threshold = config_t::kHasVertexExtras && block_ && exists
                                    ? graph::policy_of(*found.vertex).share_threshold_bytes
                                    : config_t::kShareThresholdBytes;
  auto value = graph::value_ref_t::adopt(
      is_too_large ? nullptr : take_value(peer_.source, request_.argument, block_, threshold));
  if (!value && !is_run) return status_t::backpressure;
  const result_t<graph::vertex_t*> vertex = exists ? found.vertex : create(key);
  if (!vertex) return vertex.error();

  inbound_.count(size, publish(**vertex, value.leak(), inbound_.lost()));
  if (is_run) publish_rest(**vertex);
  if (is_run || !failed(inbound_.refusal())) inbound_.check_room(**vertex);
  return inbound_.refusal();
}

// Consumes the value; null stands for one that could not be kept.
[[gnu::always_inline]] inline status_t terminus_t::publish(graph::vertex_t& vertex,
                                                           const graph::value_t* value,
                                                           std::uint64_t lost) noexcept {
  if (!value) return status_t::backpressure;
  graph::delivery_t delivery(*value, vertex, inbound_.traits());
  delivery.lost = lost;
  return graph::publish(vertex, delivery, peer_.subject());
}

void terminus_t::publish_rest(graph::vertex_t& vertex) noexcept {
  for (wire::reader_t more(request_.rest); const wire::tlv_t value = more.next();) {
    status_t status = status_t::backpressure;
    if (router_.has_stopped()) {
      status = status_t::link_down;
    } else if (!value.is(wire::type_t::value)) {
      status = status_t::type_mismatch;
    } else if (value.header.length <= router_.limits().max_value) {
      status = publish(vertex, take_value(peer_.source, value, nullptr), 0);
    }
    inbound_.count(value.header.length, status);
  }
}

status_t terminus_t::write_branch(bool exists) noexcept {
  if constexpr (!config_t::kHasVertexExtras) return status_t::type_mismatch;
  using graph::branch_write_t;
  const graph::value_ref_t tree = copy_argument();
  if (!tree) return status_t::backpressure;
  // The addressed vertex is counted as a step, and its ancestors here.
  std::size_t missing =
      exists ? 0 : std::max<std::size_t>(graph_.count_missing(request_.dst), 1) - 1;
  auto gate = [&](branch_write_t::step_t& step) {
    const graph::graph_t::found_t found = graph_.find(step.key);
    if (!found.vertex && !has_quota(++missing)) {
      step.status = status_t::backpressure;
    } else if (step.has_value && (!graph_.allows(peer_.subject(), step.key, right_t::write) ||
                                  (!found.registered && failed(check_creation(step.key))))) {
      step.status = status_t::denied;
    }
  };

  branch_write_t branch(graph_, *tree, peer_.subject(), inbound_.traits());
  status_t status = branch.prepare(request_.dst, graph::thunk(gate));
  if (failed(status)) return status;
  graph::vertex_t* top = graph_.find(request_.dst).vertex;
  if (top) peer_.vertices_created += missing;
  status = branch.store();
  (void)branch.notify(inbound_.lost());
  inbound_.count(request_.argument.header.length, status);
  if (top && !failed(status)) inbound_.check_room(*top);
  return status;
}

status_t terminus_t::await() noexcept {
  if constexpr (!kHoldsReplies) return status_t::type_mismatch;
  const status_t status = peer_.replies.send_on_write(return_address_t::of(request_), request_.dst,
                                                      await_deadline(request_, now_));
  return failed(status) ? status : reply_later();
}

}  // namespace tr::net
