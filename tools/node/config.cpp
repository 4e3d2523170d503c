#include "node/config.hpp"

#include <array>

#include "common/path.hpp"
#include "common/report.hpp"
#include "common/text.hpp"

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
  std::vector<link_t> mounts{{"the domain", "", "/net/local"}};
  mounts.insert(mounts.end(), config.listeners.begin(), config.listeners.end());
  mounts.insert(mounts.end(), config.links.begin(), config.links.end());
  if (config.web) mounts.push_back(*config.web);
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

}  // namespace

void complete(config_t& config) {
  const bool has_role = !config.links.empty() || !config.hubs.empty();
  // A console with nothing else to show shows the domain. No other listener reaches it unasked.
  if (!config.gateway) config.gateway = config.web && config.listeners.empty() && !has_role;
  if (!config.listeners.empty() && !*config.gateway && !has_role) {
    config.hubs.push_back({config.listeners.front().where, "/"});
  }
  name_mounts(config);
  check_mounts(config);
  check_hubs(config.hubs);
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
