#include "node/server.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "common/node.hpp"
#include "common/report.hpp"
#include "common/text.hpp"

namespace tr::tools::node {
namespace {

constexpr const char* kDefaultWebUrl = "ws://127.0.0.1:7480";
constexpr const char* kAnyPortWebUrl = "ws://127.0.0.1:0";

void log_all(void* /*ctx*/, int /*level*/, const char* message) { say(message); }

/// What to open in a browser, for a ws:// or wss:// listener.
std::string page_address(std::string url) {
  url.replace(0, 2, "http");
  for (const std::string_view any_host : {"//:", "//0.0.0.0:", "//[::]:"}) {
    const std::size_t at = url.find(any_host);
    if (at != std::string::npos) url.replace(at, any_host.size(), "//127.0.0.1:");
  }
  return url + '/';
}

}  // namespace

void check_at(std::string_view where, tracer_status_t status) {
  if (status >= 0) return;
  throw failure_t(exit_for(status),
                  fmt::format("{}{}{}", where, where.empty() ? "" : ": ", tracer_last_error()));
}

server_t::server_t(const config_t& config, bool verbose) : config_(config) {
  tracer_node_options_t options = config.limits;
  options.name = config.name.empty() ? nullptr : config.name.c_str();
  options.flags = config.gateway.value_or(false) ? TRACER_NODE_GATEWAY : 0;
  options.log = verbose ? log_all : log_warnings;
  check_at("", tracer_node_open(&options, &node_));
  try {
    open_hubs();
    set_acls();
  } catch (...) {
    tracer_node_close(node_);
    throw;
  }
}

void server_t::open_hubs() {
  for (const hub_t& hub : config_.hubs) {
    tracer_vertex_options_t options = TRACER_VERTEX_OPTIONS_INIT;
    options.flags = TRACER_VERTEX_PEERS_CREATE;
    tracer_vertex_t* vertex = nullptr;
    check_at(hub.where, tracer_vertex_open(node_, hub.path.c_str(), &options, &vertex));
    tracer_vertex_close(vertex);
  }
}

// ACLs are meant for the network. Unless one says otherwise, the domain stays one trust zone.
void server_t::set_acls() {
  constexpr std::uint32_t kEveryRight = TRACER_RIGHT_READ | TRACER_RIGHT_WRITE |
                                        TRACER_RIGHT_SUBSCRIBE | TRACER_RIGHT_CREATE |
                                        TRACER_RIGHT_READ_ACL | TRACER_RIGHT_WRITE_ACL;
  const bool names_domain =
      std::ranges::count(config_.rules, TRACER_DOMAIN_MEMBERS, &rule_t::subject) != 0;
  std::map<std::string_view, std::vector<const rule_t*>> by_path;
  for (const rule_t& rule : config_.rules) by_path[rule.path].push_back(&rule);
  for (const auto& [path, rules] : by_path) {
    std::vector<tracer_acl_entry_t> entries;
    if (!names_domain)
      entries.push_back({TRACER_DOMAIN_MEMBERS, kEveryRight, TRACER_ACL_INHERIT, 0});
    for (const rule_t* rule : rules) {
      entries.push_back({rule->subject.c_str(), rule->rights, rule->flags, rule->expires_ns});
    }
    const rule_t& first = *rules.front();
    tracer_vertex_t* vertex = nullptr;
    tracer_status_t status = tracer_vertex_open(node_, first.path.c_str(), nullptr, &vertex);
    if (status == TRACER_OK) status = tracer_set_acl(vertex, entries.data(), entries.size());
    tracer_vertex_close(vertex);
    check_at(first.where, status);
  }
}

void server_t::open_links() {
  check_at("", tracer_join(node_, config_.domain.empty() ? nullptr : config_.domain.c_str()));
  for (const link_t& link : config_.links) {
    check_at(link.where, tracer_connect(node_, link.mount.c_str(), link.url.c_str()));
  }
}

void server_t::open_listeners(tracer_http_fn fn, void* ctx) {
  for (const link_t& listener : config_.listeners) {
    check_at(listener.where, tracer_listen(node_, listener.mount.c_str(), listener.url.c_str()));
  }
  if (config_.web) open_web(*config_.web, fn, ctx);

  for (const link_t& listener : config_.listeners) say("listening on " + url_of(listener));
  if (config_.web) say("console at " + page_address(url_of(*config_.web)));
}

void server_t::open_web(const link_t& web, tracer_http_fn fn, void* ctx) {
  const char* mount = web.mount.c_str();
  const bool is_default = web.url.empty();
  tracer_status_t status =
      tracer_listen(node_, mount, is_default ? kDefaultWebUrl : web.url.c_str());
  if (is_default && status < 0) {
    const std::string cause = tracer_last_error();
    status = tracer_listen(node_, mount, kAnyPortWebUrl);
    if (status == TRACER_OK) say(cause + "; taking a free port");
  }
  check_at(web.where, status);
  check_at(web.where, tracer_serve_http(node_, mount, fn, ctx));
}

std::string server_t::url_of(const link_t& listener) const {
  std::array<char, TRACER_URL_MAX> url{};
  check_at(listener.where, tracer_link_url(node_, listener.mount.c_str(), url.data(), url.size()));
  return url.data();
}

void server_t::close() {
  if (tracer_node_close(std::exchange(node_, nullptr)) != TRACER_TIMEOUT) return;
  throw failure_t(exit_t::lost,
                  fmt::format("stopped with values undelivered: {}", tracer_last_error()));
}

}  // namespace tr::tools::node
