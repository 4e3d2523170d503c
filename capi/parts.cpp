#include <tracer/hw/lent_rope.hpp>
#include <tracer/hw/rope_value.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

/// The application's device, as the backend of one segment. It goes when the segment does.
class device_block_t final : public mem::mem_backend_t {
 public:
  /// `size` bytes of the device's, or if there is a `lease`, the application's at `lent`.
  static view::segment_ptr_t make(mem::block_source_t& source, const tracer_device_t& device,
                                  std::size_t size, const void* lent = nullptr,
                                  view::segment_ptr_t lease = {}) noexcept {
    auto block = mem::make_owned<device_block_t>(source, source, device, lent, std::move(lease));
    if (!block) return {};
    view::segment_ptr_t segment = view::segment_t::allocate(source, *block, size);
    if (segment) std::ignore = block.release();
    return segment;
  }

  device_block_t(mem::block_source_t& source, const tracer_device_t& device, const void* lent,
                 view::segment_ptr_t lease) noexcept
      : device(device), source_(source), lent_(lent), lease_(std::move(lease)) {}

  [[nodiscard]] mem::space_t space() const noexcept override { return mem::space_t::device; }
  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
    return lent_ ? const_cast<void*>(lent_) : device.alloc(device.ctx, size);
  }
  void release(void* block, std::size_t size) noexcept override {
    if (!lent_) device.free(device.ctx, block, size);
    mem::destroy(source_, this);
  }
  [[nodiscard]] bool copy_to_host(std::byte* to, bytes_t from) noexcept override {
    return device.copy_to_host(device.ctx, to, from.data(), from.size()) >= TRACER_OK;
  }

  const tracer_device_t& device;

 private:
  mem::block_source_t& source_;
  const void* lent_;
  view::segment_ptr_t lease_;
};

status_t check_size(tracer_vertex& vertex, std::size_t size) noexcept {
  if (!vertex.node->is_open()) return vertex.node->refuse();
  const std::size_t limit = vertex.node->limits().max_value;
  if (size <= limit) return status_t::ok;
  return fail(status_t::too_large, "a value of %zu bytes for %s is over the limit of %zu", size,
              vertex.path_text(), limit);
}

std::size_t saturating_sum(std::size_t a, std::size_t b) noexcept {
  return a + std::min(b, SIZE_MAX - a);
}

tracer_status_t check_parts(tracer_vertex* vertex, const tracer_part_t* parts,
                            std::size_t count) noexcept {
  constexpr const char* kFunction = "tracer_publish_parts";
  if (!vertex || (!parts && count != 0)) return null_argument(kFunction);
  std::size_t size = 0;
  for (const tracer_part_t& part : std::span(parts, count)) {
    if ((!part.data && part.len != 0) || (part.device && !part.device->copy_to_host)) {
      return null_argument(kFunction);
    }
    size = saturating_sum(size, part.len);
  }
  return to_c(check_size(*vertex, size));
}

graph::value_t* borrow_parts(mem::block_source_t& source, std::span<const tracer_part_t> parts,
                             hook_t<> returned) noexcept {
  hw::lent_rope_t lent(source, returned);
  for (const tracer_part_t& part : parts) {
    if (part.device && part.len != 0) {
      lent.add(device_block_t::make(source, *part.device, part.len, part.data, lent.lease()));
    } else {
      lent.add(bytes_at(part.data, part.len));
    }
  }
  auto rope = lent.finish();
  return rope ? hw::value_of(std::move(*rope)) : nullptr;
}

}  // namespace

tracer_status_t tracer_publish_parts(tracer_vertex_t* vertex, const tracer_part_t* parts,
                                     size_t count, void (*release)(void* ctx), void* ctx) {
  const hook_t<> returned{release, ctx};
  if (const tracer_status_t status = check_parts(vertex, parts, count); status < TRACER_OK) {
    returned();
    return status;
  }
  // The hook may run at once, and may close the handle.
  const auto alive = mem::ref_t<tracer_vertex>::retain(vertex);
  const auto value =
      graph::value_ref_t::adopt(borrow_parts(vertex->node->source(), {parts, count}, returned));
  return value ? tracer_publish_value(vertex, to_c(value.get())) : to_c(out_of_memory());
}

tracer_status_t tracer_loan_device(tracer_vertex_t* vertex, const tracer_device_t* device,
                                   size_t head_len, size_t body_len, tracer_loan_t** out,
                                   tracer_mut_span_t* head, tracer_mut_span_t* body) {
  if (out) *out = nullptr;
  if (head) *head = {};
  if (body) *body = {};
  if (!vertex || !device || !device->alloc || !device->free || !device->copy_to_host || !out ||
      (!head && head_len != 0) || !body) {
    return null_argument(__func__);
  }
  if (const status_t status = check_size(*vertex, saturating_sum(head_len, body_len));
      failed(status)) {
    return to_c(status);
  }
  mem::block_source_t& source = vertex->node->source();
  view::segment_ptr_t on_host;
  view::segment_ptr_t on_device;
  if (head_len != 0) on_host = view::segment_t::allocate(source, head_len);
  if (head_len != 0 && !on_host) return to_c(out_of_memory());
  if (body_len != 0) on_device = device_block_t::make(source, *device, body_len);
  if (body_len != 0 && !on_device) {
    return to_c(
        fail(status_t::backpressure, "no memory for a loan of %zu bytes on the device", body_len));
  }
  view::rope_t rope(source);
  const bool is_whole = rope.append(view::view_t(on_host)) && rope.append(view::view_t(on_device));
  graph::value_t* value = is_whole && vertex->can_lend() ? hw::value_of(std::move(rope)) : nullptr;
  if (!value) return to_c(out_of_memory());
  vertex->retain();
  value->begin_loan(vertex);
  *out = reinterpret_cast<tracer_loan_t*>(value);
  if (on_host) *head = {on_host->bytes().data(), head_len};
  if (on_device) *body = {on_device->bytes().data(), body_len};
  return TRACER_OK;
}

size_t tracer_value_parts(const tracer_value_t* held, tracer_part_t* out, size_t max) {
  if (!held) return 0;
  const graph::value_t& value = from_c(held);
  std::size_t left = value.header().length;
  std::size_t count = 0;
  const auto add = [&](bytes_t bytes, const tracer_device_t* device) {
    if (left == 0) return;
    const std::size_t size = std::min(left, bytes.size());
    if (out && count < max) out[count] = {bytes.data(), size, device};
    left -= size;
    ++count;
  };
  const view::rope_t* rope = hw::rope_of(value);
  if (!rope) add(value.payload(), nullptr);
  for (const view::view_t& link : rope ? rope->links() : std::span<const view::view_t>()) {
    add(link.bytes(),
        link.is_host() ? nullptr : &static_cast<device_block_t*>(link.owner()->backend())->device);
  }
  return count;
}
