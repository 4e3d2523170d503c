#include <tracer/view/rope.hpp>

#include "support/counting_source.hpp"
#include "support/hex.hpp"
#include "support/ropes.hpp"

namespace tr::view {
namespace {

using test::counting_source_t;
using test::text_of;
using test::view_of;

constexpr std::string_view kText = "the quick brown fox";

rope_t rope_in_links_of(mem::block_source_t& source, std::size_t link_size) {
  return test::rope_of(source, kText, [=] { return link_size; });
}

hook_t<> counting_hook(int& calls) {
  return {[](void* ctx) { ++*static_cast<int*>(ctx); }, &calls};
}

template <class T>
bool fails_with(const std::expected<T, rope_error_t>& result, rope_error_t error) {
  return !result && result.error() == error;
}

TEST(a_segment_is_one_block_with_aligned_bytes) {
  counting_source_t source;
  for (const std::size_t size : {0, 1, 15, 4096}) {
    const segment_ptr_t segment = segment_t::allocate(source, size);
    assert_int_equal(source.live_blocks(), 1);
    assert_int_equal(segment->bytes().size(), size);
    assert_true(mem::is_aligned(segment->bytes().data()));
    std::memset(segment->bytes().data(), 0xFF, size);
    assert_int_equal(segment->use_count(), 1);
  }
}

TEST(a_segment_too_large_or_without_memory_is_nothing) {
  counting_source_t source;
  assert_false(bool(segment_t::allocate(source, SIZE_MAX)));
  assert_false(bool(segment_t::allocate(source, mem::kMaxBlockBytes)));
  source.fail_after(0);
  assert_false(bool(segment_t::allocate(source, 1)));
}

TEST(borrowed_bytes_are_returned_once_when_the_last_view_goes) {
  counting_source_t source;
  std::array<std::byte, 8> bytes{};
  int returned = 0;
  view_t whole(segment_t::borrow(source, bytes, counting_hook(returned)));
  view_t part = whole.subview(2, 4).value_or(view_t());
  assert_ptr_equal(part.bytes().data(), &bytes[2]);
  assert_int_equal(part.owner()->use_count(), 2);
  whole = {};
  assert_int_equal(returned, 0);
  part = {};
  assert_int_equal(returned, 1);
}

TEST(a_failed_borrow_leaves_the_bytes_with_the_caller) {
  counting_source_t source;
  std::array<std::byte, 8> bytes{};
  int returned = 0;
  source.fail_after(0);
  assert_false(bool(segment_t::borrow(source, bytes, counting_hook(returned))));
  assert_int_equal(returned, 0);
}

TEST(a_subview_stays_inside_its_view) {
  counting_source_t source;
  const view_t quick = view_of(source, kText).subview(4, 5).value_or(view_t());
  assert_bytes_equal(as_text(quick.bytes()), "quick");
  assert_true(quick.subview(0, 5).has_value());
  assert_true(quick.subview(5, 0).has_value());
  assert_false(quick.subview(0, 6).has_value());
  assert_false(quick.subview(6, 0).has_value());
  assert_false(quick.subview(2, SIZE_MAX - 1).has_value());
  assert_int_equal(source.drawn(), 1);
}

TEST(a_rope_needs_memory_from_its_third_link_and_is_unchanged_without) {
  counting_source_t source;
  const view_t link = view_of(source, "ab");
  rope_t rope(source);
  source.fail_after(0);
  assert_true(rope.append(link));
  assert_true(rope.append(view_t()));
  assert_true(rope.append(link));
  assert_false(rope.append(link));
  assert_bytes_equal(text_of(rope), "abab");
  assert_int_equal(rope.size(), 4);
  assert_int_equal(link.owner()->use_count(), 3);

  source.recover();
  for (std::size_t links = 3; links <= 100; ++links) {
    assert_true(rope.append(link));
    assert_int_equal(rope.links().size(), links);
    assert_int_equal(rope.size(), 2 * links);
    assert_int_equal(link.owner()->use_count(), 1 + links);
  }
  assert_ptr_equal(rope.links().front().bytes().data(), link.bytes().data());
}

TEST(every_window_on_a_rope_has_the_bytes_of_the_same_window_on_its_text) {
  counting_source_t source;
  for (const std::size_t link_size : {1, 3, 10, 100}) {
    const rope_t rope = rope_in_links_of(source, link_size);
    for (std::size_t offset = 0; offset <= kText.size(); ++offset) {
      for (std::size_t length = 0; offset + length <= kText.size(); ++length) {
        const auto part = rope.subrope(offset, length);
        assert_true(part.has_value());
        assert_int_equal(part->size(), length);
        assert_bytes_equal(text_of(*part), kText.substr(offset, length));
      }
      assert_true(
          fails_with(rope.subrope(offset, kText.size() - offset + 1), rope_error_t::out_of_range));
      assert_true(fails_with(rope.subrope(offset, SIZE_MAX), rope_error_t::out_of_range));
    }
    assert_true(fails_with(rope.subrope(kText.size() + 1, 0), rope_error_t::out_of_range));
  }
}

TEST(a_subrope_shares_bytes_and_keeps_only_its_own_links_alive) {
  counting_source_t source;
  rope_t rope = rope_in_links_of(source, 4);
  const std::byte* second_link = rope.links()[1].bytes().data();
  const auto part = rope.subrope(5, 6);
  rope = rope_t(source);
  assert_ptr_equal(part->links().front().bytes().data(), second_link + 1);
  assert_bytes_equal(text_of(*part), "uick b");
  assert_int_equal(source.live_blocks(), 2);
}

TEST(flattening_always_copies_and_materializing_copies_only_a_chain) {
  counting_source_t source;
  const rope_t single = rope_in_links_of(source, 100);
  const std::byte* bytes = single.links().front().bytes().data();
  assert_ptr_equal(single.try_materialize()->bytes().data(), bytes);
  assert_ptr_not_equal(single.try_flatten()->bytes().data(), bytes);

  const rope_t chain = rope_in_links_of(source, 3);
  const std::size_t drawn = source.drawn();
  const auto flat = chain.try_materialize();
  assert_bytes_equal(as_text(flat->bytes()), kText);
  assert_int_equal(source.drawn(), drawn + 1);
}

TEST(a_rope_without_memory_says_so_unless_it_is_empty) {
  counting_source_t source;
  const rope_t chain = rope_in_links_of(source, 3);
  source.fail_after(0);
  assert_true(fails_with(chain.try_flatten(), rope_error_t::no_memory));
  assert_true(fails_with(chain.try_materialize(), rope_error_t::no_memory));
  assert_true(fails_with(chain.subrope(0, 9), rope_error_t::no_memory));
  assert_true(rope_t(source).try_flatten().has_value());
}

TEST(device_bytes_can_be_chained_and_sliced_but_not_flattened) {
  counting_source_t source;
  std::array<std::byte, 8> device{};
  rope_t rope(source);
  assert_true(rope.append(view_t(segment_t::borrow(source, device, {}, space_t::device))));
  assert_true(fails_with(rope.try_materialize(), rope_error_t::not_host));
  assert_true(rope.append(view_of(source, "host")));
  assert_true(fails_with(rope.try_flatten(), rope_error_t::not_host));
  assert_false(rope.subrope(7, 2)->is_host());
  assert_true(rope.subrope(8, 4)->is_host());
}

}  // namespace
}  // namespace tr::view
