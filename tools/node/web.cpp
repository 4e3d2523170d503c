#include "node/web.hpp"

#include <array>
#include <map>
#include <string_view>

#include "common/inspect.hpp"
#include "common/path.hpp"
#include "common/report.hpp"
#include "console/console.hpp"
#include "node/mqtt/bridge.hpp"

namespace tr::tools::node {
namespace {

struct link_metric_t {
  const char* name;
  const char* help;
  std::uint64_t tracer_record_t::* member;
};
constexpr std::array<link_metric_t, 9> kLinkMetrics{{
    {"delivered_total", "Values sent.", &tracer_record_t::delivered},
    {"received_total", "Values received.", &tracer_record_t::received},
    {"lost_total", "Values that a backlog had no room for.", &tracer_record_t::lost},
    {"backlog_values", "Values queued.", &tracer_record_t::backlog},
    {"backlog_bytes", "Memory held by the values queued.", &tracer_record_t::backlog_bytes},
    {"sent_bytes_total", "Bytes of frames sent.", &tracer_record_t::bytes_sent},
    {"received_bytes_total", "Bytes of frames received.", &tracer_record_t::bytes_received},
    {"redials_total", "Times that the link was dialled again.", &tracer_record_t::redials},
    {"refused_total", "Handshakes and requests refused.", &tracer_record_t::refused},
}};

struct mount_t {
  tracer_record_t totals{};  // its texts are not kept
  std::uint64_t peers = 0;
};
using mounts_t = std::map<std::string, mount_t, std::less<>>;

/// Prometheus's text format.
class page_t {
 public:
  void family(std::string_view name, std::string_view help) {
    name_ = fmt::format("tracer_{}", name);
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  }

  void sample(std::string_view label, std::string_view label_value, std::uint64_t value) {
    text += fmt::format("{}{{{}=\"", name_, label);
    for (const char c : label_value) {
      if (c == '\\' || c == '"' || c == '\n') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    text += fmt::format("\"}} {}\n", value);
  }

  void single(std::string_view name, std::string_view help, std::uint64_t value) {
    family(name, help);
    text += fmt::format("{} {}\n", name_, value);
  }

  std::string text;

 private:
  std::string name_;
};

void add_links(page_t& page, const mounts_t& mounts) {
  page.family("link_up", "Whether the link is up, or listening.");
  for (const auto& [path, mount] : mounts) {
    page.sample("mount", path, mount.totals.state >= TRACER_LINK_UP ? 1 : 0);
  }
  page.family("link_peers", "Clients of the listener, or members of the domain.");
  for (const auto& [path, mount] : mounts) {
    if (mount.totals.state == TRACER_LINK_LISTENING) page.sample("mount", path, mount.peers);
  }
  for (const link_metric_t& metric : kLinkMetrics) {
    page.family(std::string("link_") + metric.name, metric.help);
    for (const auto& [path, mount] : mounts)
      page.sample("mount", path, mount.totals.*metric.member);
  }
}

void add_bridge(page_t& page, const mqtt::bridge_counts_t& counts) {
  page.single("mqtt_up", "Whether the broker is connected.", counts.is_connected ? 1 : 0);
  page.single("mqtt_sent_total", "Messages that the broker took.", counts.sent);
  page.single("mqtt_received_total", "Messages from the broker published here.", counts.received);
  page.single("mqtt_backlog_values", "Values waiting for the broker.", counts.backlog);
  page.single("mqtt_backlog_bytes", "Memory held by those values.", counts.backlog_bytes);
  page.single("mqtt_lost_total", "Values that the backlog had no room for.", counts.lost);
  page.single("mqtt_refused_total", "Messages refused by the broker or here.", counts.refused);
  page.single("mqtt_redials_total", "Times that the broker was dialled again.", counts.redials);
}

void check(tracer_status_t status) {
  if (status < 0) throw std::runtime_error(tracer_last_error());
}

}  // namespace

// Walking a large tree holds the links up, so scrapers get at most a hundredth of the time.
void web_t::count_vertices() {
  const instant_t began = now();
  if (began < next_count_) return;
  std::uint64_t vertices = 0;
  std::uint64_t published = 0;
  check(inspect(node_, "/", TRACER_RECORD_VERTEX, 0, [&](const tracer_record_t& record) {
    if (record.kind == TRACER_RECORD_VERTEX) ++vertices;
    published += record.published;
  }));
  vertices_ = vertices;
  published_ = published;
  if (vertices > 1000) next_count_ = began + 100 * (now() - began);
}

std::string web_t::metrics() {
  mounts_t mounts;
  for (const link_t& link : mounts_of(config_)) mounts[link.mount];
  std::uint64_t subscriptions = 0;
  std::uint64_t stalled = 0;
  const auto count = [&](const tracer_record_t& record) {
    const std::string_view path = record.path;
    if (record.kind == TRACER_RECORD_FEED) {
      ++subscriptions;
      if (record.status == TRACER_BACKPRESSURE) ++stalled;
    } else if (record.kind != TRACER_RECORD_LINK) {
      return;
    } else if (const auto own = mounts.find(path); own != mounts.end()) {
      own->second.totals = record;
    } else if (const auto above = mounts.find(parent_of(path)); above != mounts.end()) {
      ++above->second.peers;
    }
  };
  check(inspect(node_, "/", TRACER_RECORD_LINK | TRACER_RECORD_FEED, 0, count));
  count_vertices();

  page_t page;
  page.family("build_info", "The library's version.");
  page.sample("version", tracer_version(), 1);
  page.single("vertices", "Vertices in this node.", vertices_);
  page.single("vertices_limit", "Writers create none past this many.", config_.limits.max_vertices);
  page.single("published_total", "Values written to this node's vertices.", published_);
  page.single("subscriptions", "Peers' subscriptions to this node.", subscriptions);
  page.single("subscriptions_stalled", "Those whose reader is not keeping up.", stalled);
  add_links(page, mounts);
  if (bridge_ != nullptr) add_bridge(page, bridge_->counts());
  return std::move(page.text);
}

void web_t::serve(void* self, const tracer_http_request_t* request,
                  tracer_http_response_t* response) noexcept {
  const auto respond = [&](int code, std::string_view body) {
    tracer_http_respond(response, code, "text/plain; version=0.0.4; charset=utf-8", body.data(),
                        body.size());
  };
  if (std::string_view(request->path) != "/metrics") {
    serve_console(*request, response);
    return;
  }
  try {
    respond(200, static_cast<web_t*>(self)->metrics());
  } catch (const std::exception& fault) {
    respond(500, fault.what());
  }
}

}  // namespace tr::tools::node
