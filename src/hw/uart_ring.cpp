#include <tracer/hw/uart_ring.hpp>
#include <tracer/wire/header.hpp>

namespace tr::hw {

std::size_t uart_ring_t::used() const noexcept {
  return available_ + (holds_.empty() ? 0 : taken_ - holds_.front()->start);
}

bool uart_ring_t::push(std::byte byte) noexcept {
  const mem::guard_scope_t lock(guard_);
  if (used() == storage_.size()) {
    ++overruns_;
    return false;
  }
  storage_[wrap(next_ + available_++)] = byte;
  return true;
}

std::size_t uart_ring_t::room() noexcept {
  const mem::guard_scope_t lock(guard_);
  return storage_.size() - used();
}

std::size_t uart_ring_t::overruns() noexcept {
  const mem::guard_scope_t lock(guard_);
  return overruns_;
}

std::size_t uart_ring_t::available() noexcept {
  const mem::guard_scope_t lock(guard_);
  return available_;
}

void uart_ring_t::advance(std::size_t size, hold_t* hold) noexcept {
  const mem::guard_scope_t lock(guard_);
  if (hold) holds_.push_back(*hold);
  next_ = wrap(next_ + size);
  taken_ += size;
  available_ -= size;
}

result_t<view::rope_t> uart_ring_t::take(std::size_t size) noexcept {
  if (size > available()) return std::unexpected(status_t::frame_truncated);
  auto hold = mem::make_owned<hold_t>(source_);
  if (!hold) return std::unexpected(status_t::backpressure);
  hold->ring = this;
  hold->start = taken_;
  const view::view_t whole(
      view::segment_t::borrow_const(source_, storage_, bind_hook<&hold_t::on_free>(hold.get())));
  if (!whole.owner()) return std::unexpected(status_t::backpressure);

  const std::size_t before_end = std::min(size, storage_.size() - next_);
  view::rope_t rope(source_);
  // Two links need no memory.
  (void)rope.append(whole.subview(next_, before_end).value_or(view::view_t()));
  (void)rope.append(whole.subview(0, size - before_end).value_or(view::view_t()));
  advance(size, hold.release());
  return rope;
}

result_t<view::rope_t> uart_ring_t::take_tlv() noexcept {
  const std::size_t size = std::min(available(), wire::kMaxHeaderBytes);
  std::array<std::byte, wire::kMaxHeaderBytes> head{};
  for (std::size_t at = 0; at < size; ++at) head[at] = storage_[wrap(next_ + at)];
  wire::header_t header{static_cast<wire::type_t>(head[0]), static_cast<std::uint8_t>(head[1]), 0};
  if (size < header.size()) return std::unexpected(status_t::frame_truncated);
  header.length =
      static_cast<std::uint32_t>(wire::load_any(bytes_t(head).first(header.size()).subspan(2)));
  if (head[0] == std::byte{} || header.has(wire::opt::kReserved) ||
      header.total_size() > storage_.size()) {
    advance(1, nullptr);
    return std::unexpected(status_t::frame_invalid);
  }
  return take(static_cast<std::size_t>(header.total_size()));
}

void uart_ring_t::on_free(hold_t& hold) noexcept {
  {
    const mem::guard_scope_t lock(guard_);
    holds_.remove(hold);
  }
  mem::destroy(source_, &hold);
}

}  // namespace tr::hw
