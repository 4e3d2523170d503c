#include "node/options.hpp"

#include "common/command_line.hpp"
#include "common/path.hpp"
#include "common/text.hpp"

namespace tr::tools::node {
namespace {

constexpr const char* kNotes =
    "Options that add something may be repeated, and add to the file's. A listener alone is a hub\n"
    "for every path, and --web alone is a gateway. A URL with no host is on loopback.\n"
    "Exit status: 0 stopped by a signal, 1 failure, 2 bad settings, 3 values were left "
    "undelivered.";

constexpr const char* kExamples = R"(  tracer-node --web
  tracer-node --listen tcp://:7470 --hub /fleet
  tracer-node --gateway --listen 'tcp://0.0.0.0?allow=read'
  tracer-node --web --connect /robot=tcp://robot:7470
  tracer-node --mqtt mqtt://localhost --mqtt-out /sensor=lab/sensor --mqtt-in lab/cmd=/cmd
  tracer-node --config node.toml)";

link_t parse_link(const std::string& text) {
  const std::size_t equals = text.rfind('=', text.find("://"));
  if (equals == std::string::npos) {
    throw bad_data_t("say where to mount it, as in /robot=tcp://robot:7470");
  }
  return {"--connect", checked_url(text.substr(equals + 1)), checked_path(text.substr(0, equals))};
}

rule_t parse_rule(const char* flag, std::string_view text, std::uint32_t flags) {
  const std::string path(take_until(text, ':'));
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon + 1 == text.size()) {
    throw bad_data_t("write it as PATH:SUBJECT:RIGHTS, such as /motor:alice:read,write");
  }
  rule_t rule{flag, checked_path(path), checked_subject(text.substr(0, colon))};
  rule.flags |= flags;
  for (text.remove_prefix(colon + 1); !text.empty();) {
    rule.rights |= rights_named(take_until(text, ','));
  }
  return rule;
}

void add_bridge_options(command_line_t& line, config_t& config) {
  const auto bridge = [&config]() -> mqtt::settings_t& {
    if (!config.mqtt) throw bad_data_t("name the broker with --mqtt");
    return *config.mqtt;
  };
  const auto take_broker = [&config](const std::string& url) {
    if (!config.mqtt) config.mqtt.emplace();
    config.mqtt->where = "--mqtt";
    config.mqtt->set_url(url, "");
  };
  const auto take_out = [bridge](std::string_view text) {
    mqtt::out_route_t& route = bridge().out.emplace_back("--mqtt-out");
    route.set_path(std::string(take_until(text, '=')));
    if (!text.empty()) route.set_topic(text);
  };
  const auto take_in = [bridge](std::string_view text) {
    mqtt::in_route_t& route = bridge().in.emplace_back("--mqtt-in");
    route.set_topic(take_until(text, '='));
    if (!text.empty()) route.path = checked_path(std::string(text));
  };
  line.add_text("--mqtt", "URL", take_broker,
                "Bridge to the broker at mqtt://host or mqtts://host");
  line.add_text("--mqtt-out", "PATH[=TOPIC]", take_out, "Send this subtree to the broker")
      .repeatable();
  line.add_text("--mqtt-in", "TOPIC[=PATH]", take_in, "Publish these topics here").repeatable();
}

}  // namespace

options_t parse_options(int argc, char** argv) {
  options_t options;
  config_t& config = options.config;
  std::optional<std::uint64_t> max_vertices;
  using text_t = const std::string&;
  const auto take_file = [&](text_t file) { read_config_file(file, config); };
  const auto take_listener = [&](text_t url) {
    config.listeners.push_back({"--listen", checked_url(url), ""});
  };
  const auto take_link = [&](text_t text) { config.links.push_back(parse_link(text)); };
  const auto take_web = [&](text_t url) {
    if (url.empty() && config.web) return;
    config.web = {"--web", url.empty() ? url : checked_url(url), ""};
  };
  const auto take_hub = [&](text_t path) { config.hubs.push_back({"--hub", checked_path(path)}); };
  const auto take_grant = [&](text_t text) {
    config.rules.push_back(parse_rule("--grant", text, 0));
  };
  const auto take_deny = [&](text_t text) {
    config.rules.insert(config.rules.begin(), parse_rule("--deny", text, TRACER_ACL_DENY));
  };
  const auto take_name = [&](text_t name) { config.name = checked_name(name); };
  const auto take_domain = [&](text_t name) { config.domain = checked_name(name); };

  // Options take effect in this order, whatever theirs on the command line.
  command_line_t line("tracer-node", "Runs a hub, a gateway, the web console or an MQTT bridge.",
                      "", kExamples, kNotes);
  line.add_text("-f,--config", "FILE", take_file, "Read settings from this TOML file");
  const option_t check = line.add_flag("--check", "Print the settings as understood, and exit");
  line.add_text("--listen", "URL", take_listener, "Serve peers at URL").repeatable();
  line.add_text("-c,--connect", "PATH=URL", take_link, "Mount the node at URL at PATH")
      .repeatable();
  line.add_text("--web", "URL", take_web, "Serve the console and /metrics; ws://:7480 by default")
      .value_optional();
  const option_t gateway = line.add_flag("--gateway", "Let peers reach this machine's domain");
  line.add_text("--hub", "PATH", take_hub, "Let writers create vertices at or below PATH")
      .repeatable();
  line.add_count("--max-vertices", max_vertices, 1, "Writers create none past this many; 1048576");
  line.add_text("--grant", "RULE", take_grant, "Add to an ACL: PATH:SUBJECT:read,write")
      .repeatable();
  line.add_text("--deny", "RULE", take_deny, "The same, to forbid; it overrides --grant")
      .repeatable();
  add_bridge_options(line, config);
  line.add_text("--name", "NAME", take_name, "This node's name in the domain");
  line.add_text("--domain", "NAME", take_domain, "The domain to join");
  const option_t verbose = line.add_flag("-v,--verbose", "Also report peers coming and going");

  if (const auto operands = line.parse(argc, argv); !operands.empty()) {
    line.refuse(excerpt(operands.front()) + " is not an option; a file follows --config");
  }
  if (gateway) config.gateway = true;
  if (max_vertices) config.limits.max_vertices = *max_vertices;
  options.check = bool(check);
  options.verbose = bool(verbose);
  complete(config);
  return options;
}

}  // namespace tr::tools::node
