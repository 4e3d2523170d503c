#pragma once

#include <tracer/graph/value_pool.hpp>

#include "links/endpoint.hpp"
#include "links/shm/forks.hpp"
#include "links/shm/mapping.hpp"

namespace tr::links::shm {

/// A member's large values, in memory that other members can map and only it can write. Blocks are
/// powers of two, which wastes only addresses; their counts and lists stay in private memory.
class pool_t final : public graph::value_pool_t, os::watch_t {
 public:
  struct chunk_t;

  struct block_t {
    /// The block that holds `value`'s payload, if it is any pool's.
    static block_t* of(const graph::value_t& value) noexcept;

    chunk_t& chunk;
    std::size_t offset;
    std::size_t size = 0;
    block_t* next_free = nullptr;
    fork_mark_t drawn{};
    /// Set while it is held, if a process that will never return it may still read it.
    std::atomic<bool> is_spent{false};
  };

  /// Blocks of one size. Their `block_t`s follow it.
  struct chunk_t : mem::list_node_t<> {
    chunk_t(pool_t& pool, unsigned order, mapping_t memory, os::descriptor_t file) noexcept
        : pool(pool), order(order), memory(std::move(memory)), file(std::move(file)) {}
    [[nodiscard]] std::size_t capacity() const noexcept { return memory.bytes().size() >> order; }

    pool_t& pool;
    const unsigned order;
    const mapping_t memory;
    const os::descriptor_t file;

    block_t* first_free = nullptr;
    std::size_t ever_drawn = 0;
    std::size_t in_use = 0;
    bool was_used_lately = true;
  };

  explicit pool_t(mem::block_source_t& source) noexcept : source_(source) {}

  /// Starts handing blocks out. `on_dropped` runs in a round, before a chunk goes.
  void open(context_t& context, hook_t<const chunk_t&> on_dropped) noexcept;
  /// Stops, in a round. From now on a chunk goes as soon as it is empty.
  void close() noexcept;

  [[nodiscard]] graph::value_t* allocate(std::size_t size) noexcept override;
  void release() noexcept override;

 private:
  static constexpr unsigned kOrders = 31;

  static void give_back(void* ctx) noexcept;
  void on_timer() noexcept override;
  void drop(chunk_t& chunk) noexcept;

  // With the mutex held.
  [[nodiscard]] block_t* draw(unsigned order) noexcept;
  [[nodiscard]] chunk_t* grow(unsigned order) noexcept;
  void look_later() noexcept;

  mem::block_source_t& source_;
  mem::ref_count_t<> refs_;  ///< the graph's, and each chunk's
  hook_t<const chunk_t&> on_dropped_;

  os::mutex_t mutex_;
  context_t* context_ = nullptr;  ///< while it is open
  std::array<mem::list_t<chunk_t>, kOrders> chunks_;
  bool will_look_ = false;
  int fault_ = 0;  ///< why it last could not grow
  int logged_fault_ = 0;
};

}  // namespace tr::links::shm
