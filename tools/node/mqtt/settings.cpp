#include "node/mqtt/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <fstream>

#include "common/path.hpp"
#include "common/report.hpp"
#include "common/size.hpp"
#include "common/text.hpp"
#include "common/time.hpp"
#include "node/config.hpp"
#include "node/url.hpp"

namespace tr::tools::node::mqtt {
namespace {

int keepalive_of(std::string_view text) {
  const auto duration = parse_duration(trim(text)).value_or(duration_t::zero());
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(duration).count();
  if (seconds >= 5 && seconds <= UINT16_MAX) return static_cast<int>(seconds);
  throw bad_data_t(excerpt(text) + " is not a duration from 5s to 18h");
}

/// Whether `text` is `yes`. It must be that or `no`.
bool choose(std::string_view text, std::string_view yes, std::string_view no) {
  if (trim(text) == yes || trim(text) == no) return trim(text) == yes;
  throw bad_data_t(fmt::format("{} is not {} or {}", excerpt(text), no, yes));
}

void check_routes(const settings_t& settings) {
  for (const in_route_t& route : settings.in) {
    try {
      checked_path(route.path);
    } catch (const bad_data_t& fault) {
      refuse_at(route.where, fmt::format("give the topic a path: {}", fault.what()));
    }
    for (const in_route_t* earlier = settings.in.data(); earlier != &route; ++earlier) {
      if (!overlap(earlier->filter, route.filter)) continue;
      refuse_at(route.where, fmt::format("{} overlaps {} ({}), so messages could arrive twice",
                                         route.filter, earlier->filter, earlier->where));
    }
    for (const out_route_t& out : settings.out) {
      if (settings.is_v5 || !overlap(out.topic, route.filter)) continue;
      refuse_at(route.where, fmt::format("{} overlaps the topics of {} ({}), which would echo "
                                         "under MQTT 3.1.1; separate them, or use protocol 5",
                                         route.filter, out.path, out.where));
    }
  }
  for (const out_route_t& route : settings.out) {
    for (const out_route_t& other : settings.out) {
      if (&other == &route || !covers(other.path, route.path)) continue;
      if (other.topic_for(route.path) != route.topic) continue;
      refuse_at(route.where, fmt::format("{} goes to that topic already, with {} ({})", route.path,
                                         other.path, other.where));
    }
  }
}

}  // namespace

void settings_t::set_url(std::string_view text, std::string_view folder) {
  const url_t parts(trim(text));
  if (parts.address.contains('@')) {
    throw bad_data_t("a URL holds no credentials; use username and password_file");
  }
  std::string_view rest = parts.address;
  const std::string_view scheme = take_until(rest, ':');
  tls = same_word(scheme, "mqtts");
  const bool has_scheme = (tls || same_word(scheme, "mqtt")) && rest.starts_with("//");
  if (has_scheme) rest.remove_prefix(2);
  if (rest.ends_with('/')) rest.remove_suffix(1);
  if (rest.starts_with('[')) {
    host = take_until(rest, ']').substr(1);
    if (rest.starts_with(':')) rest.remove_prefix(1);
  } else {
    host = take_until(rest, ':');
  }
  port = tls ? 8883 : 1883;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), port);
  const bool has_port = rest.empty() || (error == std::errc() && end == rest.end() && port != 0);
  if (!has_scheme || !has_port || host.find_first_of("/ ") != std::string::npos) {
    throw bad_data_t(excerpt(parts.address) + " is not mqtt://host[:port] or mqtts://host[:port]");
  }
  if (host.empty()) host = "localhost";
  url = fmt::format("mqtt{}://{}:{}", tls ? "s" : "", host.contains(':') ? '[' + host + ']' : host,
                    port);
  for (const auto& [name, value] : parts.options) set(name, value, folder);
}

void settings_t::set(std::string_view name, const std::string& value, std::string_view folder) {
  if (value.empty()) throw bad_data_t("it is empty");
  if (name == "username") {
    username = value;
  } else if (name == "password_file") {
    password_file = readable_file(folder, value);
  } else if (name == "ca") {
    ca = readable_file(folder, value);
  } else if (name == "cert") {
    cert = readable_file(folder, value);
  } else if (name == "key") {
    key = readable_file(folder, value);
  } else if (name == "client_id") {
    client_id = value;
  } else if (name == "qos") {
    qos = choose(value, "1", "0") ? 1 : 0;
  } else if (name == "backlog") {
    backlog = parse_size(value);
  } else if (name == "keepalive") {
    keepalive_s = keepalive_of(value);
  } else if (name == "protocol") {
    is_v5 = choose(value, "5", "3.1.1");
  } else {
    throw bad_data_t(fmt::format("unknown option {}; there are: {}", excerpt(name),
                                 fmt::join(kOptionNames, ", ")));
  }
}

void settings_t::check() const {
  if (in.empty() && out.empty()) {
    refuse_at(where,
              "say what is to cross, with --mqtt-out, --mqtt-in, [[mqtt.out]] or [[mqtt.in]]");
  }
  if (!tls && !(ca + cert + key).empty()) refuse_at(where, "ca, cert and key need mqtts://");
  if (cert.empty() && !key.empty()) refuse_at(where, "key needs cert");
  if (username.empty() && !password_file.empty()) refuse_at(where, "password_file needs username");
  check_routes(*this);
}

std::vector<std::string> settings_t::describe() const {
  std::vector<std::string> lines{
      fmt::format("{}, protocol {}, qos {}, backlog {} B, keepalive {} s", url,
                  is_v5 ? "5" : "3.1.1", qos, backlog, keepalive_s)};
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) lines.push_back(name + value);
  };
  add("username ", username);
  add("password_file ", password_file);
  add("ca ", ca);
  add("cert ", cert);
  add("key ", key);
  add("client_id ", client_id);
  for (const out_route_t& route : out) {
    add("out ", fmt::format("{} to {}{}#{}", route.path, route.topic,
                            route.topic.empty() ? "" : "/", route.retain ? ", retained" : ""));
  }
  for (const in_route_t& route : in) add("in ", route.filter + " to " + route.path);
  return lines;
}

std::string settings_t::password() const {
  if (password_file.empty()) {
    const char* from_environment = std::getenv("TRACER_MQTT_PASSWORD");
    return from_environment != nullptr ? from_environment : "";
  }
  std::string line;
  std::getline(std::ifstream(password_file), line);
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.ends_with('\r')) line.pop_back();
  if (line.empty()) refuse_at(where, "there is no password on the first line of " + password_file);
  return line;
}

}  // namespace tr::tools::node::mqtt
