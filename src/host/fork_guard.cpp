#include "host/fork_guard.hpp"

namespace tr::host {
namespace {

constinit os::mutex_t nodes_mutex;
constinit mem::list_t<node_t> nodes;

}  // namespace

bool fork_guard_t::install() noexcept {
  return pthread_atfork(before, [] { after(false); }, [] { after(true); }) == 0;
}

bool fork_guard_t::add(node_t& node) noexcept {
  if (!os::once<install>()) return false;
  // Registering takes milliseconds once the process has a second thread, so it is done first.
  (void)os::can_fence_all_threads();
  const std::lock_guard lock(nodes_mutex);
  nodes.push_back(node);
  return true;
}

void fork_guard_t::remove(node_t& node) noexcept {
  const std::lock_guard lock(nodes_mutex);
  nodes.remove(node);
}

bool fork_guard_t::is_in_any_round() noexcept {
  const std::lock_guard lock(nodes_mutex);
  for (node_t& node : nodes) {
    if (node.state() != node_t::state_t::inherited && node.driver_.loop().is_in_round())
      return true;
  }
  return false;
}

void fork_guard_t::before() noexcept {
  nodes_mutex.lock();
  graph::reclaimer_t::before_fork();
  os::descriptor_t::before_fork();
  os::block_cache_t::lock_depot();
}

void fork_guard_t::after(bool in_child) noexcept {
  os::block_cache_t::unlock_depot();
  os::descriptor_t::after_fork(in_child);
  graph::reclaimer_t::after_fork(in_child);
  // Their locks may be held by threads that are not here, so they are never touched again.
  for (node_t& node : nodes) {
    if (in_child) node.state_.store(node_t::state_t::inherited);
  }
  nodes_mutex.unlock();
}

}  // namespace tr::host
