#include <tracer/hw/register.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

using binding_t = hw::mapped_t::binding_t;

static_assert(TRACER_REGISTER_SNAPSHOT == static_cast<unsigned>(binding_t::snapshot) &&
              TRACER_REGISTER_LIVE == static_cast<unsigned>(binding_t::live) &&
              TRACER_REGISTER_SEQLOCK == static_cast<unsigned>(binding_t::seqlock));

struct attached_t {
  static tracer_status_t on_read(void* ctx, tracer_span_t /*caller*/,
                                 const tracer_value_t** out) noexcept {
    const auto& self = *static_cast<attached_t*>(ctx);
    const status_t status = give(self.mapped.read(self.source), out);
    if (status != status_t::timeout) return to_c(failed(status) ? out_of_memory() : status);
    return to_c(fail(status, "the register's writer did not finish"));
  }
  // What the application publishes here goes to the subscribers, and leaves the register alone.
  static tracer_status_t on_write(void* /*ctx*/, tracer_span_t caller,
                                  const tracer_value_t* /*value*/) noexcept {
    return caller.len == 0 ? TRACER_OK : TRACER_DENIED;
  }
  static void release(void* ctx) noexcept {
    auto* self = static_cast<attached_t*>(ctx);
    const hook_t<> detached = self->detached;
    mem::destroy(self->source, self);
    detached();
  }

  mem::block_source_t& source;
  hw::mapped_t mapped;
  hook_t<> detached;
};

const char* find_fault(const tracer_register_options_t& options, std::size_t size,
                       std::size_t widest) noexcept {
  if (size == 0) return "it has no bytes";
  if (options.binding > TRACER_REGISTER_SEQLOCK) return "an unknown binding";
  if ((options.binding == TRACER_REGISTER_SEQLOCK) != (options.sequence != nullptr)) {
    return "a seqlock, and nothing else, has a sequence";
  }
  if (options.width > widest || (options.width & (options.width - 1)) != 0) {
    return "the width must divide its address, its length and the size of a pointer";
  }
  return nullptr;
}

}  // namespace

tracer_status_t tracer_attach_register(tracer_vertex_t* vertex, const volatile void* address,
                                       size_t len, const tracer_register_options_t* given) {
  if (!vertex || !address) return null_argument(__func__);
  const auto options =
      read_options(given, offsetof(tracer_register_options_t, ctx) + sizeof(void*));
  if (!options) return to_c(options.error());
  hw::mapped_t mapped{address, len};
  if (const char* fault = find_fault(*options, len, mapped.width)) {
    return to_c(fail(status_t::invalid_argument, "bad register: %s", fault));
  }
  mapped.binding = static_cast<binding_t>(options->binding);
  mapped.sequence = options->sequence;
  override_default<std::size_t>(mapped.width, options->width);

  return with_local(*vertex, __func__, [&](graph::vertex_t&) {
    node_t& node = *vertex->node;
    const std::size_t limit = node.limits().max_value;
    if (len > limit) {
      return fail(status_t::too_large, "a register of %zu bytes is over the limit of %zu", len,
                  limit);
    }
    auto* attached = mem::create<attached_t>(
        node.source(), attached_t{node.source(), mapped, {options->release, options->ctx}});
    if (!attached) return out_of_memory();
    tracer_handlers_t handlers = TRACER_HANDLERS_INIT;
    handlers.on_read = attached_t::on_read;
    handlers.on_write = attached_t::on_write;
    handlers.release = attached_t::release;
    const auto status = static_cast<status_t>(tracer_set_handlers(vertex, &handlers, attached));
    if (failed(status)) mem::destroy(node.source(), attached);
    return status;
  });
}

tracer_status_t tracer_seqlock_write(volatile uint32_t* sequence, volatile void* address,
                                     const void* data, size_t len) {
  if (!sequence || !address || (!data && len != 0)) return null_argument(__func__);
  hw::seqlock_write(*sequence, address, bytes_at(data, len));
  return TRACER_OK;
}
