#include "common/base64.hpp"
#include "common/text.hpp"
#include "ls/listing.hpp"

namespace tr::tools::ls {
namespace {

/// Writes one object a line, in ASCII, which is safe on a terminal too.
class lines_t {
 public:
  void begin(std::string_view kind) {
    out_.append(R"({"kind":")").append(kind).append(R"(","time":")").append(time_) += '"';
  }
  void end() { out_ += "}\n"; }

  /// Left out if it is empty, unless `is_needed`.
  void text(std::string_view name, std::string_view value, bool is_needed = false) {
    if (!value.empty() || is_needed) append_json_string(member(name), value, true);
  }
  void number(std::string_view name, std::uint64_t value) { member(name) += std::to_string(value); }
  /// The caller appends the value.
  std::string& member(std::string_view name) {
    return out_.append(",\"").append(name).append("\":");
  }

  std::string take() { return std::move(out_); }

 private:
  std::string time_ = format_time(std::chrono::system_clock::now());
  std::string out_;
};

void add_value(lines_t& json, const vertex_t& vertex, const view_t& view) {
  json.number("size", vertex.size);
  if (vertex.type != TRACER_TLV_VALUE) json.number("type", vertex.type);
  if (const auto text = text_of(vertex)) {
    json.text("text", *text, true);
  } else {
    std::string base64;
    append_base64(base64, vertex.value);
    json.text("base64", base64);
  }
  if (vertex.value.size() != vertex.size) {
    json.member("truncated") += "true";
    return;
  }
  std::string value;
  try {
    if (view.layout) view.layout->append_json(value, vertex.value);
  } catch (const bad_data_t&) {
    return;  // it is of another size
  }
  if (!value.empty()) json.member("value") += value;
}

void add_vertex(lines_t& json, const vertex_t& vertex, bool has_counts, const view_t& view) {
  json.begin("vertex");
  json.text("path", vertex.path);
  json.text("owner", vertex.owner);
  if (has_counts) json.number("published", vertex.published);
  if (has_counts) json.number("subscribers", vertex.subscribers);
  if (has_counts && vertex.rate) json.member("rate") += fmt::format("{:.1f}", *vertex.rate);
  if (vertex.type != 0) add_value(json, vertex, view);
  json.end();
}

void add_subscription(lines_t& json, const subscription_t& subscription) {
  json.begin("subscription");
  json.text("path", subscription.path);
  json.text("subscriber", subscription.subscriber);
  json.text("state", subscription.state_name());
  json.number("delivered", subscription.delivered);
  json.number("backlog", subscription.backlog);
  json.number("backlog_bytes", subscription.backlog_bytes);
  json.number("lost", subscription.lost);
  json.end();
}

void add_link(lines_t& json, const link_t& link) {
  json.begin("link");
  json.text("path", link.path);
  json.text("owner", link.owner);
  json.text("mount", link.mount);
  json.text("state", link.state_name());
  json.text("transport", link.transport);
  json.text("address", link.address);
  json.text("subject", link.subject);
  json.text("rights", link.rights);
  json.text("fault", link.fault);
  const tracer_record_t& counts = link.counts;
  json.number("delivered", counts.delivered);
  json.number("received", counts.received);
  json.number("bytes_sent", counts.bytes_sent);
  json.number("bytes_received", counts.bytes_received);
  json.number("backlog", counts.backlog);
  json.number("backlog_bytes", counts.backlog_bytes);
  json.number("lost", counts.lost);
  json.number("redials", counts.redials);
  json.number("refused", counts.refused);
  json.end();
}

}  // namespace

std::string as_json(const survey_t& survey, const std::vector<problem_t>& problems,
                    const view_t& view) {
  lines_t json;
  if (view.links) {
    for (const link_t& link : survey.links) {
      if (is_listed(link, view)) add_link(json, link);
    }
  } else {
    for (std::size_t at = 0; at < survey.vertices.size(); ++at) {
      if (is_listed(survey.vertices, at))
        add_vertex(json, survey.vertices[at], survey.has_counts, view);
    }
    for (const subscription_t& subscription : survey.subscriptions)
      add_subscription(json, subscription);
  }
  for (const problem_t& problem : problems) {
    json.begin("problem");
    json.text("cause", problem.cause);
    json.text("message", problem.message);
    json.end();
  }
  return json.take();
}

}  // namespace tr::tools::ls
