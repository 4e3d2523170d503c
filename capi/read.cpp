#include <tracer/graph/recent.hpp>
#include <tracer/graph/store.hpp>
#include <tracer/net/request.hpp>

#include "remote.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

using graph::value_ref_t;
using net::request_t;

// All are asked at once, and the first to have a value wins.
status_t ask_members(tracer_vertex& vertex, std::int64_t timeout, value_ref_t& out) noexcept {
  node_t& node = *vertex.node;
  mem::vector_t<net::peer_ref_t> members(node.source());
  if (config_t::kHasDomain && timeout != 0 && !node.router().list_members(members))
    return out_of_memory();
  if (members.empty()) return nothing_stored(vertex.path_text());
  if (node.would_wait_for_itself()) return node_t::refuse_to_wait();

  wire::key_t key;
  vertex.local->append_key(key);
  mem::vector_t<mem::owned_t<request_t>> requests(node.source());
  for (const net::peer_ref_t& member : members) {
    auto request = mem::make_owned<request_t>(node.source());
    if (!request || !requests.push_back(std::move(request))) return out_of_memory();
    requests.back()->start(
        *member, {.kind = request_t::kind_t::own_value, .key = key.bytes(), .is_for_domain = true});
  }

  const request_t* unanswered = nullptr;
  bool ran_out = false;
  const status_t status = node.wait(node_t::kGeneral, answer_deadline(node, timeout), [&] {
    unanswered = nullptr;
    for (const auto& request : requests) {
      const net::outcome_t* outcome = request->outcome();
      if (!outcome) unanswered = request.get();
      if (outcome && !out) out = outcome->result;
      ran_out |= outcome && outcome->status == status_t::backpressure;
    }
    return out || !unanswered;
  });
  if (out) return status_t::ok;
  if (status == status_t::timeout) {
    return fail(status, "the member %s did not answer in time", unanswered->peer().mount->text());
  }
  if (failed(status)) return status;
  return ran_out ? out_of_memory() : nothing_stored(vertex.path_text());
}

[[gnu::noinline]] tracer_status_t read_elsewhere(tracer_vertex& vertex, std::int64_t timeout,
                                                 const tracer_value_t** out) noexcept {
  value_ref_t value;
  const status_t status = !vertex.is_remote()
                              ? ask_members(vertex, timeout, value)
                              : ask_peer(vertex, request_t::kind_t::own_value, timeout, value);
  *out = to_c(value.leak());
  return to_c(status);
}

[[gnu::noinline]] tracer_status_t read_managed(tracer_vertex& vertex, std::int64_t timeout,
                                               const tracer_value_t** out) noexcept {
  const auto alive = mem::ref_t<tracer_vertex>::retain(&vertex);
  const status_t status = give(graph::read(*vertex.local), out);
  if (!failed(status)) return TRACER_OK;
  const bool answered =
      vertex.local->is(graph::vertex_t::kRetired) || graph::is_handler(*vertex.local);
  return answered ? to_c(explain(vertex, status)) : read_elsewhere(vertex, timeout, out);
}

/// Keeps the first value written to one vertex, here or by a member.
class watcher_t final : public net::subscription_t {
 public:
  explicit watcher_t(node_t& node) noexcept
      : subscription_t(on_sample, this, kWatcher), node_(node_ref_t::retain(&node)) {
    wants_latest = true;
  }

  [[nodiscard]] const graph::value_t* first() const noexcept { return first_.load(); }

 private:
  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept {
    auto& self = *static_cast<watcher_t*>(ctx);
    const graph::value_t* none = nullptr;
    value_ref_t value = value_ref_t::retain(sample->value);
    if (!self.first_.compare_exchange_strong(none, value.get())) return;
    (void)value.leak();
    self.node_->signals().notify(node_t::kGeneral);
  }

  void destroy() noexcept override {
    if (const graph::value_t* value = first()) value->release();
    const node_ref_t last = std::move(node_);
    mem::destroy(last->source(), this);
  }

  node_ref_t node_;
  std::atomic<const graph::value_t*> first_{nullptr};
};

status_t await_local(tracer_vertex& vertex, std::int64_t timeout, value_ref_t& out) noexcept {
  node_t& node = *vertex.node;
  if (timeout == 0) return nothing_written(vertex.path_text());
  if (node.would_wait_for_itself()) return node_t::refuse_to_wait();
  const auto watcher = mem::ref_t<watcher_t>::adopt(mem::create<watcher_t>(node.source(), node));
  if (!watcher) return out_of_memory();
  wire::key_t key;
  vertex.local->append_key(key);
  status_t status = node.router().subscribe(*watcher, key.bytes());
  if (failed(status)) return status == status_t::closed ? node.refuse() : out_of_memory();

  status = node.wait(node_t::kGeneral, deadline_after(timeout), [&] { return watcher->first(); });
  node.router().unsubscribe(*watcher);
  if (!failed(status)) out = value_ref_t::retain(watcher->first());
  return status == status_t::timeout ? nothing_written(vertex.path_text()) : status;
}

}  // namespace

tracer_status_t tracer_read(tracer_vertex_t* vertex, int64_t timeout_ns,
                            const tracer_value_t** out) {
  if (out) *out = nullptr;
  if (!vertex || !out) return null_argument(__func__);
  if (!vertex->node->is_open()) return to_c(vertex->node->refuse());
  if (vertex->local && !vertex->local->is_plain()) return read_managed(*vertex, timeout_ns, out);
  const graph::value_t* stored =
      vertex->local ? graph::recent_t::load(vertex->local->slot).leak() : nullptr;
  if (!stored) return read_elsewhere(*vertex, timeout_ns, out);
  *out = to_c(stored);
  return TRACER_OK;
}

tracer_status_t tracer_await(tracer_vertex_t* vertex, int64_t timeout_ns,
                             const tracer_value_t** out) {
  if (out) *out = nullptr;
  if (!vertex || !out) return null_argument(__func__);
  if (!vertex->node->is_open()) return to_c(vertex->node->refuse());
  value_ref_t value;
  const status_t status = !vertex->is_remote()
                              ? await_local(*vertex, timeout_ns, value)
                              : ask_peer(*vertex, request_t::kind_t::await, timeout_ns, value);
  *out = to_c(value.leak());
  return to_c(status);
}
