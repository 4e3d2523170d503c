#pragma once

#include <algorithm>
#include <bitset>
#include <tracer/hw/dma.hpp>
#include <tracer/hw/rope_value.hpp>
#include <tracer/mem/pools.hpp>

#include "conformance/node.hpp"
#include "support/counting_source.hpp"
#include "support/ropes.hpp"

// Make these with `own`.
namespace tr::test {

/// A DMA engine behind a write-back cache that is as unkind as a real one may be: nothing passes
/// between the two unless a hook says so, except that dirty lines are evicted over a transfer.
class board_t {
 public:
  static constexpr std::size_t kBytes = 4096;

  board_t() { dirty_.set(); }

  /// The engine's side.
  void write(bytes_t to, std::string_view bytes) {
    std::ranges::copy(as_bytes(bytes), &ram_[offset_of(to)]);
    clean(to);
  }
  [[nodiscard]] std::string read(bytes_t from) const {
    return std::string(as_text(bytes_t(ram_).subspan(offset_of(from), from.size())));
  }
  /// What a double buffer starts, and what then fills the half.
  [[nodiscard]] hook_t<mut_bytes_t> starter() {
    return bind_hook<&board_t::start, mut_bytes_t>(this);
  }
  void transfer(std::string_view bytes) {
    assert_false(target.empty());
    write(std::exchange(target, {}), bytes);
  }

  /// The processor's side: `storage` is the cache.
  void store(mut_bytes_t to, std::string_view bytes) {
    std::ranges::copy(as_bytes(bytes), to.begin());
    for (std::size_t at = 0; at < bytes.size(); ++at) dirty_.set(offset_of(to) + at);
  }

  alignas(64) std::array<std::byte, kBytes> storage{};
  mem::bump_source_t pool{storage};
  hw::dma_memory_t memory{
      pool,
      {bind_hook<&board_t::clean, bytes_t>(this), bind_hook<&board_t::invalidate, bytes_t>(this)}};
  mut_bytes_t target;  ///< empty while the engine is stopped

 private:
  [[nodiscard]] std::size_t offset_of(bytes_t bytes) const { return bytes.data() - storage.data(); }
  void start(mut_bytes_t half) { target = half; }
  void clean(bytes_t bytes) {
    for (std::size_t at = offset_of(bytes); at < offset_of(bytes) + bytes.size(); ++at) {
      if (dirty_[at]) ram_[at] = storage[at];
      dirty_.reset(at);
    }
  }
  void invalidate(bytes_t bytes) {
    for (std::size_t at = offset_of(bytes); at < offset_of(bytes) + bytes.size(); ++at) {
      storage[at] = ram_[at];
      dirty_.reset(at);
    }
  }

  std::array<std::byte, kBytes> ram_{};
  std::bitset<kBytes> dirty_;
};

/// A vertex that stores nothing, and pull subscriptions to it that take values as they lie.
struct stream_t {
  stream_t(const char* path, int subscribers) {
    tracer_vertex_options_t options = TRACER_VERTEX_OPTIONS_INIT;
    options.retention = TRACER_RETAIN_NONE;
    assert_ok(tracer_vertex_open(node.get(), path, &options, &vertex));
    while (subscribers-- != 0) subs.push_back(node.subscribe(path, TRACER_SUB_PARTS));
  }
  stream_t(const stream_t&) = delete;
  stream_t& operator=(const stream_t&) = delete;
  ~stream_t() { tracer_vertex_close(vertex); }

  void publish(const graph::value_t* value) const {
    const auto owned = graph::value_ref_t::adopt(value);
    assert_ok(tracer_publish_value(vertex, reinterpret_cast<const tracer_value_t*>(value)));
  }
  [[nodiscard]] tracer_sample_t take(std::size_t subscriber) const {
    tracer_sample_t sample{};
    std::size_t taken = 0;
    assert_ok(tracer_take(subs[subscriber], &sample, 1, &taken, 0));
    return sample;
  }

  node_t node;
  tracer_vertex_t* vertex = nullptr;
  std::vector<tracer_sub_t*> subs;
};

inline view::rope_t rope_of_view(mem::block_source_t& source, const view::view_t& link) {
  view::rope_t rope(source);
  assert_true(rope.append(link));
  return rope;
}

template <class Result>
auto must(Result result) {
  if (!result) fail_with(std::string("there is no result"));
  return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace tr::test
