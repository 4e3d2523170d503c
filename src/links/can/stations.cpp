#include "links/can/station.hpp"
#include "os/threads.hpp"

// Which stations the process has, and who holds them.
namespace tr::links::can {
namespace {

constinit os::mutex_t mutex;
constinit mem::list_t<station_t> stations;

bool guard_against_fork() noexcept {
  const auto unlock = [] { mutex.unlock(); };
  return pthread_atfork([] { mutex.lock(); }, unlock, unlock) == 0;
}

station_t* find(const context_t& context, const settings_t& settings) noexcept {
  for (station_t& station : stations) {
    if (&station.context == &context && station.settings.is_same_node(settings)) return &station;
  }
  return nullptr;
}

result_t<station_t*> create(context_t& context, const settings_t& settings) noexcept {
  os::descriptor_t number = claim_number(settings);
  if (!number && errno == EADDRINUSE) {
    return std::unexpected(os::fail(
        status_t::in_use, "another node on this machine is number %d on %s; choose another ?node=",
        settings.self.node, settings.interface.data()));
  }
  if (!number) {
    return std::unexpected(
        os::fail(status_t::system, "cannot open a socket: %s", os::describe_errno(errno)));
  }
  auto* station =
      mem::create<station_t>(context.router.source(), context, settings, std::move(number));
  if (!station) return std::unexpected(os::out_of_memory());
  stations.push_back(*station);
  return station;
}

}  // namespace

result_t<station_t*> station_t::claim(context_t& context, const settings_t& settings,
                                      number_t peer) noexcept {
  if (!os::once<guard_against_fork>()) return std::unexpected(os::out_of_memory());
  const std::lock_guard lock(mutex);
  station_t* known = find(context, settings);
  const result_t<station_t*> station = known ? known : create(context, settings);
  if (!station) return station;
  if ((*station)->settings != settings || (*station)->claims_[peer]) {
    return std::unexpected(
        os::fail(status_t::in_use, "this node is number %d on %s already, %s", settings.self.node,
                 settings.interface.data(),
                 (*station)->settings != settings ? "with other options" : "and has that link"));
  }
  (*station)->claims_[peer] = true;
  return station;
}

void station_t::release(number_t peer) noexcept {
  {
    const std::lock_guard lock(mutex);
    claims_[peer] = false;
    if (claims_.any()) return;
    stations.remove(*this);
  }
  if (!has_started_) {
    on_round_end();
  } else if (context.loop.is_in_round()) {
    finish();
  } else {
    is_released_ = true;
    attend();
  }
}

bool station_t::is_dialled(number_t node) noexcept {
  const std::lock_guard lock(mutex);
  return claims_[node];
}

}  // namespace tr::links::can
