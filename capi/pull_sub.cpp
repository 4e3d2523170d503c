#include "pull_sub.hpp"

namespace tr::capi {

using mode_t = graph::backlog_t::mode_t;

pull_sub_t::pull_sub_t(node_t& node, const tracer_sub_options_t& options, void* user_ctx) noexcept
    : tracer_sub(node, on_sample, this),
      user_ctx_(user_ctx),
      channel_(node.signals().next_channel()),
      backlog_(node.router().backlogs(),
               options.backlog != 0 ? options.backlog : node.limits().backlog,
               (options.flags & TRACER_SUB_LATEST) != 0 ? mode_t::latest : mode_t::every) {}

void pull_sub_t::on_sample(void* ctx, const graph::sample_t* sample) noexcept {
  auto& self = *static_cast<pull_sub_t*>(ctx);
  bool wakes = false;
  bool lost_unseen = false;
  {
    const mem::guard_scope_t lock(self.guard_);
    graph::delivery_t& delivery = graph::delivery_t::of(sample);
    self.backlog_.offer(delivery, std::exchange(delivery.spares_reference, false));
    self.gatherer_.note_offer();
    self.show_readiness();
    wakes = std::exchange(self.has_waiter_, false);
    lost_unseen = self.backlog_.has_unreported();
  }
  if (wakes) self.node->signals().notify(self.channel_);
  if (lost_unseen) self.on_state(status_t::lagged);
}

bool pull_sub_t::has_room(std::size_t bytes) noexcept {
  if (backlog_.fits(bytes)) return true;
  const mem::guard_scope_t lock(guard_);
  return is(kClosed) || backlog_.ask_room(bytes);
}

std::size_t pull_sub_t::take_queued(std::span<tracer_sample_t> out, bool will_wait) noexcept {
  const mem::guard_scope_t lock(guard_);
  const std::size_t count = std::min(out.size(), backlog_.size());
  gatherer_.note_take(backlog_.size(), count);
  for (tracer_sample_t& sample : out.first(count)) {
    const graph::entry_t entry = backlog_.pop();
    bytes_t payload(entry.value->address(), entry.value->header().length);
    if (!payload.data() && !is(kTakesParts)) payload = entry.value->payload();
    sample = {payload.data(),    payload.size(),
              entry.lost,        static_cast<std::uint32_t>(entry.flags),
              to_c(entry.value), entry.origin};
  }
  if (count == 0) {
    has_waiter_ |= will_wait;
    return 0;
  }
  backlog_.settle();
  show_readiness();
  return count;
}

status_t pull_sub_t::take(std::span<tracer_sample_t> out, std::size_t& taken,
                          std::int64_t timeout) noexcept {
  if (node->state() > node_t::state_t::shut_down) return node->refuse();
  if (timeout != 0 && node->may_spin()) gatherer_.pause();
  taken = take_queued(out, false);
  if (taken != 0) return status_t::ok;
  const status_t status = node->wait(channel_, deadline_after(timeout), [&] {
    taken = take_queued(out, timeout != 0);
    return taken != 0;
  });
  return status == status_t::timeout ? fail(status, "no value came in time") : status;
}

void pull_sub_t::discard() noexcept {
  const graph::section_t section;  // a borrowed value's hook waits for its end
  const mem::guard_scope_t lock(guard_);
  backlog_.clear();
  readiness_ = {};
}

}  // namespace tr::capi

using namespace tr;
using namespace tr::capi;

tracer_status_t tracer_take(tracer_sub_t* sub, tracer_sample_t* out, size_t max, size_t* taken,
                            int64_t timeout_ns) {
  if (taken) *taken = 0;
  if (!sub || !out || !taken) return null_argument(__func__);
  if (max == 0) return to_c(fail(status_t::invalid_argument, "tracer_take needs room for one"));
  pull_sub_t* pull = sub->as_pull();
  return pull ? to_c(pull->take({out, max}, *taken, timeout_ns)) : not_a_pull_subscription();
}

void tracer_samples_release(tracer_sample_t* samples, size_t count) {
  if (!samples) return;
  // A run of samples from one vertex gives its path back in one step.
  std::size_t run = 0;
  for (std::size_t at = 0; at < count; ++at) {
    // A whole copy would use wide loads, which stall on the stores that have just filled it.
    const tracer_value_t* value = samples[at].value;
    const void* origin = samples[at].origin;
    samples[at] = {};
    if (!value) continue;
    from_c(value).release();
    ++run;
    if (at + 1 < count && samples[at + 1].origin == origin) continue;
    static_cast<const graph::origin_t*>(origin)->release(std::exchange(run, 0));
  }
}
