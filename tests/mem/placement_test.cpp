#include <array>
#include <numeric>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/draw.hpp>
#include <tracer/mem/placement.hpp>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace tr::mem {
namespace {

TEST(every_size_gets_the_smallest_class_that_holds_it) {
  const std::size_t first = size_classes_t::index(0);
  assert_int_equal(size_classes_t::bytes(first), size_classes_t::kSmallest);
  for (std::size_t index = first; index + 1 < size_classes_t::kCount; ++index) {
    const std::size_t bytes = size_classes_t::bytes(index);
    assert_int_equal(size_classes_t::index(bytes), index);
    assert_int_equal(size_classes_t::index(bytes + 1), index + 1);
  }
  assert_int_equal(size_classes_t::index(kMaxBlockBytes), size_classes_t::kCount - 1);
  assert_int_equal(footprint(kMaxBlockBytes), kMaxBlockBytes);
}

TEST(a_class_wastes_less_than_a_cache_line_or_an_eighth) {
  for (std::size_t size = size_classes_t::kSmallest; size <= kMaxBlockBytes;
       size += 1 + (size / 1000)) {
    const std::size_t waste = size <= size_classes_t::kLargestSmall ? 63 : size / 8;
    assert_in_range(footprint(size), size, size + waste);
  }
}

TEST(the_chosen_byte_of_a_payload_is_aligned_just_past_the_header) {
  using header_t = std::array<char, 20>;
  for (std::size_t chosen = 0; chosen < 100; ++chosen) {
    const std::size_t offset = payload_offset<header_t>(chosen);
    assert_int_equal((offset + chosen) % kBlockAlignment, 0);
    assert_in_range(offset, sizeof(header_t), sizeof(header_t) + kBlockAlignment - 1);
  }
}

TEST(an_object_and_its_extra_bytes_are_one_block) {
  test::counting_source_t source;
  const auto* number = create_with<std::uint64_t>(source, 100, 7U);
  assert_int_equal(*number, 7);
  assert_int_equal(source.live_blocks(), 1);
  assert_int_equal(source.live_bytes(), 108);
  destroy(source, number, 100);

  source.fail_after(0);
  number = create<std::uint64_t>(source);
  assert_null(number);
  destroy(source, number);
}

TEST(a_copy_of_any_length_writes_its_bytes_and_no_others) {
  std::array<std::uint8_t, 64> from{};
  std::iota(from.begin(), from.end(), 1);
  for (std::size_t size = 0; size <= from.size(); ++size) {
    std::array<std::byte, 66> to{};
    assert_ptr_equal(copy_bytes(&to[1], std::as_bytes(std::span(from).first(size))), &to[1 + size]);
    for (std::size_t at = 0; at < to.size(); ++at) assert_int_equal(to[at], at <= size ? at : 0);
  }
}

}  // namespace
}  // namespace tr::mem
