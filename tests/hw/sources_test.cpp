// DMA buffers, descriptor lists and UART rings.
#include <deque>
#include <random>
#include <tracer/hw/uart_ring.hpp>

#include "hw/board.hpp"
#include "support/v1.hpp"

namespace tr::test {
namespace {

using mem::io_direction_t;
using view::view_t;

constexpr std::size_t kHalf = board_t::kBytes / 2;

void count(void* counter) { ++*static_cast<int*>(counter); }

/// The board's memory, less one hook.
struct forgetful_t final : mem::mem_backend_t {
  enum class hook_t : std::uint8_t { none, before, after };

  forgetful_t(board_t& board, hook_t forgets) : real(board.memory), forgets(forgets) {}
  void* try_alloc(std::size_t size) noexcept override { return real.try_alloc(size); }
  void release(void* block, std::size_t size) noexcept override { real.release(block, size); }
  void before_io(bytes_t bytes, io_direction_t direction) noexcept override {
    if (forgets != hook_t::before) real.before_io(bytes, direction);
  }
  void after_io(bytes_t bytes, io_direction_t direction) noexcept override {
    if (forgets != hook_t::after) real.after_io(bytes, direction);
  }

  mem::mem_backend_t& real;
  hook_t forgets;
};
using forgets_t = forgetful_t::hook_t;

TEST(a_half_is_right_only_if_both_cache_hooks_ran) {
  for (const forgets_t forgets : {forgets_t::none, forgets_t::before, forgets_t::after}) {
    counting_source_t source;
    auto& board = own<board_t>();
    forgetful_t memory(board, forgets);
    hw::double_buffer_t buffer(source, memory, board.storage, board.starter());
    buffer.begin();
    for (const std::string_view bytes : {"first half", "second half"}) {
      board.transfer(bytes);
      assert_int_equal(as_text(buffer.on_complete(bytes.size()).bytes()) == bytes,
                       forgets == forgets_t::none);
    }
  }
}

TEST(a_descriptor_list_is_a_rope_in_place_and_is_right_only_if_both_hooks_ran) {
  for (const forgets_t forgets : {forgets_t::none, forgets_t::before, forgets_t::after}) {
    counting_source_t source;
    auto& board = own<board_t>();
    forgetful_t memory(board, forgets);
    const std::array<hw::descriptor_t, 4> list{{{&board.storage[640], 3},
                                                {&board.storage[0], 0},
                                                {&board.storage[64], 3},
                                                {&board.storage[128], 2}}};
    hw::begin_receive(memory, list);
    board.write(hw::bytes_of(list[0]), "abc");
    board.write(hw::bytes_of(list[2]), "def");
    board.write(hw::bytes_of(list[3]), "gh");
    int returns = 0;
    view::rope_t rope = must(hw::end_receive(source, memory, list, {count, &returns}));
    assert_int_equal(text_of(rope) == "abcdefgh", forgets == forgets_t::none);
    assert_ptr_equal(rope.links()[1].bytes().data(), list[2].address);
    rope = must(rope.subrope(7, 1));
    assert_int_equal(returns, 0);
    rope = view::rope_t(source);
    assert_int_equal(returns, 1);
  }
}

TEST(an_engine_reads_a_rope_in_place_and_only_if_it_was_cleaned) {
  for (const forgets_t forgets : {forgets_t::none, forgets_t::before}) {
    counting_source_t source;
    auto& board = own<board_t>();
    forgetful_t memory(board, forgets);
    view::rope_t rope(source);
    for (const std::string_view text : {"head", "payload", "tail"}) {
      const view::segment_ptr_t segment = view::segment_t::allocate(source, memory, text.size());
      board.store(segment->bytes(), text);
      assert_true(rope.append(view_t(segment)));
    }
    std::array<hw::descriptor_t, 4> list{};
    assert_false(hw::begin_send(memory, rope, std::span(list).first(2)).has_value());
    std::string sent;
    for (const hw::descriptor_t& entry : must(hw::begin_send(memory, rope, std::span(list)))) {
      sent += board.read(hw::bytes_of(entry));
    }
    hw::end_send(memory, rope);
    assert_ptr_equal(list[1].address, rope.links()[1].bytes().data());
    assert_int_equal(sent == "headpayloadtail", forgets == forgets_t::none);
  }
}

TEST(lent_buffers_go_back_once_whichever_block_is_refused) {
  auto& board = own<board_t>();
  const std::vector<hw::descriptor_t> list(3, {board.storage.data(), 8});
  bool succeeded = false;
  for (int blocks = 0; !succeeded; ++blocks) {
    counting_source_t source;
    source.fail_after(blocks);
    int returns = 0;
    if (auto rope = hw::end_receive(source, board.memory, list, {count, &returns})) {
      const auto value = graph::value_ref_t::adopt(hw::value_of(std::move(*rope)));
      succeeded = value && value->payload().size() == 24;
    }
    assert_int_equal(returns, 1);
  }
}

TEST(a_source_that_cannot_wait_drops_new_halves_and_leaves_the_held_one_alone) {
  counting_source_t source;
  auto& board = own<board_t>();
  hw::double_buffer_t buffer(source, board.memory, board.storage, board.starter(),
                             hw::double_buffer_t::overrun_t::drop);
  const auto next = [&](std::string_view bytes) {
    board.transfer(bytes);
    return buffer.on_complete(bytes.size());
  };
  buffer.begin();
  view_t held = next("held");
  assert_int_equal(next("dropped").size() + next("dropped").size() + next("").size(), 0);
  assert_true(as_text(held.bytes()) == "held");
  held = {};
  source.fail_after(0);
  assert_int_equal(next("no memory").size(), 0);
  source.recover();
  held = next("kept");
  assert_true(as_text(held.bytes()) == "kept");
  assert_ptr_equal(held.bytes().data(), &board.storage[kHalf]);
  assert_int_equal(buffer.counters().dropped, 3);
}

TEST(a_uart_ring_gives_tlvs_in_place_and_never_overwrites_one_that_is_held) {
  counting_source_t source;
  std::array<std::byte, 101> storage{};
  hw::uart_ring_t ring(source, storage);
  std::minstd_rand random(3);
  std::deque<std::string> sent;
  std::string line;
  std::vector<std::pair<view::rope_t, std::string>> held;
  std::size_t refusals = 0;
  std::size_t wrapped = 0;
  for (int step = 0; step < 20'000; ++step) {
    if (line.empty())
      line = sent.emplace_back(v1::value(std::string(random() % 40, static_cast<char>(step))));
    if (ring.push(static_cast<std::byte>(line[0]))) {
      line.erase(0, 1);
    } else {
      ++refusals;
    }
    if (auto tlv = ring.take_tlv()) {
      for (const view_t& link : tlv->links()) {
        assert_in_range(link.bytes().data() - storage.data(), 0, storage.size() - link.size());
      }
      wrapped += tlv->links().size() - 1;
      held.emplace_back(std::move(*tlv), sent.front());
      sent.pop_front();
    } else {
      assert_true(tlv.error() == status_t::frame_truncated);
    }
    if (held.empty() || random() % 30 != 0) continue;
    const auto chosen = held.begin() + static_cast<std::ptrdiff_t>(random() % held.size());
    assert_true(text_of(chosen->first) == chosen->second);
    held.erase(chosen);
  }
  assert_true(wrapped > 10 && refusals > 10);
  assert_int_equal(ring.overruns(), refusals);
  held.clear();
  assert_int_equal(ring.room() + ring.available(), storage.size());
}

TEST(a_uart_ring_steps_over_noise_and_keeps_its_bytes_without_memory) {
  counting_source_t source;
  std::array<std::byte, 32> storage{};
  hw::uart_ring_t ring(source, storage);
  for (const char byte : hex("00 ff ff") + v1::value("ok")) ring.push(static_cast<std::byte>(byte));
  for (int noise = 0; noise < 3; ++noise)
    assert_true(ring.take_tlv().error() == status_t::frame_invalid);
  for (const int blocks : {0, 1}) {
    source.fail_after(blocks);
    assert_true(ring.take_tlv().error() == status_t::backpressure);
  }
  source.recover();
  assert_bytes_equal(text_of(must(ring.take_tlv())), v1::value("ok"));
}

TEST(a_value_shares_any_rope_and_gathers_only_one_that_is_not_an_aligned_run) {
  counting_source_t source;
  const view_t whole = view_of(source, "0123456789");
  auto value = graph::value_ref_t::adopt(hw::value_of(rope_of_view(source, whole)));
  assert_ptr_equal(value->payload().data(), whole.bytes().data());

  value = graph::value_ref_t::adopt(hw::value_of(rope_of_view(source, must(whole.subview(1, 4)))));
  assert_ptr_equal(hw::rope_of(*value)->links()[0].bytes().data(), &whole.bytes()[1]);
  source.fail_after(0);
  assert_null(value->payload().data());
  source.recover();
  assert_true(as_text(value->payload()) == "1234" && mem::is_aligned(value->payload().data()));
  value = {};
  assert_int_equal(whole.owner()->use_count(), 1);
}

}  // namespace
}  // namespace tr::test
