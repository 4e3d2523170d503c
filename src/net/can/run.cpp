#include <tracer/net/can/run.hpp>
#include <tracer/wire/fwd.hpp>

namespace tr::net::can {
namespace {

// Enough of a frame to see where its payload starts.
constexpr std::size_t kHeadBytes = 256;

}  // namespace

std::size_t run_t::slack() const noexcept {
  return advertise_.length > kHeadBytes ? mem::kBlockAlignment : 0;
}

bool run_t::open(mem::block_source_t& source) noexcept {
  const std::size_t marks = slices_for(advertise_.slices, 8);
  block_ = mem::ref_t<graph::value_t>::adopt(
      graph::value_t::allocate(source, advertise_.length + slack() + marks));
  if (!block_) return false;
  std::ranges::fill(block_->fill().last(marks), std::byte{});
  received_ = shift_ = 0;
  is_in_order_ = true;
  return true;
}

mem::ref_t<graph::value_t> run_t::close() noexcept {
  if (block_) block_->narrow(shift_, wire::header_t::of(wire::type_t::value, advertise_.length));
  return std::move(block_);
}

run_t::outcome_t run_t::add(const packet_t& slice) noexcept {
  const std::size_t index = slice.endpoint() - first();
  const std::size_t step = advertise_.slice_bytes();
  const std::size_t size = std::min<std::size_t>(step, advertise_.length - (index * step));
  const bool is_last = index + 1 == advertise_.slices;
  if (is_last ? slice.size < size : slice.size != size) return outcome_t::spoilt;

  const mut_bytes_t place = block_->fill().subspan(shift_ + (index * step), size);
  std::byte& marks = block_->fill()[advertise_.length + slack() + (index / 8)];
  const std::byte mark = std::byte{1} << index % 8;
  // A bus repeats a packet exactly. Other bytes are another frame's, whose advertise was lost.
  if ((marks & mark) != std::byte{}) {
    return same_bytes(place, slice.bytes().first(size)) ? outcome_t::more : outcome_t::spoilt;
  }
  marks |= mark;
  copy_bytes(place.data(), slice.bytes().first(size));
  is_in_order_ = is_in_order_ && index == received_;
  if (++received_ == advertise_.slices) return outcome_t::complete;
  if (is_in_order_ && received_ * step == kHeadBytes) align_payload();
  return outcome_t::more;
}

// Only an aligned payload can become a value where it lies.
void run_t::align_payload() noexcept {
  std::byte* head = block_->fill().data();
  const std::size_t payload = wire::find_payload({head, kHeadBytes});
  shift_ = static_cast<std::uint8_t>(mem::align_up(payload) - payload);
  std::memmove(head + shift_, head, kHeadBytes);
}

}  // namespace tr::net::can
