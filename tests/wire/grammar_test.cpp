#include <map>
#include <random>
#include <tracer/wire/lazy_node.hpp>
#include <tracer/wire/tlv.hpp>

#include "support/counting_source.hpp"
#include "support/ropes.hpp"
#include "support/v1.hpp"

namespace tr::wire {
namespace {

using test::counting_source_t;
using test::hex;
namespace v1 = test::v1;

status_t check(std::string_view frame) {
  counting_source_t source;
  return check_tree(test::view_of(source, frame).bytes(), source);
}

#define assert_checks(frame, status) assert_string_equal(status_name(check(frame)), status)

// Each frame below also breaks the later rules where it can, so that their order shows.
TEST(fewer_than_four_bytes_are_truncated_whatever_they_hold) {
  for (const char* frame : {"", "00", "00 81", "00 81 ff"}) {
    assert_checks(hex(frame), "frame::truncated");
  }
  assert_checks(hex("01 00 0000"), "ok");
}

TEST(type_zero_is_invalid_before_any_length_is_read) {
  assert_checks(hex("00 00 0000"), "frame::invalid");
  assert_checks(hex("00 08 ffff"), "frame::invalid");
}

TEST(a_reserved_bit_is_invalid_before_any_length_is_read) {
  for (const char* frame : {"01 01 0000", "01 80 0000", "01 09 ffff", "01 88 ffff"}) {
    assert_checks(hex(frame), "frame::invalid");
  }
}

TEST(half_a_long_length_is_truncated_before_the_type_is_judged) {
  assert_checks(hex("14 08 0000"), "frame::truncated");
  assert_checks(hex("14 08 0000 00"), "frame::truncated");
  assert_checks(hex("01 08 0000 0000"), "ok");
}

TEST(a_reference_list_is_opaque_short_and_up_to_255_whole_elements) {
  for (const std::string type : {"14", "15"}) {
    for (const char* rest : {"40 0800", "08 08000000", "00 0700", "00 0008"}) {
      assert_checks(hex(type + rest), "frame::invalid");
    }
    assert_checks(hex(type + "00 0000"), "ok");
    assert_checks(hex(type + "00 f807") + std::string(2040, 'x'), "ok");
    assert_checks(hex(type + "00 f807"), "frame::truncated");
  }
}

TEST(every_option_combination_is_valid_whole_and_truncated_one_byte_short) {
  for (int options = 0; options < 0x80; options += 2) {
    const std::string frame = v1::tlv(v1::kValue, options, v1::name("child"));
    assert_checks(frame, "ok");
    assert_checks(v1::nest(v1::kPoint, {frame, frame}), "ok");
    for (std::size_t size = 0; size < frame.size(); ++size) {
      assert_checks(frame.substr(0, size), "frame::truncated");
    }
  }
}

TEST(the_largest_length_does_not_wrap_around) {
  assert_checks(hex("01 38 ffffffff") + std::string(32, 0), "frame::truncated");
  assert_checks(v1::nest(v1::kPoint, {hex("01 38 eeffffff")}), "frame::truncated");
}

TEST(a_crc_covers_the_body_and_the_timestamp_but_not_the_header) {
  assert_checks(hex("01 10 0900") + "123456789" + hex("839206e3"), "ok");
  assert_checks(hex("01 14 0900") + "123456789" + hex("b129"), "ok");
  for (const int options : {0x10, 0x14, 0x30, 0x36}) {
    const std::string frame = v1::tlv(v1::kValue, options, "body");
    assert_checks("\x7f" + frame.substr(1), "ok");
    for (std::size_t bit = 32; bit < frame.size() * 8; ++bit) {
      std::string damaged = frame;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
      assert_checks(damaged, "frame::crc_fail");
    }
  }
}

TEST(bytes_after_the_frame_are_judged_after_its_crc_and_before_its_children) {
  assert_checks(hex("01 14 0000 0000  00"), "frame::crc_fail");
  assert_checks(hex("07 40 0100 01  00"), "frame::invalid");
  assert_checks(v1::value("a") + v1::value("b"), "frame::invalid");
}

TEST(a_child_may_use_only_its_parents_body) {
  for (const char* spare : {"01", "0100", "010000"}) {
    assert_checks(v1::nest(v1::kPoint, {v1::value("a"), hex(spare)}), "frame::truncated");
  }
  const std::string overrun = hex("01 00 0400");
  assert_checks(v1::tlv(v1::kPoint, 0x60, overrun), "frame::truncated");
  assert_checks(v1::nest(v1::kPoint, {v1::nest(v1::kPoint, {overrun}), v1::value("")}),
                "frame::truncated");
}

TEST(the_first_fault_depth_first_is_the_frames) {
  const std::string invalid = hex("00 00 0000");
  const std::string bad_crc = hex("01 14 0000 0000");
  assert_checks(v1::nest(v1::kPoint, {v1::nest(v1::kPoint, {bad_crc}), invalid}),
                "frame::crc_fail");
  assert_checks(v1::nest(v1::kPoint, {v1::nest(v1::kPoint, {invalid}), bad_crc}), "frame::invalid");
  assert_checks(hex("07 54 0400") + invalid + hex("0000"), "frame::crc_fail");
}

TEST(only_the_structured_bit_gives_children_and_meaning_is_not_checked) {
  for (int type = 1; type < 256; ++type) {
    if (type == 0x14 || type == 0x15) continue;
    assert_checks(v1::tlv(type, 0, hex("09 ff c0")), "ok");
    assert_checks(v1::tlv(type, 0x40, hex("09 ff c0")), "frame::truncated");
    assert_checks(v1::tlv(type, 0x40, ""), "ok");
  }
}

std::string nested(std::uint32_t depth, const std::string& innermost) {
  std::string frame;
  for (; depth > 0; --depth) {
    frame += hex("07 48");
    frame += v1::little_endian(
        static_cast<std::uint32_t>((kMaxHeaderBytes * (depth - 1)) + innermost.size()));
  }
  return frame + innermost;
}

TEST(nesting_100000_deep_is_checked_to_the_bottom) {
  assert_checks(nested(100'000, v1::value("x")), "ok");
  assert_checks(nested(100'000, hex("00 00 0000")), "frame::invalid");

  counting_source_t source;
  const auto rope = test::rope_of(source, nested(100'000, v1::value("x")), [] { return 1001; });
  assert_int_equal(check_tree(rope, source), status_t::ok);
}

TEST(a_lazy_node_descends_100000_deep_on_one_block) {
  counting_source_t source;
  auto rope = test::rope_of(source, nested(100'000, v1::number(7U)), [] { return 101; });
  const std::size_t before = source.drawn();
  lazy_node_t node = *lazy_node_t::open(std::move(rope));
  int depth = 0;
  for (; auto child = node.children().next(); ++depth) node = *child;
  assert_int_equal(depth, 100'000);
  assert_int_equal(node.number<unsigned>().value_or(0), 7);
  assert_int_equal(source.drawn(), before + 1);
}

TEST(the_ingress_check_judges_the_outermost_tlv_alone) {
  const std::string frame = v1::tlv(v1::kPoint, 0x50, hex("00 00 0000"));
  assert_int_equal(check_ingress(as_bytes(frame))->length, 4);
  assert_int_equal(check_ingress(as_bytes(frame + "x")).error(), status_t::frame_invalid);
  assert_int_equal(check_ingress(as_bytes(frame.substr(0, 11))).error(), status_t::frame_truncated);
  assert_int_equal(check_ingress(as_bytes(hex("01 14 0000 0000"))).error(), status_t::crc_fail);
}

TEST(a_lazy_nodes_body_shares_its_own_links_and_keeps_no_others) {
  counting_source_t source;
  const std::string frame = v1::nest(v1::kPoint, {v1::name("abcd"), v1::value("12345678")});
  view::rope_t rope = test::rope_of(source, frame, [] { return 4; });
  const std::byte* payload = rope.links()[4].bytes().data();
  const view::rope_t body = [&] {
    auto children = lazy_node_t::open(std::move(rope))->children();
    children.next();
    const std::optional<lazy_node_t> value = children.next();
    return value ? *value->body() : view::rope_t(source);
  }();
  assert_bytes_equal(test::text_of(body), "12345678");
  assert_ptr_equal(body.links().front().bytes().data(), payload);
  assert_int_equal(source.live_blocks(), 2);
}

TEST(a_lazy_node_without_memory_blames_this_node_and_not_the_frame) {
  counting_source_t source;
  const auto split = [&] { return test::rope_of(source, v1::value("abc"), [] { return 1; }); };
  const lazy_node_t node = *lazy_node_t::open(split());
  view::rope_t another = split();
  source.fail_after(0);
  assert_int_equal(lazy_node_t::open(std::move(another)).error(), status_t::backpressure);
  assert_int_equal(node.body().error(), status_t::backpressure);
}

TEST(nesting_past_the_budget_or_the_memory_is_too_deep) {
  counting_source_t source;
  const std::string frame = nested(1000, "");
  assert_int_equal(check_tree(as_bytes(frame), source, 1024), status_t::too_deep);
  source.fail_after(2);
  assert_int_equal(check_tree(as_bytes(frame), source), status_t::too_deep);
}

TEST(the_protocols_own_shapes_need_no_memory_however_wide) {
  counting_source_t source;
  std::string siblings;
  for (int n = 0; n < 10'000; ++n) siblings += nested(4, v1::value("x"));
  assert_int_equal(check_tree(as_bytes(nested(1, siblings)), source, 0), status_t::ok);
  assert_int_equal(source.drawn(), 0);
}

TEST(nested_crcs_cannot_make_the_work_quadratic) {
  counting_source_t source;
  std::string frame = v1::value(std::string(4096, 'x'));
  for (int depth = 1; depth <= 40; ++depth) {
    frame = v1::tlv(v1::kPoint, 0x50, frame);
    if (depth == 16) assert_int_equal(check_tree(as_bytes(frame), source, 1024), status_t::ok);
  }
  assert_int_equal(check_tree(as_bytes(frame), source, 1024), status_t::too_deep);
  assert_int_equal(check_tree(as_bytes(frame), source), status_t::ok);
}

TEST(a_frame_in_device_memory_is_refused_unread) {
  counting_source_t source;
  std::array<std::byte, 4> valid{std::byte{1}};
  view::rope_t rope(source);
  assert_true(
      rope.append(view::view_t(view::segment_t::borrow(source, valid, {}, view::space_t::device))));
  assert_int_equal(check_tree(rope, source), status_t::frame_invalid);
  assert_int_equal(lazy_node_t::open(std::move(rope)).error(), status_t::frame_invalid);
}

std::string random_tree(std::mt19937& random, int depth) {
  const int options = static_cast<int>(random() & (depth > 0 ? 0x7E : 0x3E));
  std::string body;
  if ((options & opt::kStructured) != 0) {
    for (auto children = random() % 4; children > 0; --children)
      body += random_tree(random, depth - 1);
  } else {
    for (auto size = random() % 20; size > 0; --size) body += static_cast<char>(random());
  }
  return v1::tlv(static_cast<int>(1 + (random() % 0x13)), options, body);
}

void damage(std::mt19937& random, std::string& frame) {
  const std::size_t at = random() % frame.size();
  switch (random() % 4) {
    case 0:
      frame.resize(at);
      break;
    case 1:
      frame.insert(at, 1, static_cast<char>(random()));
      break;
    default:
      frame[at] = static_cast<char>(frame[at] ^ (1 << (random() % 8)));
  }
}

/// Whether both give the same TLVs at every depth, and the same faults. `first_fault` is left as
/// the first of those.
bool decode_alike(const lazy_node_t& lazy, const tlv_t& flat, status_t& first_fault) {
  if (lazy.header() != flat.header || test::text_of(*lazy.whole()) != as_text(flat.whole()) ||
      test::text_of(*lazy.body()) != as_text(flat.body()) ||
      test::text_of(*lazy.timestamp()) != as_text(flat.timestamp()) ||
      lazy.number<std::uint32_t>() != flat.number<std::uint32_t>()) {
    return false;
  }
  lazy_node_t::children_t lazy_children = lazy.children();
  reader_t flat_children(flat);
  while (const tlv_t expected = flat_children.next()) {
    const std::optional<lazy_node_t> child = lazy_children.next();
    if (!child || !decode_alike(*child, expected, first_fault)) return false;
  }
  if (!failed(first_fault)) first_fault = flat_children.status();
  return !lazy_children.next() && lazy_children.status() == flat_children.status();
}

bool decodes_as_flat(view::rope_t rope, bytes_t flat, status_t verdict) {
  const result_t<lazy_node_t> root = lazy_node_t::open(std::move(rope));
  const result_t<header_t> ingress = check_ingress(flat);
  if (!root) return !ingress && ingress.error() == verdict && root.error() == verdict;
  status_t first_fault = status_t::ok;
  return ingress && decode_alike(*root, reader_t(flat).next(), first_fault) &&
         first_fault == verdict;
}

TEST(a_frame_split_into_links_anywhere_checks_and_decodes_as_the_flat_one) {
  counting_source_t source;
  std::mt19937 random(4);
  std::map<status_t, int> seen;
  for (int round = 0; round < 3000; ++round) {
    std::string frame = random_tree(random, 5);
    assert_checks(frame, "ok");
    if (round % 4 != 0) damage(random, frame);
    const status_t flat = check(frame);
    ++seen[flat];

    const auto check_split = [&](auto next_size) {
      view::rope_t rope = test::rope_of(source, frame, next_size);
      const bool checks_alike = check_tree(rope, source) == flat;
      if (checks_alike && decodes_as_flat(std::move(rope), as_bytes(frame), flat)) return;
      fail_with("a rope decodes differently from " + test::to_hex(frame));
    };
    check_split([] { return 1; });
    check_split([&] { return random() % 12; });
    for (std::size_t cut = 1; cut < frame.size(); ++cut) {
      check_split([&, size = cut]() mutable { return std::exchange(size, frame.size()); });
    }
  }
  for (const status_t status :
       {status_t::ok, status_t::frame_truncated, status_t::frame_invalid, status_t::crc_fail}) {
    assert_in_range(seen[status], 50, 3000);
  }
}

}  // namespace
}  // namespace tr::wire
