#include <tracer/hw/rope_value.hpp>

namespace tr::hw {
namespace {

using graph::value_t;

class held_rope_t final : public graph::scattered_t {
 public:
  explicit held_rope_t(view::rope_t rope) noexcept : rope_(std::move(rope)) {}

  [[nodiscard]] const view::rope_t& rope() const noexcept { return rope_; }

  // Under the guard, so that however many ask at once there is one copy.
  const std::byte* gather(std::size_t size) noexcept override {
    const mem::guard_scope_t lock(guard_);
    if (!gathered_) {
      view::segment_ptr_t flat = view::segment_t::allocate(rope_.source(), size);
      if (!flat || !copy_to(flat->bytes())) return nullptr;
      gathered_ = std::move(flat);
    }
    return gathered_->bytes().data();
  }

  static void destroy(void* ctx) noexcept {
    auto* held = static_cast<held_rope_t*>(static_cast<scattered_t*>(ctx));
    mem::destroy(held->rope_.source(), held);
  }

 private:
  [[nodiscard]] bool copy_to(mut_bytes_t rest) const noexcept {
    for (const view::view_t& link : rope_.links()) {
      if (rest.empty()) break;
      const bytes_t from = link.bytes().first(std::min(link.size(), rest.size()));
      if (link.is_host()) {
        copy_bytes(rest.data(), from);
      } else if (mem::mem_backend_t* device = link.owner()->backend();
                 !device || !device->copy_to_host(rest.data(), from)) {
        return false;
      }
      rest = rest.subspan(from.size());
    }
    return true;
  }

  view::rope_t rope_;
  mem::guard_t guard_;
  view::segment_ptr_t gathered_;
};

}  // namespace

value_t* value_of(view::rope_t rope) noexcept {
  mem::block_source_t& source = rope.source();
  const std::size_t size = rope.size();
  if (size > value_t::kMaxBytes) return nullptr;
  if (size == 0) return value_t::allocate(source, 0);
  const view::view_t& first = rope.links().front();
  if (first.size() == size && first.is_host() && mem::is_aligned(first.bytes().data())) {
    first.owner()->retain();
    return value_t::link(source, first.bytes(),
                         bind_hook<&view::segment_t::release>(first.owner().get()));
  }
  graph::scattered_t* held = mem::create<held_rope_t>(source, std::move(rope));
  if (!held) return nullptr;
  return value_t::link(source, {static_cast<const std::byte*>(nullptr), size},
                       {held_rope_t::destroy, held});
}

const view::rope_t* rope_of(const value_t& value) noexcept {
  return value.is_scattered() ? &static_cast<held_rope_t&>(value.scattered()).rope() : nullptr;
}

}  // namespace tr::hw
