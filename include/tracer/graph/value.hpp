#pragma once

#include <tracer/mem/draw.hpp>
#include <tracer/mem/hook.hpp>
#include <tracer/mem/placement.hpp>
#include <tracer/mem/ref_count.hpp>
#include <tracer/wire/header.hpp>

namespace tr::graph {

/// A payload that is not one run of bytes that the CPU may read.
class scattered_t {
 public:
  /// Its first `size` bytes in host memory, copied there once; null if that fails.
  virtual const std::byte* gather(std::size_t size) noexcept = 0;

 protected:
  ~scattered_t() = default;
};

/// What a publish stores and delivers: one TLV's payload, or a link to it, behind its own count in
/// one block. It is immutable once another thread can see it.
class value_t {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 30;

  /// A VALUE of `size` bytes still to fill, of which number `aligned_at` is aligned; or null.
  [[nodiscard]] static value_t* allocate(mem::block_source_t& source, std::size_t size,
                                         std::size_t aligned_at = 0) noexcept {
    const std::size_t offset = mem::payload_offset<value_t>(aligned_at);
    mem::block_source_t& share = mem::share_of(source, mem::purpose_t::values);
    void* block = size <= mem::kMaxBlockBytes - offset ? mem::draw(share, offset + size) : nullptr;
    return block ? new (block) value_t(share, offset, size) : nullptr;
  }

  [[nodiscard]] static value_t* copy(mem::block_source_t& source, wire::header_t header,
                                     bytes_t payload) noexcept {
    value_t* value = allocate(source, payload.size());
    if (!value) return nullptr;
    copy_bytes(value->fill().data(), payload);
    value->narrow(0, header);
    return value;
  }

  /// A value over bytes that stay where they are, unless they are misaligned. `returned` runs
  /// exactly once, even on failure, when the outermost section that let go of them has ended.
  [[nodiscard]] static const value_t* borrow(mem::block_source_t& source, wire::header_t header,
                                             const std::byte* payload, hook_t<> returned) noexcept;

  /// The same for a VALUE over aligned bytes, which may still be filled, and narrowed from the end.
  [[nodiscard]] static value_t* link(mem::block_source_t& source, bytes_t bytes,
                                     hook_t<> returned) noexcept;

  /// Whether the caller has the only reference, and the block is one from `source` to fill again.
  [[nodiscard]] bool is_reusable(const mem::block_source_t& source) const noexcept {
    return &this->source() == &source && offset_ == mem::payload_offset<value_t>() &&
           refs_.load() == 1;
  }
  /// Makes a reusable block a VALUE of `size` bytes still to fill, if they fit without much waste.
  [[nodiscard]] bool reuse(std::size_t size) noexcept {
    const std::size_t capacity = block_bytes_ - offset_;
    if (size > capacity || capacity - size > size + offset_) return false;
    header_ = wire::header_t::of(wire::type_t::value, size);
    return true;
  }

  [[nodiscard]] mut_bytes_t fill() noexcept {
    return {const_cast<std::byte*>(address()), header_.length};
  }

  /// Becomes the TLV whose payload starts `skip` bytes into the present one.
  void narrow(std::size_t skip, wire::header_t header) noexcept {
    offset_ += static_cast<std::uint32_t>(skip);
    header_ = header;
  }

  [[nodiscard]] wire::header_t header() const noexcept { return header_; }
  /// A scattered value is gathered first, and has no bytes if that fails.
  [[nodiscard]] bytes_t payload() const noexcept {
    if (is_scattered()) [[unlikely]] {
      return gather();
    }
    return {address(), header_.length};
  }
  /// Where the payload is; null if it is scattered.
  [[nodiscard]] const std::byte* address() const noexcept {
    if (is_linked()) [[unlikely]] {
      return linked_bytes().data();
    }
    return reinterpret_cast<const std::byte*>(this) + offset_;
  }
  /// Then it links to no address, and its owner's context is `scattered()`.
  [[nodiscard]] bool is_scattered() const noexcept { return is_linked() && !linked_bytes().data(); }
  [[nodiscard]] scattered_t& scattered() const noexcept {
    return *static_cast<scattered_t*>(link_owner().ctx);
  }
  /// The source of the node that made it.
  [[nodiscard]] mem::block_source_t& source() const noexcept {
    return mem::share_of(*source_, mem::purpose_t::structure);
  }
  /// Whether it is all one block, of at most `bytes`, from a source that caches per thread.
  [[nodiscard]] bool is_cached_block(std::size_t bytes) const noexcept {
    return config_t::kCachesPerThread && config_t::as_usual_source(*source_) && !is_linked() &&
           block_bytes_ <= bytes;
  }
  /// The memory that holding this value keeps in use.
  [[nodiscard]] std::size_t footprint() const noexcept {
    return mem::footprint(block_bytes_) + (is_linked() ? linked_bytes().size() : 0);
  }

  /// Then the block goes on with where the bytes are, and a `link_t`.
  [[nodiscard]] bool is_linked() const noexcept { return offset_ == 0; }
  /// What gives a linked value's bytes back, and so says whose they are; empty for another value.
  [[nodiscard]] hook_t<> owner() const noexcept { return is_linked() ? link_owner() : hook_t<>(); }

  void retain(std::size_t count = 1) const noexcept { refs_.add(count); }
  void release(std::size_t count = 1) const noexcept {
    if (!refs_.drop(count)) return;
    if (is_linked()) [[unlikely]] {
      unlink();
    } else {
      mem::give_back(*source_, const_cast<value_t*>(this), block_bytes_);
    }
  }
  /// As `retain`, for a caller whose own reference no other thread is borrowing.
  void retain_unshared(std::size_t count) const noexcept {
    if (refs_.load() == 1) {
      refs_.reset(1 + count);
    } else {
      refs_.add(count);
    }
  }

  /// A value on loan has one owner, so its count is free to remember the lender until `end_loan`.
  void begin_loan(void* lender) noexcept { refs_.reset(std::bit_cast<std::size_t>(lender)); }
  [[nodiscard]] void* end_loan() noexcept {
    void* lender = std::bit_cast<void*>(refs_.load());
    refs_.reset(1);
    return lender;
  }

 private:
  class link_t;

  [[nodiscard]] bytes_t linked_bytes() const noexcept {
    return *reinterpret_cast<const bytes_t*>(this + 1);
  }
  [[gnu::cold]] bytes_t gather() const noexcept;
  [[nodiscard]] hook_t<> link_owner() const noexcept;
  void unlink() const noexcept;

  value_t(mem::block_source_t& source, std::size_t offset, std::size_t size) noexcept
      : source_(&source),
        header_(wire::header_t::of(wire::type_t::value, size)),
        block_bytes_(static_cast<std::uint32_t>(offset + size)),
        offset_(static_cast<std::uint32_t>(offset)) {}

  mutable mem::ref_count_t<> refs_;
  mem::block_source_t* source_;
  wire::header_t header_;
  std::uint32_t block_bytes_;
  std::uint32_t offset_;
};

using value_ref_t = mem::ref_t<const value_t>;

}  // namespace tr::graph
