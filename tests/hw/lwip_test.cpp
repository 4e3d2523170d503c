// pbuf chains, on the real lwIP and its own thread.
#include <lwip/pbuf.h>
#include <lwip/tcpip.h>

#include <functional>
#include <future>
#include <thread>
#include <tracer/wire/lazy_node.hpp>

#include "backends/lwip/pbuf.hpp"
#include "hw/board.hpp"
#include "support/v1.hpp"

namespace tr::test {
namespace {

void post(std::function<void()> work) {
  static std::once_flag started;
  std::call_once(started, tcpip_init, nullptr, nullptr);
  const auto run = [](void* ctx) {
    const std::unique_ptr<std::function<void()>> posted(static_cast<std::function<void()>*>(ctx));
    (*posted)();
  };
  tcpip_callback(run, new std::function<void()>(std::move(work)));
}

template <class Work>
auto on_lwip(Work work) {
  const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(work);
  auto result = task->get_future();
  post([task] { (*task)(); });
  return result.get();
}

/// A driver's receive buffer, which tells who freed it.
struct buffer_t : pbuf_custom {
  explicit buffer_t(std::string text) : pbuf_custom(), bytes(std::move(text)) {
    custom_free_function = [](struct pbuf* freed) {
      auto* self = static_cast<buffer_t*>(reinterpret_cast<pbuf_custom*>(freed));
      self->freed_by = std::this_thread::get_id();
    };
    const auto size = static_cast<u16_t>(bytes.size());
    pbuf_alloced_custom(PBUF_RAW, size, PBUF_REF, this, bytes.data(), size);
  }

  [[nodiscard]] bool is_freed() const { return freed_by.load() != std::thread::id(); }
  void expect_freed_on_lwips_thread() const {
    const auto deadline = std::chrono::steady_clock::now() + kDeadline;
    for (; !is_freed(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      assert_true(std::chrono::steady_clock::now() < deadline);
    }
    assert_true(freed_by.load() == on_lwip(std::this_thread::get_id));
  }

  std::string bytes;
  std::atomic<std::thread::id> freed_by;
};

TEST(a_pbuf_chain_fans_out_to_two_subscribers_and_is_freed_after_the_slower) {
  auto& source = own<counting_source_t>();
  const std::string tlv = v1::value(std::string(796, 'p'));
  auto& head = own<buffer_t>(tlv.substr(0, 500));
  auto& tail = own<buffer_t>(tlv.substr(500));
  auto& stream = own<stream_t>("/tcp", 2);
  {
    view::rope_t packet = must(on_lwip([&] {
      pbuf_cat(&head.pbuf, &tail.pbuf);
      return backends::rope_of_pbuf(source, &head.pbuf);
    }));
    assert_int_equal(packet.size(), 800);
    stream.publish(hw::value_of(must(must(wire::lazy_node_t::open(std::move(packet))).body())));
  }
  for (const std::size_t subscriber : {0, 1}) {
    assert_false(on_lwip([&] { return head.is_freed() || tail.is_freed(); }));
    tracer_sample_t sample = stream.take(subscriber);
    std::array<tracer_part_t, 2> parts{};
    assert_int_equal(tracer_value_parts(sample.value, parts.data(), parts.size()), 2);
    assert_null(sample.data);
    assert_ptr_equal(parts[0].data, &head.bytes[4]);
    assert_ptr_equal(parts[1].data, tail.bytes.data());
    assert_int_equal(parts[0].len + parts[1].len, 796);
    tracer_samples_release(&sample, 1);
  }
  head.expect_freed_on_lwips_thread();
  tail.expect_freed_on_lwips_thread();
}

// Not PBUF_POOL: Debian 12's lwIP makes those smaller than it says they are.
TEST(a_chain_in_lwips_own_memory_has_a_link_for_each_pbuf) {
  auto& source = own<counting_source_t>();
  const std::string bytes(5000, 'x');
  pbuf* packet = nullptr;
  view::rope_t rope = must(on_lwip([&] {
    packet = pbuf_alloc(PBUF_RAW, 1000, PBUF_RAM);
    for (int more = 0; more < 4; ++more) pbuf_cat(packet, pbuf_alloc(PBUF_RAW, 1000, PBUF_RAM));
    pbuf_take(packet, bytes.data(), bytes.size());
    pbuf_ref(packet);
    return backends::rope_of_pbuf(source, packet);
  }));
  assert_true(text_of(rope) == bytes && rope.links().size() == 5);
  assert_ptr_equal(rope.links()[1].bytes().data(), packet->next->payload);
  rope = view::rope_t(source);
  assert_int_equal(on_lwip([&] { return pbuf_free(packet); }), 5);
}

TEST(a_packet_is_freed_though_lwips_mailbox_was_full_or_memory_short) {
  auto& source = own<counting_source_t>();
  auto& buffer = own<buffer_t>("late");
  view::rope_t rope = must(on_lwip([&] { return backends::rope_of_pbuf(source, &buffer.pbuf); }));
  on_lwip([&] {
    while (tcpip_try_callback([](void*) {}, nullptr) == ERR_OK) {
    }
    rope = view::rope_t(source);
  });
  buffer.expect_freed_on_lwips_thread();

  for (int blocks = 0; blocks < 3; ++blocks) {
    auto& refused = own<buffer_t>("refused");
    source.fail_after(blocks);
    assert_false(
        on_lwip([&] { return backends::rope_of_pbuf(source, &refused.pbuf).has_value(); }));
    refused.expect_freed_on_lwips_thread();
  }
}

}  // namespace
}  // namespace tr::test
