#include "host/node.hpp"

#include "host/fork_guard.hpp"

// A node's life, from opening to its last reference.
namespace tr::host {
namespace {

constexpr pthread_t kWhicheverThread = ~pthread_t{};

}  // namespace

node_t::node_t(mem::block_source_t& source, const node_config_t& config) noexcept
    : node_base_t(source,
                  {.on_room = bind_hook<&node_t::on_room>(this),
                   .unix_time = {[](void*, std::uint64_t& time) { time = os::unix_time(); }}},
                  config.limits, bind_hook<&node_t::schedule, net::instant_t>(this)),
      config_(config),
      driver_(config.spin, {.after_round = bind_hook<&node_t::after_round>(this),
                            .after_turn = bind_hook<&node_t::after_turn>(this),
                            .thread_ended = bind_hook<&node_t::release>(this)}),
      context_{driver_.loop(), router_, config.log, config.max_peers, config.handshake_timeout},
      scratch_(source) {
  router_.on_first_refusal = {[](void* context, std::string_view text) {
                                static_cast<links::context_t*>(context)->log(
                                    links::level_t::warning, "%.*s", static_cast<int>(text.size()),
                                    text.data());
                              },
                              &context_};
}

node_t* node_t::open(mem::block_source_t& source, const node_config_t& config) noexcept {
  auto* node = mem::create<node_t>(source, source, config);
  if (node && fork_guard_t::add(*node)) return node;
  mem::destroy(source, node);
  return nullptr;
}

void node_t::reclaim() noexcept {
  fork_guard_t::remove(*this);
  mem::destroy(source(), this);
}

status_t node_t::refuse() const noexcept {
  return os::fail(status_t::closed, state() == state_t::inherited
                                        ? "the node belongs to the parent process; open a new one"
                                        : "the node has been shut down or closed");
}

void node_t::on_room() noexcept {
  signals_.notify(kGeneral);
  router_.on_room();
}

void node_t::schedule(net::instant_t when) noexcept { driver_.loop().schedule(*this, when); }

void node_t::on_timer() noexcept {
  close_all(leaving_);
  router_.service(driver_.loop().round_start());
}

// Shutting down may happen in a signal handler, so the work of it is done here.
void node_t::after_round() noexcept {
  if (is_open()) return;
  if (closes_after_turn_.load() == kWhicheverThread) driver_.end_turn();
  if (!router_.has_stopped()) driver_.loop().as_round([&] { router_.stop(); });
}

void node_t::after_turn() noexcept {
  pthread_t closer = closes_after_turn_.load();
  if (closer != pthread_self() && closer != kWhicheverThread) return;
  if (closes_after_turn_.compare_exchange_strong(closer, {})) (void)close();
}

void node_t::shut_down() noexcept {
  state_t expected = state_t::open;
  if (!state_.compare_exchange_strong(expected, state_t::shut_down)) return;
  const int error = errno;
  if (driver_.is_open()) driver_.loop().kick();
  beacons_.light();
  signals_.notify(os::kAllChannels);
  errno = error;
}

status_t node_t::close() noexcept {
  if (state() == state_t::inherited) return refuse();
  shut_down();
  state_.store(state_t::closed);
  if (driver_.loop().is_in_round()) {
    closes_after_turn_.store(pthread_self());
    driver_.end_turn();
    router_.stop();
    return status_t::ok;
  }
  router_.stop();
  if (graph::reclaimer_t::in_callback()) {
    graph::reclaimer_t::defer(late_close_);
    return status_t::ok;
  }
  // Another node's links must not wait for this one's thread, which may be waiting for them.
  if (driver_.has_thread() && fork_guard_t::is_in_any_round()) {
    const node_ref_t alive = node_ref_t::retain(this);
    closes_after_turn_.store(kWhicheverThread);
    driver_.loop().kick();
    return status_t::ok;
  }
  const status_t status = finish_close();
  release();
  return status;
}

status_t node_t::finish_close() noexcept {
  constexpr std::int64_t kFlushTime = 2 * os::kSecond;
  status_t status = status_t::ok;
  closer_.store(pthread_self());
  if (driver_.is_open()) {
    driver_.stop_thread();
    status = flush(os::deadline_after(kFlushTime));
    os::message_t cause;
    cause.format("%s", os::last_error());
    close_endpoints();
    if (failed(status)) os::fail(status, "%s", cause.text());
  }
  closer_.store({});
  end_subscriptions();
  return status;
}

}  // namespace tr::host
