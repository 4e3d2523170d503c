#include <tracer/graph/app_fields.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

using graph::operation_t;

/// The application's handlers, as the graph calls them.
class adapter_t {
 public:
  adapter_t(mem::block_source_t& source, const tracer_handlers_t& calls, void* ctx) noexcept
      : source_(source), calls_(calls), ctx_(ctx) {}

  graph::handlers_t hooks() noexcept {
    return {.admit = hook_if<&adapter_t::admit>(calls_.admit),
            .on_write = hook_if<&adapter_t::on_write>(calls_.on_write),
            .on_read = hook_if<&adapter_t::on_read>(calls_.on_read),
            .on_field_write = hook_if<&adapter_t::on_field_write>(calls_.on_field_write),
            .on_create = hook_if<&adapter_t::on_create>(calls_.on_create),
            .release = bind_hook<&adapter_t::release>(this)};
  }

 private:
  template <auto Method>
  hook_t<operation_t&> hook_if(bool given) noexcept {
    return given ? bind_hook<Method, operation_t&>(this) : hook_t<operation_t&>();
  }

  static tracer_span_t caller(const operation_t& operation) noexcept {
    return {operation.caller.data(), operation.caller.size()};
  }
  // A declared field's, or a segment, which is shorter.
  static auto name(const operation_t& operation) noexcept {
    std::array<char, graph::kMaxFieldNameBytes + 1> text{};
    std::ranges::copy(operation.name, text.begin());
    return text;
  }
  static void answer(operation_t& operation, tracer_status_t status) noexcept {
    operation.status = static_cast<status_t>(std::min<tracer_status_t>(status, TRACER_OK));
  }

  void admit(operation_t& write) const noexcept {
    answer(write, calls_.admit(ctx_, caller(write), to_c(write.value)));
  }
  void on_write(operation_t& write) const noexcept {
    answer(write, calls_.on_write(ctx_, caller(write), to_c(write.value)));
  }
  void on_read(operation_t& read) const noexcept {
    const tracer_value_t* value = nullptr;
    answer(read, calls_.on_read(ctx_, caller(read), &value));
    if (value) read.result = graph::value_ref_t::adopt(&from_c(value));
  }
  void on_field_write(operation_t& write) const noexcept {
    calls_.on_field_write(ctx_, caller(write), name(write).data(), to_c(write.value));
  }
  void on_create(operation_t& create) const noexcept {
    answer(create, calls_.on_create(ctx_, caller(create), name(create).data(), to_c(create.value)));
  }
  void release() noexcept {
    if (calls_.release) calls_.release(ctx_);
    mem::destroy(source_, this);
  }

  mem::block_source_t& source_;
  tracer_handlers_t calls_;
  void* ctx_;
};

}  // namespace

tracer_status_t tracer_set_handlers(tracer_vertex_t* vertex, const tracer_handlers_t* given,
                                    void* ctx) {
  if (!vertex) return null_argument(__func__);
  const auto calls = read_options(given, offsetof(tracer_handlers_t, release) + sizeof(void*));
  if (!calls) return to_c(calls.error());
  return with_local(*vertex, __func__, [&](graph::vertex_t& local) {
    node_t& node = *vertex->node;
    auto* adapter = mem::create<adapter_t>(node.source(), node.source(), *calls, ctx);
    if (!adapter) return out_of_memory();
    // From now on a peer's request may run the application's code.
    if (given) node.callback_count.fetch_add(1);
    const status_t status = node.graph().set_handlers(local, adapter->hooks());
    if (failed(status)) mem::destroy(node.source(), adapter);
    return explain(*vertex, status);
  });
}
