#pragma once

#include <atomic>
#include <functional>

#include "conformance/node.hpp"
#include "graph/frames.hpp"

// What the graph's tests do to a node through `tracer.h`.
namespace tr::test {

using texts_t = std::vector<std::string>;
using options_t = tracer_vertex_options_t;

/// Gives the vertex at `path` a policy, and returns the node's handle to it.
inline tracer_vertex_t* with_policy(node_t& node, const char* path,
                                    const std::function<void(options_t&)>& fill) {
  auto options = TRACER_VERTEX_OPTIONS_INIT;
  fill(options);
  tracer_vertex_t* vertex = nullptr;
  assert_ok(tracer_vertex_open(node.get(), path, &options, &vertex));
  tracer_vertex_close(vertex);
  return node.vertex(path);
}

inline tracer_vertex_t* with_ring(node_t& node, const char* path, std::uint32_t depth,
                                  std::size_t bytes = 0, std::uint32_t flags = 0) {
  return with_policy(node, path, [&](options_t& options) {
    options.retention = TRACER_RETAIN_N;
    options.depth = depth;
    options.history_bytes = bytes;
    options.flags = flags;
  });
}

inline tracer_status_t publish(tracer_vertex_t* vertex, std::string_view bytes) {
  return tracer_publish(vertex, bytes.data(), bytes.size());
}
inline tracer_status_t publish_tlv(tracer_vertex_t* vertex, const std::string& tlv) {
  return tracer_publish_tlv(vertex, tlv.data(), tlv.size());
}
inline void assign(tracer_vertex_t* vertex, std::string_view bytes) {
  assert_ok(tracer_assign(vertex, bytes.data(), bytes.size()));
}

inline std::string text_of(tracer_span_t span) {
  return span.len != 0 ? std::string(static_cast<const char*>(span.data), span.len) : "";
}

inline texts_t history(tracer_vertex_t* vertex, std::size_t max, decltype(tracer_history)* call) {
  std::vector<const tracer_value_t*> values(max);
  std::size_t count = 0;
  assert_ok(call(vertex, values.data(), max, &count));
  texts_t texts;
  for (std::size_t at = 0; at < count; ++at) texts.push_back(consume(values[at]));
  return texts;
}
inline texts_t history(tracer_vertex_t* vertex) { return history(vertex, 16, tracer_history); }

/// What is queued for a pull subscription, each as "path=bytes".
inline texts_t drain(tracer_sub_t* sub) {
  texts_t texts;
  tracer_sample_t sample{};
  for (std::size_t count = 0; tracer_take(sub, &sample, 1, &count, 0) == TRACER_OK;) {
    texts.push_back(tracer_sample_path(&sample) + ("=" + text_of({sample.data, sample.len})) +
                    (sample.lost != 0 ? " lost " + std::to_string(sample.lost) : ""));
    tracer_samples_release(&sample, 1);
  }
  return texts;
}

inline texts_t children(const node_t& node, const char* path) {
  texts_t names;
  const auto note = [](void* ctx, const char* name) {
    static_cast<texts_t*>(ctx)->emplace_back(name);
  };
  assert_ok(tracer_list(node.get(), path, note, &names));
  return names;
}

inline std::string joined(const texts_t& texts) {
  std::string all;
  for (const std::string& text : texts) all += "[" + text + "]";
  return all;
}

inline void count_call(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }

}  // namespace tr::test

#define assert_texts(actual, ...) \
  assert_bytes_equal(::tr::test::joined(actual), ::tr::test::joined({__VA_ARGS__}))
