#include "remote.hpp"

namespace tr::capi {
namespace {

using graph::value_ref_t;
using net::request_t;
using kind_t = request_t::kind_t;
using remote_t = tracer_vertex::remote_t;

request_t::question_t question_of(const remote_t& remote, kind_t kind, std::int64_t timeout,
                                  value_ref_t payload) noexcept {
  return {kind, remote.key(), std::move(payload), timeout < 0 ? net::kNever / 2 : timeout};
}

// Only an await may wait for ever.
std::int64_t deadline_of(const node_t& node, kind_t kind, std::int64_t timeout) noexcept {
  return kind == kind_t::await ? deadline_after(timeout) : answer_deadline(node, timeout);
}

status_t explain(node_t& node, const remote_t& remote, kind_t kind, status_t status) noexcept {
  const char* path = remote.path->text();
  if (!failed(status)) return status;
  if (!node.is_open()) return node.refuse();
  if (remote.peer->group) return in_a_group(path);
  if (status == status_t::link_down &&
      node.router().state_of(*remote.peer) != net::link_state_t::up) {
    return node.explain_link_down(*remote.peer);
  }
  if (status == status_t::link_down) return fail(status, "a link on the way to %s is down", path);
  if (status == status_t::timeout) {
    return kind == kind_t::await ? nothing_written(path)
                                 : fail(status, "%s did not answer in time", path);
  }
  if (status == status_t::not_found && kind == kind_t::own_value) return nothing_stored(path);
  if (status == status_t::no_such_field && kind == kind_t::report) {
    return fail(status, "%s is on a plain v1 node, which gives no report", path);
  }
  if (status == status_t::backpressure && kind == kind_t::report) {
    return fail(status, "the report on %s is too large for a frame; ask for less", path);
  }
  if (status == status_t::too_large) {
    return fail(status, "the value for %s does not fit in its link's frame of %zu bytes", path,
                remote.peer->max_frame.load());
  }
  return fail(status, "%s was refused: %s", path, status_name(status));
}

/// A request that calls the application back, and then disposes of itself.
class async_t {
 public:
  async_t(tracer_vertex& vertex, tracer_reply_fn fn, void* ctx) noexcept
      : node_(vertex.node), remote_(vertex.remote()), fn_(fn), ctx_(ctx) {
    node_->callback_count.fetch_add(1);
  }
  ~async_t() { node_->callback_count.fetch_sub(1); }

  static status_t start(tracer_vertex& vertex, kind_t kind, value_ref_t payload,
                        std::int64_t timeout, tracer_reply_fn fn, void* ctx) noexcept {
    node_t& node = *vertex.node;
    auto call = mem::make_owned<async_t>(node.source(), vertex, fn, ctx);
    if (!call) return out_of_memory();
    const status_t status = call->request_.start(
        *call->remote_.peer, question_of(call->remote_, kind, timeout, std::move(payload)),
        deadline_of(node, kind, timeout), bind_hook<&async_t::finish>(call.get()));
    if (failed(status)) return explain(node, call->remote_, kind, status);
    (void)call.release();  // NOLINT(bugprone-unused-return-value): `finish` owns it now
    return status_t::ok;
  }

 private:
  void finish() noexcept {
    const net::outcome_t& outcome = *request_.outcome();
    fn_(ctx_, to_c(explain(*node_, remote_, request_.kind(), outcome.status)),
        to_c(outcome.result.get()));
    const node_ref_t last = node_;
    mem::destroy(last->source(), this);
  }

  node_ref_t node_;
  remote_t remote_;
  request_t request_;
  tracer_reply_fn fn_;
  void* ctx_;
};

template <class Call>
tracer_status_t with_remote(tracer_vertex& vertex, Call call) noexcept {
  if (!vertex.node->is_open()) return to_c(vertex.node->refuse());
  if (!vertex.local) return to_c(call());
  return to_c(fail(status_t::invalid_argument, "%s is on this node, not under a mount",
                   vertex.path_text()));
}

/// Runs `call` with a copy of the bytes, as a value.
template <class Call>
tracer_status_t with_payload(tracer_vertex& vertex, const void* data, std::size_t size,
                             Call call) noexcept {
  return with_remote(vertex, [&] {
    if (size > vertex.remote().peer->max_frame) {
      return fail(status_t::too_large,
                  "a value of %zu bytes for %s does not fit in its link's frame of %zu", size,
                  vertex.path_text(), vertex.remote().peer->max_frame.load());
    }
    auto value = value_ref_t::adopt(
        graph::value_t::copy(vertex.node->source(), wire::header_t::of(wire::type_t::value, size),
                             bytes_at(data, size)));
    return value ? call(std::move(value)) : out_of_memory();
  });
}

status_t ask(node_t& node, const remote_t& remote, request_t::question_t question,
             std::int64_t timeout, value_ref_t& out) noexcept {
  if (timeout != 0 && node.would_wait_for_itself()) return node_t::refuse_to_wait();
  request_t request;
  request.start(*remote.peer, std::move(question));
  status_t status = node.wait(node_t::kGeneral, deadline_of(node, request.kind(), timeout),
                              [&] { return request.outcome(); });
  if (!failed(status)) {
    status = request.outcome()->status;
    out = request.outcome()->result;
  }
  return explain(node, remote, request.kind(), status);
}

}  // namespace

status_t ask_peer(tracer_vertex& vertex, kind_t kind, std::int64_t timeout, value_ref_t& out,
                  value_ref_t payload) noexcept {
  return ask(*vertex.node, vertex.remote(),
             question_of(vertex.remote(), kind, timeout, std::move(payload)), timeout, out);
}

result_t<value_ref_t> ask_peer(node_t& node, const net::peer_ref_t& peer, bytes_t key,
                               request_t::question_t question, std::int64_t timeout) noexcept {
  const remote_t remote{peer, graph::origin_t::make(node.source(), key)};
  if (!remote.path) return std::unexpected(out_of_memory());
  question.key = remote.key();
  value_ref_t result;
  const status_t status = ask(node, remote, std::move(question), timeout, result);
  if (failed(status)) return std::unexpected(status);
  return result;
}

}  // namespace tr::capi

using namespace tr;
using namespace tr::capi;

tracer_status_t tracer_write(tracer_vertex_t* vertex, const void* data, size_t len,
                             int64_t timeout_ns) {
  if (!vertex || (!data && len != 0)) return null_argument(__func__);
  return with_payload(*vertex, data, len, [&](value_ref_t value) {
    value_ref_t nothing;
    return ask_peer(*vertex, kind_t::write, timeout_ns, nothing, std::move(value));
  });
}

tracer_status_t tracer_write_async(tracer_vertex_t* vertex, const void* data, size_t len,
                                   int64_t timeout_ns, tracer_reply_fn fn, void* ctx) {
  if (!vertex || (!data && len != 0) || !fn) return null_argument(__func__);
  return with_payload(*vertex, data, len, [&](value_ref_t value) {
    return async_t::start(*vertex, kind_t::write, std::move(value), timeout_ns, fn, ctx);
  });
}

tracer_status_t tracer_read_async(tracer_vertex_t* vertex, int64_t timeout_ns, tracer_reply_fn fn,
                                  void* ctx) {
  if (!vertex || !fn) return null_argument(__func__);
  return with_remote(
      *vertex, [&] { return async_t::start(*vertex, kind_t::own_value, {}, timeout_ns, fn, ctx); });
}

tracer_status_t tracer_await_async(tracer_vertex_t* vertex, int64_t timeout_ns, tracer_reply_fn fn,
                                   void* ctx) {
  if (!vertex || !fn) return null_argument(__func__);
  return with_remote(
      *vertex, [&] { return async_t::start(*vertex, kind_t::await, {}, timeout_ns, fn, ctx); });
}

tracer_status_t tracer_wire(tracer_vertex_t* producer, const char* target, int64_t timeout_ns) {
  if (!producer || !target) return null_argument(__func__);
  return with_remote(*producer, [&] {
    wire::key_t key;
    if (const status_t status = parse_path(target, key); failed(status)) return status;
    wire::writer_t path(producer->node->source());
    path.opaque(wire::type_t::path, key.bytes());
    const auto header =
        wire::header_t::of(wire::type_t::subscriber, path.bytes().size(), wire::opt::kStructured);
    auto subscriber =
        value_ref_t::adopt(graph::value_t::copy(producer->node->source(), header, path.bytes()));
    if (!path.ok() || !subscriber) return out_of_memory();
    value_ref_t nothing;
    const status_t status =
        ask_peer(*producer, kind_t::wire, timeout_ns, nothing, std::move(subscriber));
    if (status != status_t::invalid_path) return status;
    return fail(status, "cannot wire %s to %s, which must lie below a link that its node dialled",
                producer->path_text(), target);
  });
}
