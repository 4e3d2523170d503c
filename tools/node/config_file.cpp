// The TOML file. Users store it, so a key keeps its meaning for good: the format grows by new keys
// and tables, and only a change of meaning raises `version`.
#include <sys/stat.h>

#include <chrono>
#include <fstream>

#include "common/path.hpp"
#include "common/size.hpp"
#include "common/time.hpp"
#include "node/table.hpp"
#include "node/url.hpp"

namespace tr::tools::node {
namespace {

constexpr std::uint32_t kVersion = 1;
constexpr off_t kLargestFile = off_t{1} << 20;

using value_t = const toml::node&;

// Besides url and mount, a link's keys are the options of its URL.
const table_t::keys_t& listener_keys() {
  static const table_t::keys_t keys{"url", "mount",  "allow",    "cert",  "key",
                                    "ca",  "tokens", "subjects", "origin"};
  return keys;
}
const table_t::keys_t& dialler_keys() {
  static const table_t::keys_t keys{"url", "mount",      "allow", "cert", "key",
                                    "ca",  "token_file", "name",  "path"};
  return keys;
}

std::string checked_option(std::string_view name, const std::string& value,
                           std::string_view folder) {
  for (const std::string_view file : {"cert", "key", "ca", "tokens", "subjects", "token_file"}) {
    if (name == file) return readable_file(folder, value);
  }
  if (value.empty()) throw bad_data_t("it is empty");
  if (name != "allow") return value;
  for (const char* rights : {"read", "write", "admin"}) {
    if (same_word(trim(value), rights)) return rights;
  }
  throw bad_data_t(excerpt(value) + " is not read, write or admin");
}

link_t read_link(const table_t& table, const table_t::keys_t& keys, std::string_view folder) {
  link_t link{table.where("url"), "", ""};
  url_t url("");
  table.require("url", [&](value_t value) {
    url = url_t(checked_url(as_text(value)));
    for (auto& [name, text] : url.options) text = checked_option(name, text, folder);
  });
  table.read("mount", [&](value_t value) { link.mount = checked_path(as_text(value)); });
  for (const std::string_view key : keys) {
    if (key == "url" || key == "mount") continue;
    table.read(key, [&](value_t value) {
      const auto is_key = [&](const auto& option) { return option.first == key; };
      if (std::ranges::any_of(url.options, is_key)) throw bad_data_t("the url has it too");
      const std::string text =
          key == "origin" ? fmt::to_string(fmt::join(as_texts(value), ",")) : as_text(value);
      url.options.emplace_back(key, checked_option(key, text, folder));
    });
  }
  link.url = url.text();
  return link;
}

link_t read_web(const table_t& table, std::string_view folder) {
  const auto is_given = [&](std::string_view key) { return table.has(key); };
  if (std::ranges::none_of(listener_keys(), is_given)) return {table.where(), "", ""};
  return read_link(table, listener_keys(), folder);
}

std::uint64_t as_unix_ns(value_t value) {
  using namespace std::chrono;
  const auto* written = value.as_date_time();
  const toml::date_time at = written != nullptr ? written->get() : toml::date_time();
  if (!at.offset || at.date.year < 1971 || at.date.year > 2200) {
    throw bad_data_t(
        "it must be a time with its offset and no quotes, such as 2030-01-31T12:00:00Z");
  }
  const wall_time_t time = sys_days(year(at.date.year) / at.date.month / at.date.day) +
                           hours(at.time.hour) + minutes(at.time.minute - at.offset->minutes) +
                           seconds(at.time.second) + nanoseconds(at.time.nanosecond);
  return time.time_since_epoch().count();
}

rule_t read_rule(const table_t& table) {
  rule_t rule{table.where("path"), "", ""};
  table.require("path", [&](value_t value) { rule.path = checked_path(as_text(value)); });
  table.require("subject", [&](value_t value) { rule.subject = checked_subject(as_text(value)); });
  const bool denies = table.has("deny");
  if (denies == table.has("allow"))
    refuse_at(table.where("deny"), "[acl] needs either allow or deny");
  if (denies) rule.flags |= TRACER_ACL_DENY;
  table.read(denies ? "deny" : "allow", [&](value_t value) {
    for (const std::string& word : as_texts(value)) rule.rights |= rights_named(word);
  });
  table.read("inherit", [&](value_t value) {
    if (!as_bool(value)) rule.flags &= ~TRACER_ACL_INHERIT;
  });
  table.read("expires", [&](value_t value) { rule.expires_ns = as_unix_ns(value); });
  return rule;
}

void read_limits(const table_t& top, tracer_node_options_t& limits) {
  const std::optional<table_t> table =
      top.table("limits", {"max_vertices", "max_peers", "max_per_peer", "max_frame", "max_value",
                           "backlog", "node_backlog", "handshake_timeout", "request_timeout"});
  if (!table) return;
  const auto read_size = [&](std::string_view key, std::size_t& size, std::uint64_t most) {
    table->read(key, [&](value_t value) {
      size = parse_size(as_text_or_number(value));
      if (size > most) throw bad_data_t("it is at most " + format_size(most));
    });
  };
  const auto read_duration = [&](std::string_view key, std::int64_t& ns) {
    table->read(key, [&](value_t value) {
      const auto duration = parse_duration(trim(as_text_or_number(value)));
      if (!duration)
        throw bad_data_t(R"(it must be a duration above zero, such as "250ms" or "2s")");
      ns = duration->count();
    });
  };
  table->read("max_vertices", [&](value_t value) { limits.max_vertices = as_count(value); });
  table->read("max_peers", [&](value_t value) { limits.max_peers = as_count(value); });
  table->read("max_per_peer", [&](value_t value) { limits.max_per_peer = as_count(value); });
  read_size("max_frame", limits.max_frame, 1 << 30);
  read_size("max_value", limits.max_value, 1 << 30);
  read_size("backlog", limits.backlog, SIZE_MAX);
  read_size("node_backlog", limits.node_backlog, SIZE_MAX);
  read_duration("handshake_timeout", limits.handshake_timeout_ns);
  read_duration("request_timeout", limits.request_timeout_ns);
}

void read_bridge(const table_t& top, std::string_view folder, config_t& config) {
  table_t::keys_t keys{"url", "out", "in"};
  keys.insert(keys.end(), mqtt::kOptionNames.begin(), mqtt::kOptionNames.end());
  const std::optional<table_t> table = top.table("mqtt", keys);
  if (!table) return;
  mqtt::settings_t& bridge = config.mqtt.emplace();
  bridge.where = table->where("url");
  table->require("url", [&](value_t value) { bridge.set_url(as_text(value), folder); });
  for (const std::string_view name : mqtt::kOptionNames) {
    table->read(name, [&](value_t value) { bridge.set(name, as_text_or_number(value), folder); });
  }
  for (const table_t& out : table->tables("out", {"path", "topic", "retain"})) {
    mqtt::out_route_t& route = bridge.out.emplace_back(out.where("path"));
    out.require("path", [&](value_t value) { route.set_path(as_text(value)); });
    out.read("topic", [&](value_t value) { route.set_topic(as_text(value)); });
    out.read("retain", [&](value_t value) { route.retain = as_bool(value); });
  }
  for (const table_t& in : table->tables("in", {"topic", "path"})) {
    mqtt::in_route_t& route = bridge.in.emplace_back(in.where("topic"));
    in.require("topic", [&](value_t value) { route.set_topic(as_text(value)); });
    in.read("path", [&](value_t value) { route.path = checked_path(as_text(value)); });
  }
}

toml::table parse(std::string_view text, const std::string& file) {
  try {
    return toml::parse(text, std::string_view(file));
  } catch (const toml::parse_error& fault) {
    refuse_at(fmt::format("{}, line {}", file, std::max(fault.source().begin.line, 1U)),
              fmt::format("not TOML in UTF-8: {}", fault.description()));
  }
}

// Before any key is judged, since a later version's are unknown here.
void check_version(const toml::table& document) {
  const toml::node* version = document.get("version");
  try {
    if (version == nullptr || as_count(*version) == kVersion) return;
    throw bad_data_t(
        fmt::format("this tracer-node reads only version = {}; use a later one", kVersion));
  } catch (const bad_data_t& fault) {
    refuse_at(where_is(version->source()), fmt::format("version: {}", fault.what()));
  }
}

}  // namespace

void read_config_file(const std::string& file, config_t& config) {
  struct stat info{};
  if (stat(readable_file("", file).c_str(), &info) == 0 &&
      (!S_ISREG(info.st_mode) || info.st_size > kLargestFile)) {
    throw bad_data_t(file + " is not a file of at most 1 MiB");
  }
  std::string text(static_cast<std::size_t>(info.st_size), 0);
  if (!std::ifstream(file).read(text.data(), info.st_size)) fail_with_errno("cannot read " + file);
  read_config(text, file, config);
}

void read_config(std::string_view text, const std::string& file, config_t& config) {
  const toml::table document = parse(text, file);
  check_version(document);
  const std::string folder = file.substr(0, file.rfind('/') + 1);
  const table_t top(document, "",
                    {"version", "name", "domain", "gateway", "listen", "connect", "web", "hub",
                     "acl", "mqtt", "limits"});
  top.read("name", [&](value_t value) { config.name = checked_name(as_text(value)); });
  top.read("domain", [&](value_t value) { config.domain = checked_name(as_text(value)); });
  top.read("gateway", [&](value_t value) { config.gateway = as_bool(value); });
  for (const table_t& table : top.tables("listen", listener_keys())) {
    config.listeners.push_back(read_link(table, listener_keys(), folder));
  }
  for (const table_t& table : top.tables("connect", dialler_keys())) {
    table.require("mount", [](value_t) {});
    config.links.push_back(read_link(table, dialler_keys(), folder));
  }
  if (const auto table = top.table("web", listener_keys())) config.web = read_web(*table, folder);
  for (const table_t& table : top.tables("hub", {"path"})) {
    table.require("path", [&](value_t value) {
      config.hubs.push_back({table.where("path"), checked_path(as_text(value))});
    });
  }
  for (const table_t& table :
       top.tables("acl", {"path", "subject", "allow", "deny", "inherit", "expires"})) {
    config.rules.push_back(read_rule(table));
  }
  read_bridge(top, folder, config);
  read_limits(top, config.limits);
}

}  // namespace tr::tools::node
