#include "conformance/node.hpp"

#include <array>
#include <cstring>

namespace tr::test {

void check_status(tracer_status_t actual, tracer_status_t expected, const char* call,
                  const char* file, int line) {
  if (actual == expected) return;
  const std::string message = std::string(call) + " gave " + tracer_status_name(actual) + ", not " +
                              tracer_status_name(expected) + ": " + tracer_last_error();
  fail_at(file, line, message.c_str());
}

node_t::node_t(std::size_t max_frame) {
  auto options = TRACER_NODE_OPTIONS_INIT;
  options.max_frame = max_frame;
  options.request_timeout_ns = kDeadlineNs;
  assert_ok(tracer_node_open(&options, &node_));
}

node_t::node_t(const tracer_node_options_t& options) {
  assert_ok(tracer_node_open(&options, &node_));
}

node_t::~node_t() {
  for (tracer_sub_t* sub : subs_) tracer_unsubscribe(sub);
  for (const auto& [path, vertex] : vertices_) tracer_vertex_close(vertex);
  tracer_node_close(node_);
}

tracer_vertex_t* node_t::vertex(const std::string& path) {
  tracer_vertex_t*& vertex = vertices_[path];
  if (!vertex) assert_ok(tracer_vertex_open(node_, path.c_str(), nullptr, &vertex));
  return vertex;
}

void node_t::publish(const std::string& path, std::string_view bytes) {
  assert_ok(tracer_publish(vertex(path), bytes.data(), bytes.size()));
}

std::optional<std::string> node_t::stored(const std::string& path) {
  const tracer_value_t* value = nullptr;
  const tracer_status_t status = tracer_read(vertex(path), 0, &value);
  if (status == TRACER_NOT_FOUND) return std::nullopt;
  assert_ok(status);
  return consume(value);
}

std::uint16_t node_t::listen(const std::string& mount, const std::string& query) {
  assert_ok(tracer_listen(node_, mount.c_str(), ("tcp://127.0.0.1:0" + query).c_str()));
  std::array<char, TRACER_URL_MAX> url{};
  assert_ok(tracer_link_url(node_, mount.c_str(), url.data(), url.size()));
  return static_cast<std::uint16_t>(std::stoi(std::strrchr(url.data(), ':') + 1));
}

void node_t::connect(const std::string& mount, const std::string& url) {
  assert_ok(tracer_connect(node_, mount.c_str(), url.c_str()));
  assert_ok(tracer_wait_link(node_, mount.c_str(), kDeadlineNs));
}

tracer_sub_t* node_t::subscribe(const std::string& path, std::uint32_t flags) {
  auto options = TRACER_SUB_OPTIONS_INIT;
  options.flags = flags;
  tracer_sub_t* sub = nullptr;
  assert_ok(tracer_subscribe(node_, path.c_str(), &options, nullptr, nullptr, &sub));
  return subs_.emplace_back(sub);
}

void node_t::unsubscribe(tracer_sub_t* sub) {
  std::erase(subs_, sub);
  tracer_unsubscribe(sub);
}

std::string consume(const tracer_value_t* value) {
  const tracer_span_t span = tracer_value_bytes(value);
  std::string bytes(static_cast<const char*>(span.data), span.len);
  tracer_value_release(value);
  return bytes;
}

sample_t take(tracer_sub_t* sub) {
  tracer_sample_t taken{};
  std::size_t count = 0;
  assert_ok(tracer_take(sub, &taken, 1, &count, kDeadlineNs));
  sample_t sample{tracer_sample_path(&taken),
                  {static_cast<const char*>(taken.data), taken.len},
                  taken.lost,
                  taken.flags};
  tracer_samples_release(&taken, count);
  return sample;
}

bool has_no_sample(tracer_sub_t* sub) {
  tracer_sample_t taken{};
  std::size_t count = 0;
  const tracer_status_t status = tracer_take(sub, &taken, 1, &count, 0);
  tracer_samples_release(&taken, count);
  return status == TRACER_TIMEOUT;
}

}  // namespace tr::test
