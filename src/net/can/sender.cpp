#include <tracer/net/can/sender.hpp>

namespace tr::net::can {
namespace {

// The next size that CAN FD has a code for.
constexpr std::size_t padded(std::size_t size) noexcept {
  if (size <= kClassicBytes) return size;
  const std::size_t step = size <= 24 ? 4 : 16;
  return slices_for(size, step) * step;
}

}  // namespace

std::byte* sender_t::add(advertise_t advertise, bytes_t name, account_t& account) noexcept {
  advertise.name_size = static_cast<std::uint16_t>(name.size());
  auto* entry =
      mem::create_with<entry_t>(source_, advertise_t::kBytes + name.size() + advertise.length);
  if (!entry) return nullptr;
  entry->advertise = advertise;
  entry->account = &account;
  account.accepted += entry->bytes();
  queue_.push_back(*entry);
  return copy_bytes(advertise.write(reinterpret_cast<std::byte*>(entry + 1)), name);
}

bool sender_t::push(number_t target, const frame_t& frame, account_t& account) noexcept {
  const std::size_t size = frame.size();
  if (size == 0 || size > self_.max_frame()) return size == 0;
  const std::size_t slices = slices_for(size, self_.slice_bytes());
  const std::size_t first = next_endpoint_ + slices - 1 > kLastEndpoint ? 1 : next_endpoint_;
  std::byte* to = add({self_.id(first), static_cast<std::uint32_t>(size),
                       static_cast<std::uint16_t>(slices), target},
                      name_, account);
  if (!to) return false;
  next_endpoint_ = first + slices;
  copy_bytes(copy_bytes(copy_bytes(to, frame.lead), frame.payload()), frame.tail);
  return true;
}

void sender_t::cut(const entry_t& entry, std::size_t index, packet_t& out) const noexcept {
  const bytes_t whole(reinterpret_cast<const std::byte*>(&entry + 1), entry.bytes());
  const bool is_slice = index >= entry.head_packets();
  if (is_slice) index -= entry.head_packets();
  const std::size_t step = is_slice ? self_.slice_bytes() : kClassicBytes;
  const bytes_t rest =
      (is_slice ? whole.subspan(entry.head_bytes()) : whole.first(entry.head_bytes()))
          .subspan(index * step);
  const bytes_t piece = rest.first(std::min(step, rest.size()));
  out = {self_.id(is_slice ? entry.advertise.first() + index : 0),
         static_cast<std::uint8_t>(padded(piece.size())),
         is_slice && self_.sends_fd,
         {}};
  copy_bytes(out.data.data(), piece);
}

std::size_t sender_t::peek(std::span<packet_t> out) const noexcept {
  std::size_t count = 0;
  for (const entry_t& entry : queue_) {
    for (std::size_t index = entry.popped; index < entry.packets(); ++index) {
      if (count == out.size()) return count;
      cut(entry, index, out[count++]);
    }
  }
  return count;
}

void sender_t::pop(std::size_t count) noexcept {
  while (count != 0) {
    entry_t& entry = *queue_.front();
    const std::size_t taken = std::min(count, entry.packets() - entry.popped);
    entry.popped += taken;
    count -= taken;
    if (entry.popped == entry.packets()) remove(entry);
  }
}

void sender_t::remove(entry_t& entry) noexcept {
  entry.account->settled += entry.bytes();
  queue_.remove(entry);
  mem::destroy(source_, &entry, entry.bytes());
}

void sender_t::close(account_t& account, account_t* heir) noexcept {
  for (entry_t& entry : queue_) {
    if (entry.account != &account) continue;
    if (heir) {
      entry.account = heir;
      heir->accepted += entry.bytes();
    } else {
      remove(entry);
    }
  }
}

void sender_t::clear() noexcept {
  while (entry_t* entry = queue_.front()) remove(*entry);
}

}  // namespace tr::net::can
