#include "conformance/departures.hpp"

#include <algorithm>
#include <array>

#include "support/v1.hpp"

namespace tr::test {
namespace {

constexpr std::string_view kAncestors = "Ancestors: / and every ancestor can be listed and read";
constexpr std::string_view kClients = "Clients of a listener: a name is not reused";

std::string point(std::string_view name, const std::string& value = "") {
  return v1::nest(v1::kPoint, {v1::name(name), value});
}

std::string points(std::initializer_list<std::string> children) {
  return v1::nest(v1::kPoint, children);
}

}  // namespace

std::vector<departure_t> departures() {
  using v1::result;
  return {
      {"errors", 8, kAncestors,
       result("/c", "/sensor", points({point("temp", v1::value(hex("1700")))}))},
      {"errors", 10, kAncestors,
       result("/c", "", points({point("net"), point("empty"), point("sensor")}))},
      {"subscribe-link-drop", 15, kClients,
       result("/c", "/net/tcp-server/in", points({point("p1"), point("p2")}))},
  };
}

bool has_feature(std::string_view need) {
  constexpr auto kFeatures = std::to_array<std::string_view>({
      "acl",
      "app_fields",
      "identity",
      "link_state",
      "peer_named",
      "route_eviction",
      "route_handles",
      "third_party_subscribe",
      "timestamp_echo",
  });
  return std::ranges::count(kFeatures, need) != 0;
}

}  // namespace tr::test
