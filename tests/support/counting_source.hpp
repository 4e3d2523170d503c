#pragma once

#include <atomic>
#include <cstdint>
#include <tracer/mem/block_source.hpp>

namespace tr::test {

/// The heap, counted, and failing on request. Any thread may use it. Its destructor fails the test
/// if a block is still out, or came back with another size than it was asked for.
class counting_source_t final : public mem::block_source_t {
 public:
  counting_source_t() = default;
  ~counting_source_t();

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override;
  void release(void* block, std::size_t size) noexcept override;

  /// Grants `blocks` more requests and refuses the rest, until `recover`.
  void fail_after(std::int64_t blocks) { grants_left_ = blocks; }
  void recover() { grants_left_ = INT64_MAX; }

  /// Requests granted, and refused, since the start.
  [[nodiscard]] std::size_t drawn() const { return drawn_; }
  [[nodiscard]] std::size_t refused() const { return refused_; }
  /// What is out now.
  [[nodiscard]] std::size_t live_blocks() const { return live_blocks_; }
  [[nodiscard]] std::size_t live_bytes() const { return live_bytes_; }

 private:
  std::atomic<std::int64_t> grants_left_ = INT64_MAX;
  std::atomic<std::size_t> drawn_ = 0;
  std::atomic<std::size_t> refused_ = 0;
  std::atomic<std::size_t> live_blocks_ = 0;
  std::atomic<std::size_t> live_bytes_ = 0;
};

}  // namespace tr::test
