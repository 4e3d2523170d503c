#include <sys/epoll.h>

#include "pull_sub.hpp"

// The descriptors that an application's own loop can poll.
using namespace tr;
using namespace tr::capi;

result_t<int> pull_sub_t::fd() noexcept {
  if (node->state() > node_t::state_t::shut_down) return std::unexpected(node->refuse());
  const mem::guard_scope_t lock(guard_);
  if (readiness_.pollable) return readiness_.pollable.get();

  host::beacons_t::loan_t shutdown = node->beacons().borrow();
  os::descriptor_t ready = shutdown ? os::open_eventfd() : os::descriptor_t();
  os::descriptor_t set = ready ? os::open_epoll() : os::descriptor_t();
  epoll_event readable{.events = EPOLLIN, .data = {}};
  if (!set || epoll_ctl(set.get(), EPOLL_CTL_ADD, ready.get(), &readable) != 0 ||
      epoll_ctl(set.get(), EPOLL_CTL_ADD, shutdown->event.get(), &readable) != 0) {
    return std::unexpected(
        fail(status_t::system, "cannot make a descriptor: %s", os::describe_errno(errno)));
  }
  readiness_.event = std::move(ready);
  readiness_.shutdown = std::move(shutdown);
  readiness_.pollable = std::move(set);
  show_readiness();
  return readiness_.pollable.get();
}

int tracer_node_fd(tracer_node_t* handle) {
  if (!handle) return null_argument(__func__);
  return with_node(handle, [](node_t& node) {
    const result_t<int> fd = node.poll_fd();
    return fd ? static_cast<status_t>(*fd) : fd.error();
  });
}

int tracer_sub_fd(tracer_sub_t* sub) {
  if (!sub) return null_argument(__func__);
  pull_sub_t* pull = sub->as_pull();
  if (!pull) return not_a_pull_subscription();
  const result_t<int> fd = pull->fd();
  return fd ? *fd : to_c(fd.error());
}
