#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <vector>

#include "support/counting_source.hpp"
#include "support/ropes.hpp"

namespace tr::view {
namespace {

using test::counting_source_t;
using test::text_of;

/// Memory that faults if the CPU touches it.
class device_t final : public mem::mem_backend_t {
 public:
  void* try_alloc(std::size_t size) noexcept override {
    if (is_full) return nullptr;
    bytes_out += size;
    return mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  void release(void* block, std::size_t size) noexcept override {
    bytes_out -= size;
    munmap(block, size);
  }
  [[nodiscard]] space_t space() const noexcept override { return space_t::device; }
  void before_io(bytes_t bytes, io_direction_t direction) noexcept override {
    if (direction == io_direction_t::cpu_to_device) cleaned = bytes;
  }
  void after_io(bytes_t bytes, io_direction_t direction) noexcept override {
    if (direction == io_direction_t::device_to_cpu) invalidated = bytes;
  }

  bool is_full = false;
  std::size_t bytes_out = 0;
  bytes_t cleaned;
  bytes_t invalidated;
};

rope_t letters(mem::block_source_t& source, std::string_view text) {
  return test::rope_of(source, text, [] { return 1; });
}

TEST(a_backends_bytes_return_to_it_and_its_hooks_see_the_window) {
  counting_source_t source;
  device_t device;
  view_t window =
      view_t(segment_t::allocate(source, device, 100)).subview(10, 20).value_or(view_t());
  assert_false(window.is_host());
  window.before_io(io_direction_t::cpu_to_device);
  assert_true(device.invalidated.empty());
  window.after_io(io_direction_t::device_to_cpu);
  for (const bytes_t seen : {device.cleaned, device.invalidated}) {
    assert_ptr_equal(seen.data(), window.owner()->bytes().data() + 10);
    assert_int_equal(seen.size(), 20);
  }
  assert_int_equal(device.bytes_out, 100);
  window = {};
  assert_int_equal(device.bytes_out, 0);
}

TEST(a_segment_needs_both_its_source_and_its_backend) {
  counting_source_t source;
  device_t device;
  source.fail_after(0);
  assert_false(bool(segment_t::allocate(source, device, 100)));
  source.recover();
  device.is_full = true;
  assert_false(bool(segment_t::allocate(source, device, 100)));
  assert_int_equal(device.bytes_out, 0);
}

TEST(only_a_plain_borrow_is_writable_and_none_copies) {
  counting_source_t source;
  std::array<std::byte, 4> bytes{};
  const segment_ptr_t rom = segment_t::borrow_const(source, bytes);
  const segment_ptr_t device = segment_t::borrow_device(source, bytes);
  assert_true(segment_t::borrow(source, bytes, {})->is_writable());
  assert_false(rom->is_writable() || device->is_writable());
  assert_true(rom->space() == space_t::host && device->space() == space_t::device);
  assert_ptr_equal(rom->bytes().data(), bytes.data());
}

TEST(a_rope_with_a_device_link_is_cut_and_joined_but_never_walked) {
  counting_source_t source;
  device_t device;
  rope_t rope = letters(source, "a");
  assert_true(rope.append(view_t(segment_t::allocate(source, device, 100))));
  assert_true(rope.concat(rope));
  assert_int_equal(rope.subrope(50, 100)->links().size(), 3);
  int visits = 0;
  assert_false(rope.walk([&](bytes_t) { ++visits; }));
  assert_int_equal(visits, 0);
  std::array<iovec, 4> entries{};
  assert_true(rope.to_iovec(std::span(entries)).error() == rope_error_t::not_host);
}

TEST(joining_ropes_shares_every_link_or_changes_nothing) {
  for (const std::string left : {"", "a", "ab", "abc", "abcdefgh"}) {
    for (const std::string right : {"", "x", "xy", "xyz"}) {
      counting_source_t source;
      rope_t rope = letters(source, left);
      const rope_t tail = letters(source, right);
      source.fail_after(0);
      if (!rope.concat(tail)) {
        assert_true(left.size() + right.size() > 2 && text_of(rope) == left);
        source.recover();
        assert_true(rope.concat(tail));
      }
      source.recover();
      if (!right.empty()) {
        assert_ptr_equal(rope.links().back().bytes().data(), tail.links().back().bytes().data());
      }
      assert_true(rope.concat(rope));
      const std::string once = left + right;
      assert_true(text_of(rope) == once + once);
      assert_int_equal(rope.size(), 2 * once.size());
    }
  }
}

TEST(a_ropes_iovec_points_at_its_links_and_writev_sends_them) {
  counting_source_t source;
  const rope_t rope = letters(source, "abc");
  std::array<iovec, 4> entries{};
  assert_true(rope.to_iovec(std::span(entries).first(2)).error() == rope_error_t::out_of_range);
  const std::span<iovec> used = *rope.to_iovec(std::span(entries));
  assert_ptr_equal(used[2].iov_base, rope.links()[2].bytes().data());

  const int file = memfd_create("rope", MFD_CLOEXEC);
  std::array<char, 4> sent{};
  assert_int_equal(writev(file, used.data(), static_cast<int>(used.size())), 3);
  assert_int_equal(pread(file, sent.data(), 3, 0), 3);
  close(file);
  assert_string_equal(sent.data(), "abc");
}

TEST(a_rope_flattens_into_another_source_and_is_empty_once_moved_from) {
  counting_source_t source;
  counting_source_t other;
  rope_t rope = letters(source, "ab");
  assert_true(as_text(rope.try_flatten(other)->bytes()) == "ab");
  assert_int_equal(other.drawn(), 1);
  const rope_t moved = std::move(rope);
  assert_int_equal(moved.size(), 2);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  assert_true(rope.size() == 0 && rope.links().empty());
}

}  // namespace
}  // namespace tr::view
