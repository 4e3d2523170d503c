#include "conformance/departures.hpp"

#include <algorithm>
#include <array>

#include "support/v1.hpp"

namespace tr::test {
namespace {

constexpr std::string_view kAncestors = "Ancestors: / and every ancestor can be listed and read";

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
  };
}

bool has_feature(std::string_view need) {
  constexpr std::array<std::string_view, 2> kFeatures{"peer_named", "timestamp_echo"};
  return std::ranges::count(kFeatures, need) != 0;
}

std::vector<ending_t> early_endings() {
  return {
      {"branch", 3, "branch writes"},
      {"subscribe-link-drop", 14, "listing a listener's peers"},
      {"subscribe-subtree", 14, "branch writes"},
      {"two-nodes", 1, "forwarding"},
  };
}

}  // namespace tr::test
