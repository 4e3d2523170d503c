#include "links/shm/pool.hpp"

#include "os/prefetch.hpp"

namespace tr::links::shm {
namespace {

constexpr std::size_t kSmallestChunk = std::size_t{1} << 20;
constexpr std::int64_t kIdleTime = os::kSecond;

}  // namespace

pool_t::block_t* pool_t::block_t::of(const graph::value_t& value) noexcept {
  const hook_t<> owner = value.owner();
  return owner.fn == give_back ? static_cast<block_t*>(owner.ctx) : nullptr;
}

void pool_t::open(context_t& context, hook_t<const chunk_t&> on_dropped) noexcept {
  const std::lock_guard lock(mutex_);
  context_ = &context;
  on_dropped_ = on_dropped;
}

void pool_t::close() noexcept {
  {
    const std::lock_guard lock(mutex_);
    std::exchange(context_, nullptr)->loop.cancel(*this);
    on_dropped_ = {};
  }
  on_timer();
}

void pool_t::release() noexcept {
  if (refs_.drop()) mem::destroy(source_, this);
}

graph::value_t* pool_t::allocate(std::size_t size) noexcept {
  block_t* block = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (context_) block = draw(static_cast<unsigned>(std::bit_width(size - 1)));
  }
  if (!block) return nullptr;
  block->drawn = {};
  block->size = size;
  return graph::value_t::link(source_, block->chunk.memory.bytes().subspan(block->offset, size),
                              {give_back, block});
}

// From the oldest chunk that has a block, so that the later and larger ones empty.
pool_t::block_t* pool_t::draw(unsigned order) noexcept {
  chunk_t* chunk = chunks_[order].front();
  while (chunk && !chunk->first_free && chunk->ever_drawn == chunk->capacity()) {
    chunk = mem::list_t<chunk_t>::after(*chunk);
  }
  if (!chunk) chunk = grow(order);
  if (!chunk) return nullptr;
  ++chunk->in_use;
  chunk->was_used_lately = true;
  if (chunk->first_free) return std::exchange(chunk->first_free, chunk->first_free->next_free);
  const std::size_t index = chunk->ever_drawn++;
  return new (reinterpret_cast<block_t*>(chunk + 1) + index) block_t{*chunk, index << order};
}

// By half of what is in use, so that descriptors are few and one last value keeps little alive.
pool_t::chunk_t* pool_t::grow(unsigned order) noexcept {
  std::size_t in_use = 0;
  for (const chunk_t& chunk : chunks_[order]) in_use += chunk.in_use;
  const std::size_t blocks = std::max({std::size_t{1}, kSmallestChunk >> order, in_use / 2});
  os::descriptor_t file;
  mapping_t memory =
      mapping_t::create("tracer-pool", blocks << order, mapping_t::access_t::read, file);
  chunk_t* chunk = memory ? mem::create_with<chunk_t>(source_, blocks * sizeof(block_t), *this,
                                                      order, std::move(memory), std::move(file))
                          : nullptr;
  if (!chunk) {
    fault_ = errno;
    look_later();
    return nullptr;
  }
  refs_.add();
  chunks_[order].push_back(*chunk);
  return chunk;
}

void pool_t::give_back(void* ctx) noexcept {
  block_t& block = *static_cast<block_t*>(ctx);
  if (block.drawn.is_inherited()) return;
  chunk_t& chunk = block.chunk;
  pool_t& pool = chunk.pool;
  // It is the next to be drawn, and a value's header and trailer are what its readers surely have.
  const std::byte* bytes = chunk.memory.bytes().data() + block.offset;
  os::prefetch_to_write(bytes);
  os::prefetch_to_write(bytes + block.size - 1);
  {
    const std::lock_guard lock(pool.mutex_);
    if (!block.is_spent.load() && !block.drawn.has_child()) {
      block.next_free = std::exchange(chunk.first_free, &block);
    }
    if (--chunk.in_use != 0) return;
    if (pool.context_) {
      pool.look_later();
      return;
    }
    pool.chunks_[chunk.order].remove(chunk);
  }
  pool.drop(chunk);
}

void pool_t::look_later() noexcept {
  if (!std::exchange(will_look_, true)) context_->loop.schedule(*this, os::now() + kIdleTime);
}

void pool_t::on_timer() noexcept {
  mem::list_t<chunk_t> idle;
  int new_fault = 0;
  {
    const std::lock_guard lock(mutex_);
    will_look_ = false;
    if (context_ && fault_ != logged_fault_) new_fault = logged_fault_ = fault_;
    for (mem::list_t<chunk_t>& chunks : chunks_) {
      for (chunk_t& chunk : chunks) {
        if (chunk.in_use != 0) continue;
        if (context_ && std::exchange(chunk.was_used_lately, false)) {
          look_later();
        } else {
          chunks.remove(chunk);
          idle.push_back(chunk);
        }
      }
    }
  }
  while (chunk_t* chunk = idle.pop_front()) {
    on_dropped_(*chunk);
    drop(*chunk);
  }
  if (new_fault == 0) return;
  context_->log(level_t::warning, "large values are being copied, for want of shared memory: %s",
                os::describe_errno(new_fault));
}

void pool_t::drop(chunk_t& chunk) noexcept {
  mem::destroy(source_, &chunk, chunk.capacity() * sizeof(block_t));
  release();
}

}  // namespace tr::links::shm
