#include <tracer/graph/reclaim.hpp>
#include <tracer/graph/value.hpp>

namespace tr::graph {

/// Gives borrowed bytes back. Links and backlogs let values go under their locks, so it waits for
/// the section to end.
class value_t::link_t final : public retirable_t {
 public:
  static constexpr std::size_t kOffset = sizeof(value_t) + sizeof(bytes_t);

  explicit link_t(hook_t<> returned) noexcept : returned_(returned) {}

  static link_t& of(const value_t& value) noexcept {
    auto* block = reinterpret_cast<std::byte*>(const_cast<value_t*>(&value));
    return *std::launder(reinterpret_cast<link_t*>(block + kOffset));
  }
  [[nodiscard]] hook_t<> returned() const noexcept { return returned_; }

  void reclaim() noexcept override {
    const hook_t<> returned = returned_;
    auto* value = reinterpret_cast<value_t*>(reinterpret_cast<std::byte*>(this) - kOffset);
    mem::give_back(*value->source_, value, value->block_bytes_);
    returned();
  }

 private:
  hook_t<> returned_;
};

value_t* value_t::link(mem::block_source_t& source, bytes_t bytes, hook_t<> returned) noexcept {
  constexpr std::size_t kBytes = link_t::kOffset + sizeof(link_t);
  mem::block_source_t& share = mem::share_of(source, mem::purpose_t::values);
  auto* block = static_cast<std::byte*>(mem::draw(share, kBytes));
  if (!block) {
    returned();
    return nullptr;
  }
  auto* value = new (block) value_t(share, 0, kBytes);
  value->header_ = wire::header_t::of(wire::type_t::value, bytes.size());
  new (block + sizeof(value_t)) bytes_t(bytes);
  new (block + link_t::kOffset) link_t(returned);
  return value;
}

const value_t* value_t::borrow(mem::block_source_t& source, wire::header_t header,
                               const std::byte* payload, hook_t<> returned) noexcept {
  const bytes_t bytes(payload, header.length);
  if (!payload || !mem::is_aligned(payload)) {
    const value_t* copied = copy(source, header, bytes);
    returned();
    return copied;
  }
  value_t* value = link(source, bytes, returned);
  if (value) value->header_ = header;
  return value;
}

hook_t<> value_t::link_owner() const noexcept { return link_t::of(*this).returned(); }

void value_t::unlink() const noexcept {
  const section_t section;
  reclaimer_t::defer(link_t::of(*this));
}

bytes_t value_t::gather() const noexcept {
  const std::byte* bytes = scattered().gather(header_.length);
  return {bytes, bytes ? header_.length : 0};
}

}  // namespace tr::graph
