#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "host/domain.hpp"
#include "host/kinds.hpp"
#include "host/node.hpp"
#include "os/cancel.hpp"

// A node's links: from URLs to mounted endpoints.
namespace tr::host {
namespace {

using peer_kind_t = net::peer_t::kind_t;
using name_t = decltype(node_config_t::name);

struct path_text_t {
  explicit path_text_t(bytes_t key) noexcept { wire::write_text(key, text.data()); }
  std::array<char, wire::kMaxKeyBytes + 1> text{};
};

name_t default_name() noexcept {
  name_t name{};
  (void)std::snprintf(name.data(), name.size(), "%.40s-%d", program_invocation_short_name,
                      getpid());
  const auto is_illegal = [](const char& c) {
    return c != 0 &&
           (c <= ' ' || wire::check_segment(as_bytes({&c, 1})) != wire::path_fault_t::none);
  };
  std::ranges::replace_if(name, is_illegal, '_');
  return name;
}

}  // namespace

status_t node_t::start_io() noexcept {
  constexpr std::size_t kScratchBytes = std::size_t{256} << 10;
  if (!is_open()) return refuse();
  if (scratch_.empty()) {
    if (!scratch_.extend(kScratchBytes)) return os::out_of_memory();
    context_.scratch = {scratch_.data(), scratch_.size()};
  }
  if (config_.driven || driver_.has_thread()) return driver_.open(false);
  retain();  // the thread's
  const status_t status = driver_.open(true);
  if (failed(status)) release();
  return status;
}

template <class Open>
status_t node_t::add_endpoint(bytes_t mount, peer_kind_t kind, net::rights_t rights,
                              Open open) noexcept {
  if (mount.empty()) return os::fail(status_t::invalid_path, "a link cannot be mounted at /");
  const result_t<links::endpoint_t*> opened = open();
  if (!opened) return opened.error();
  links::endpoint_t& endpoint = **opened;

  const graph::section_t section;
  const std::lock_guard lock(links_mutex_);
  status_t status = start_io();
  if (!failed(status)) {
    net::peer_traits_t traits(rights);
    traits.address = endpoint.url.text.data();
    endpoint.describe_peer(traits);
    result_t<net::peer_ref_t> peer = router_.mount(mount, kind, traits);
    if (peer) {
      endpoint.mount = std::move(*peer);
      endpoints_.push_back(endpoint);
      endpoint.start();
      return status_t::ok;
    }
    status = peer.error() != status_t::in_use
                 ? os::out_of_memory()
                 : os::fail(status_t::in_use,
                            "cannot mount at %s: a link, vertex or subscription is there already; "
                            "mount first, or elsewhere",
                            path_text_t(mount).text.data());
  }
  endpoint.close();
  return status;
}

status_t node_t::listen(bytes_t mount, const char* url) noexcept {
  const result_t<links::url_t> parsed = links::url_t::parse(url);
  if (!parsed) return parsed.error();
  const auto kind = find_kind(*parsed);
  if (!kind) return kind.error();
  return add_endpoint(mount, peer_kind_t::bus, net::rights_t::none,
                      [&] { return (*kind)->listen(context_, *parsed); });
}

status_t node_t::connect(bytes_t mount, const char* url) noexcept {
  const result_t<links::url_t> parsed = links::url_t::parse(url);
  if (!parsed) return parsed.error();
  const auto kind = find_kind(*parsed);
  if (!kind) return kind.error();
  return add_endpoint(mount, peer_kind_t::dialled, parsed->allow.value_or(net::rights_t::none),
                      [&] { return (*kind)->connect(context_, *parsed); });
}

status_t node_t::join(const char* domain) noexcept {
  const std::int64_t deadline = os::deadline_after(kPatience);
  if (!domain) domain = secure_getenv("TRACER_DOMAIN");
  if (!domain || domain[0] == 0) domain = "default";
  if (const auto fault = wire::check_segment(as_bytes(domain)); fault != wire::path_fault_t::none) {
    return os::fail(status_t::invalid_argument, "bad domain name \"%.100s\": %s", domain,
                    wire::describe(fault));
  }
  if (would_wait_for_itself()) return refuse_to_wait();
  wire::key_t mount;
  (void)mount.parse(domain_t::kMount);
  if (router_.find_mount(mount.bytes())) {
    return os::fail(status_t::in_use, "the node is in a domain already, or /net/local is mounted");
  }

  const name_t name = config_.name[0] != 0 ? config_.name : default_name();
  status_t status = add_endpoint(mount.bytes(), peer_kind_t::bus, net::rights_t::none, [&] {
    return domain_t::open(context_, domain, name.data(), domain_scanned_);
  });
  // Until every member has at least a stand-in, a publish would miss it in silence.
  if (!failed(status)) status = wait(kGeneral, os::kNever, [&] { return domain_scanned_.load(); });
  os::message_t fault;
  if (!failed(status)) {
    (void)with_endpoint(mount.bytes(), [&](links::endpoint_t& endpoint) {
      fault = endpoint.last_fault();
      return status_t::ok;
    });
  }
  if (fault.text()[0] != 0) {
    (void)unmount(mount.bytes());
    return os::fail(status_t::system, "cannot join the domain: %s", fault.text());
  }
  if (!failed(status)) {
    status = wait(kGeneral, deadline, [&] { return router_.members_have_answered(); });
  }
  return status == status_t::timeout && !os::is_cancelled() ? status_t::ok : status;
}

links::endpoint_t* node_t::find_endpoint(bytes_t mount) noexcept {
  for (links::endpoint_t& endpoint : endpoints_) {
    if (same_bytes(endpoint.mount->mount->key(), mount)) return &endpoint;
  }
  return nullptr;
}

status_t node_t::no_link_at(bytes_t mount) noexcept {
  return os::fail(status_t::not_found, "no link is mounted at %s", path_text_t(mount).text.data());
}

status_t node_t::wait_link(bytes_t mount, std::int64_t deadline) noexcept {
  const net::peer_ref_t peer = router_.find_mount(mount);
  if (!peer || !same_bytes(peer->mount->key(), mount)) return no_link_at(mount);
  const status_t status =
      wait(kGeneral, deadline, [&] { return router_.state_of(*peer) >= net::link_state_t::up; });
  return status == status_t::timeout ? explain_link_down(*peer) : status;
}

status_t node_t::explain_link_down(const net::peer_t& peer) noexcept {
  if (!is_open()) return refuse();
  const std::lock_guard lock(links_mutex_);
  links::endpoint_t* endpoint = find_endpoint(peer.mount->key());
  if (!endpoint) return os::fail(status_t::link_down, "%s has gone", peer.mount->text());
  return os::fail(status_t::link_down, "cannot reach %s: %s", endpoint->url.text.data(),
                  endpoint->last_fault().text());
}

status_t node_t::unmount(bytes_t mount) noexcept {
  if (would_wait_for_itself()) return refuse_to_wait();
  net::peer_ref_t peer;
  const status_t status = with_endpoint(mount, [&](links::endpoint_t& endpoint) {
    peer = endpoint.mount;
    endpoints_.remove(endpoint);
    leaving_.push_back(endpoint);
    schedule(0);
    return status_t::ok;
  });
  if (failed(status)) return status;
  return wait(kGeneral, os::kNever,
              [&] { return router_.state_of(*peer) == net::link_state_t::dormant; });
}

void node_t::close_all(mem::list_t<links::endpoint_t>& endpoints) noexcept {
  for (;;) {
    std::unique_lock lock(links_mutex_);
    links::endpoint_t* endpoint = endpoints.pop_front();
    if (!endpoint) return;
    lock.unlock();
    const net::peer_ref_t mount = endpoint->mount;
    endpoint->close();
    router_.unmount(*mount);
  }
}

void node_t::close_endpoints() noexcept {
  while (!driver_.try_lead()) os::pause();
  driver_.loop().as_round([&] {
    close_all(leaving_);
    close_all(endpoints_);
  });
  scratch_.reset();
  // The baton is never given up, so no round runs again.
}

}  // namespace tr::host
