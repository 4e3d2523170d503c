#include "node/config.hpp"

#include <array>

#include "common/path.hpp"
#include "common/report.hpp"
#include "common/text.hpp"
#include "common/time.hpp"

namespace tr::tools::node {
namespace {

struct right_t {
  std::string_view word;
  std::uint32_t bits;
};
constexpr std::array<right_t, 4> kRights{{
    {"read", TRACER_RIGHT_READ | TRACER_RIGHT_SUBSCRIBE},
    {"write", TRACER_RIGHT_WRITE | TRACER_RIGHT_CREATE},
    {"read_acl", TRACER_RIGHT_READ_ACL},
    {"write_acl", TRACER_RIGHT_WRITE_ACL},
}};

void name_mounts(config_t& config) {
  std::size_t number = 0;
  for (link_t& listener : config.listeners) {
    ++number;
    if (listener.mount.empty()) listener.mount = fmt::format("/net/listen{}", number);
  }
  if (config.web && config.web->mount.empty()) config.web->mount = "/net/web";
}

void check_mounts(const config_t& config) {
  const std::vector<link_t> mounts = mounts_of(config);
  for (const link_t& link : mounts) {
    for (const link_t* earlier = mounts.data(); earlier != &link; ++earlier) {
      if (!covers(earlier->mount, link.mount) && !covers(link.mount, earlier->mount)) continue;
      refuse_at(link.where, fmt::format("the mount {} overlaps {} ({})", link.mount, earlier->mount,
                                        earlier->where));
    }
    const auto check_own = [&](const auto& part) {
      if (!covers(link.mount, part.path)) return;
      refuse_at(part.where,
                fmt::format("{} belongs to the node mounted at {} ({}); set it up there", part.path,
                            link.mount, link.where));
    };
    for (const hub_t& hub : config.hubs) check_own(hub);
    for (const rule_t& rule : config.rules) check_own(rule);
  }
}

void check_hubs(const std::vector<hub_t>& hubs) {
  for (const hub_t& hub : hubs) {
    for (const hub_t* earlier = hubs.data(); earlier != &hub; ++earlier) {
      if (earlier->path != hub.path) continue;
      refuse_at(hub.where, fmt::format("{} is a hub already ({})", hub.path, earlier->where));
    }
  }
}

std::string describe(const rule_t& rule) {
  std::vector<std::string_view> words;
  for (const right_t& right : kRights) {
    if ((rule.rights & right.bits) != 0) words.push_back(right.word);
  }
  const wall_time_t expiry{duration_t(rule.expires_ns)};
  return fmt::format(
      "{}{}: {} {} {}{}", rule.path, (rule.flags & TRACER_ACL_INHERIT) != 0 ? "" : " alone",
      rule.subject, (rule.flags & TRACER_ACL_DENY) != 0 ? "may not" : "may", fmt::join(words, ", "),
      rule.expires_ns != 0 ? " until " + format_time(expiry) : "");
}

}  // namespace

void complete(config_t& config) {
  if (config.listeners.empty() && config.links.empty() && !config.web && !config.mqtt) {
    throw failure_t(exit_t::usage,
                    "there is nothing to serve: give it a listener, a link, the web console or a "
                    "broker; see tracer-node --help");
  }
  const bool has_role = !config.links.empty() || !config.hubs.empty();
  // A console with nothing else to show shows the domain. No other listener reaches it unasked.
  if (!config.gateway) config.gateway = config.web && config.listeners.empty() && !has_role;
  if (!config.listeners.empty() && !*config.gateway && !has_role) {
    config.hubs.push_back({config.listeners.front().where, "/"});
  }
  name_mounts(config);
  check_mounts(config);
  check_hubs(config.hubs);
  if (config.mqtt) config.mqtt->check();
}

std::vector<link_t> mounts_of(const config_t& config) {
  std::vector<link_t> mounts{{"the domain", "", "/net/local"}};
  if (config.web) mounts.push_back(*config.web);
  mounts.insert(mounts.end(), config.listeners.begin(), config.listeners.end());
  mounts.insert(mounts.end(), config.links.begin(), config.links.end());
  return mounts;
}

std::string describe(const config_t& config) {
  std::string text;
  const auto add = [&](std::string_view part, std::string_view meaning) {
    text += fmt::format("{:9}", part);
    append_escaped(text, meaning);
    text += '\n';
  };
  const auto add_link = [&](std::string_view part, const link_t& link) {
    add(part, fmt::format("{} at {}", link.url.empty() ? "loopback" : link.url, link.mount));
  };
  const auto add_limit = [&](std::string_view name, auto limit, std::string_view unit = "") {
    if (limit != 0) add("limit", fmt::format("{} {}{}", name, limit, unit));
  };
  if (!config.name.empty()) add("name", config.name);
  if (!config.domain.empty()) add("domain", config.domain);
  add("gateway", config.gateway.value_or(false) ? "yes" : "no");
  for (const link_t& listener : config.listeners) add_link("listen", listener);
  for (const link_t& link : config.links) add_link("connect", link);
  if (config.web) add_link("web", *config.web);
  for (const hub_t& hub : config.hubs) add("hub", hub.path);
  for (const rule_t& rule : config.rules) add("acl", describe(rule));
  if (config.mqtt) {
    for (const std::string& line : config.mqtt->describe()) add("mqtt", line);
  }
  const tracer_node_options_t& limits = config.limits;
  add_limit("max_vertices", limits.max_vertices);
  add_limit("max_peers", limits.max_peers);
  add_limit("max_per_peer", limits.max_per_peer);
  add_limit("max_frame", limits.max_frame, " B");
  add_limit("max_value", limits.max_value, " B");
  add_limit("backlog", limits.backlog, " B");
  add_limit("node_backlog", limits.node_backlog, " B");
  add_limit("handshake_timeout", static_cast<double>(limits.handshake_timeout_ns) / 1e9, " s");
  add_limit("request_timeout", static_cast<double>(limits.request_timeout_ns) / 1e9, " s");
  return text;
}

std::string checked_name(const std::string& name) {
  if (name.empty() || name.contains('/')) {
    throw bad_data_t(excerpt(name) + " is not a name, which is one segment of a path");
  }
  return checked_path("/_/" + name).substr(3);
}

std::string checked_url(std::string_view url) {
  url = trim(url);
  const std::string_view address = url.substr(0, url.find('?'));
  if (address.contains("://") && !address.starts_with(':')) return std::string(url);
  throw bad_data_t(excerpt(address) + " is not a URL such as tcp://host:7470");
}

std::string checked_subject(std::string_view subject) {
  subject = trim(subject);
  if (subject.empty()) throw bad_data_t("the subject is empty; * stands for everyone");
  return std::string(subject == "*" || same_word(subject, TRACER_EVERYONE) ? TRACER_EVERYONE
                                                                           : subject);
}

std::uint32_t rights_named(std::string_view word) {
  for (const right_t& right : kRights) {
    if (same_word(trim(word), right.word)) return right.bits;
  }
  throw bad_data_t(excerpt(word) +
                   " is not a right; there are read, write, read_acl and write_acl");
}

void refuse_at(std::string_view where, std::string_view fault) {
  throw failure_t(exit_t::usage, fmt::format("{}: {}", where, fault));
}

}  // namespace tr::tools::node
