#include "node/mqtt/routes.hpp"

#include <mosquitto.h>

#include "common/bad_data.hpp"
#include "common/path.hpp"
#include "common/text.hpp"
#include "node/url.hpp"

namespace tr::tools::node::mqtt {
namespace {

constexpr std::string_view kNotInTopics = "+#";
constexpr std::string_view kNotInPaths = ":.[]*?";

std::string as_topic(std::string_view path) {
  return escaped(unescaped(path, kNotInPaths), kNotInTopics);
}

std::string as_path(std::string_view topic) {
  return escaped(unescaped(topic, kNotInTopics), kNotInPaths);
}

/// A topic as written, without the "/#" or "/" at its end that every route implies.
std::string stem_of(std::string_view topic) {
  if (mosquitto_validate_utf8(topic.data(), static_cast<int>(topic.size())) != MOSQ_ERR_SUCCESS) {
    throw bad_data_t(excerpt(topic) + " is not UTF-8 without control characters");
  }
  if (topic == "#" || topic.ends_with("/#")) topic.remove_suffix(1);
  if (topic.ends_with('/')) topic.remove_suffix(1);
  return std::string(topic);
}

}  // namespace

void out_route_t::set_path(std::string text) {
  path = checked_path(std::move(text));
  topic = as_topic(std::string_view(path).substr(1));
}

void out_route_t::set_topic(std::string_view text) {
  topic = stem_of(text);
  if (topic.find_first_of(kNotInTopics) == std::string::npos) return;
  throw bad_data_t(excerpt(text) + " has a wildcard, and so cannot be published to");
}

std::string out_route_t::topic_for(std::string_view written_path) const {
  std::string_view rest = below(path, written_path);
  if (topic.empty() && !rest.empty()) rest.remove_prefix(1);
  return topic + as_topic(rest);
}

void in_route_t::set_topic(std::string_view text) {
  const std::string stem = stem_of(text);
  filter = stem.empty() ? "#" : stem + "/#";
  if (text.empty() || mosquitto_sub_topic_check(filter.c_str()) != MOSQ_ERR_SUCCESS) {
    throw bad_data_t(excerpt(text) + " is not a topic or a filter, such as fleet/+/cmd");
  }
  if (filter.starts_with("$share/")) throw bad_data_t("shared subscriptions are not supported");
  prefix = filter.substr(0, filter.find_first_of(kNotInTopics));
  if (!prefix.empty()) prefix.pop_back();
  path = as_path(prefix.starts_with('/') ? prefix : '/' + prefix);
}

std::optional<std::string> in_route_t::path_for(const char* received_topic) const {
  bool matches = false;
  mosquitto_topic_matches_sub(filter.c_str(), received_topic, &matches);
  if (!matches) return std::nullopt;
  const std::string rest = as_path(received_topic + prefix.size());
  return joined(path, rest.starts_with('/') ? rest : '/' + rest);
}

bool overlap(std::string_view a, std::string_view b) noexcept {
  while (!a.empty() && !b.empty() && a != "#" && b != "#") {
    const std::string_view level_a = take_until(a, '/');
    const std::string_view level_b = take_until(b, '/');
    if (level_a != level_b && level_a != "+" && level_b != "+") return false;
  }
  return true;
}

}  // namespace tr::tools::node::mqtt
