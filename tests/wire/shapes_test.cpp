#include <tracer/wire/field.hpp>
#include <tracer/wire/fwd.hpp>

#include "support/counting_source.hpp"
#include "support/v1.hpp"

// What the protocol builds from TLVs: pairs, errors, selectors and operations.
namespace tr::wire {
namespace {

using test::hex;
namespace v1 = test::v1;
using v1::name;
using v1::nest;

std::string u8(std::uint8_t number) { return v1::number(number); }
std::string u16(std::uint16_t number) { return v1::number(number); }
std::string u32(std::uint32_t number) { return v1::number(number); }
tlv_t first_of(const std::string& bytes) { return reader_t(as_bytes(bytes)).next(); }

TEST(a_reader_steps_over_trailers_and_stops_for_good_at_a_fault) {
  const std::string stamped = v1::tlv(0xC1, 0x38, "body");
  const std::string bytes = stamped + u16(500) + hex("00 00 0000") + u8(1);
  reader_t reader(as_bytes(bytes));
  const tlv_t first = reader.next();
  assert_bytes_equal(as_text(first.whole()), stamped);
  assert_bytes_equal(as_text(first.body()), "body");
  assert_bytes_equal(as_text(first.timestamp()), hex("0807060504030201"));
  assert_int_equal(first.header.stripped().options, opt::kLongLength);
  assert_int_equal(reader.next().number<std::uint16_t>().value_or(0), 500);
  assert_int_equal(reader.status(), status_t::ok);
  for (int again = 0; again < 2; ++again) {
    assert_false(bool(reader.next()));
    assert_int_equal(reader.status(), status_t::frame_invalid);
  }
}

TEST(the_first_child_of_a_type_is_found_and_an_opaque_parent_has_none) {
  const std::string children = u8(1) + name("a") + name("b");
  const std::string structured = nest(v1::kPoint, {children});
  assert_bytes_equal(as_text(find_child(first_of(structured), type_t::name).body()), "a");
  assert_false(bool(find_child(first_of(structured), type_t::path)));
  assert_false(bool(find_child(first_of(v1::tlv(v1::kPoint, 0, children)), type_t::name)));
}

int port_in(std::initializer_list<std::string> children) {
  return find_number<std::uint16_t>(first_of(nest(v1::kSettings, children)), "port").value_or(0);
}

TEST(the_last_pair_of_the_right_type_and_width_wins) {
  assert_int_equal(port_in({name("port"), u16(80), name("port"), u16(81)}), 81);
  assert_int_equal(port_in({name("port"), u16(80), name("port"), u32(81)}), 80);
  assert_int_equal(port_in({name("port"), u16(80), name("port"), u8(81)}), 80);
  assert_int_equal(port_in({name("port"), u16(80), name("port"), name("81")}), 80);
  assert_int_equal(port_in({name("ports"), u16(80), name("Port"), u16(81)}), 0);
}

TEST(pairs_are_walked_two_at_a_time_until_a_key_is_not_a_name) {
  assert_int_equal(port_in({name("port"), u16(80), name("port")}), 80);
  assert_int_equal(port_in({name("alias"), name("port"), u16(80)}), 0);
  assert_int_equal(port_in({name("port"), u16(80), u8(1), u8(2), name("port"), u16(81)}), 80);
}

status_t error_in(const std::string& payload) { return read_error(first_of(payload)); }

TEST(each_of_the_protocols_errors_has_its_code_and_name) {
  for (const auto& [code, text] : {std::pair{0x01, "frame::truncated"},
                                   {0x02, "frame::invalid"},
                                   {0x03, "frame::crc_fail"},
                                   {0x10, "tlv::nesting_too_deep"},
                                   {0x20, "path::not_found"},
                                   {0x21, "path::invalid"},
                                   {0x22, "path::in_use"},
                                   {0x30, "schema::type_mismatch"},
                                   {0x31, "schema::not_found"},
                                   {0x40, "flow::backpressure"},
                                   {0x41, "flow::timeout"},
                                   {0x42, "flow::address_shift_gap"},
                                   {0x50, "access::denied"},
                                   {0x60, "transport::down"},
                                   {0x70, "version::mismatch"}}) {
    assert_string_equal(status_name(error_in(v1::error(-code))), text);
  }
}

TEST(an_error_is_read_bare_after_a_description_or_with_details) {
  const std::string description = v1::tlv(v1::kDescription, 0, "why");
  const std::string denied = nest(v1::kError, {u16(0x50), description});
  assert_int_equal(error_in(denied), status_t::denied);
  assert_int_equal(
      error_in(nest(v1::kStatus, {description, denied, nest(v1::kError, {u16(0x20)})})),
      status_t::denied);
}

TEST(a_peers_unknown_error_is_never_success_nor_one_of_our_own) {
  for (const int code : {0, 0x23, 0x100, 0x101, 0xFFFF}) {
    assert_int_equal(error_in(v1::error(-code)), status_t::remote);
  }
  for (const std::string& payload :
       {nest(v1::kError, {name("tr::vendor::thing")}), nest(v1::kError, {u8(0x20)}),
        nest(v1::kError, {}), hex("09 00 0000"), std::string()}) {
    assert_int_equal(error_in(payload), status_t::remote);
  }
}

// The selector as text, or the name of its refusal.
std::string selector(const std::string& bytes) {
  const result_t<field_t> field = field_t::parse(first_of(bytes));
  if (!field) return status_name(field.error());
  std::string text;
  for (const level_t& level : field->levels()) {
    text += text.empty() ? ':' : '.';
    text += level.name;
    if (level.mode == level_t::mode_t::append) text += "[]";
    if (level.mode == level_t::mode_t::wildcard) text += "[*]";
    if (level.mode == level_t::mode_t::indexed) text += '[' + std::to_string(level.index) + ']';
  }
  return text;
}

#define assert_selects(text, ...) \
  assert_string_equal(selector(nest(v1::kField, {__VA_ARGS__})).c_str(), text)

TEST(a_level_is_a_name_then_an_index_then_a_mode) {
  assert_selects(":acl", name("acl"));
  assert_selects(":children[]", name("children"), u8(1));
  assert_selects(":subscribers[65535]", name("subscribers"), u32(65535), u8(1));
  assert_selects(":subscribers[*]", name("subscribers"), u8(2));
  assert_selects(":a[2].b.c[]", name("a"), u32(2), u8(1), name("b"), name("c"), u8(1));
}

TEST(the_forms_that_other_nodes_accept_are_accepted) {
  assert_selects(":a[3]", name("a"), u32(3), u8(0));
  assert_selects(":a", name("a"), u8(0));
  assert_selects(":subscribers[*]", name("subscribers"), u32(70000), u8(2));
  assert_selects(":a[3]", name("a"), u8(3), u32(1));
  assert_selects("");
  assert_string_equal(selector("").c_str(), "");
}

TEST(a_malformed_selector_is_an_invalid_path) {
  assert_selects("path::invalid", u8(1));
  assert_selects("path::invalid", name("a"), u32(1), u8(1), u8(1));
  assert_selects("path::invalid", name("a"), v1::path("/b"));
  assert_selects("path::invalid", name("a"), u8(3));
  assert_selects("path::invalid", name("children"), u8(2));
  assert_selects("path::invalid", name("a"), name("subscribers"), u8(2));
  assert_selects("path::invalid", name("subscribers"), u32(65536), u8(1));
  assert_string_equal(selector(v1::tlv(v1::kField, 0, name("acl"))).c_str(), "path::invalid");
  const std::string four = name("a") + name("b") + name("c") + name("d");
  assert_selects(":a.b.c.d.a.b.c.d", four, four);
  assert_selects("path::invalid", four, four, name("e"));
}

TEST(an_operations_children_are_positional) {
  test::counting_source_t source;
  const std::string frame = nest(v1::kFwd, {u8(0xC1), v1::path("/a"), v1::field("children"),
                                            v1::path("/r"), u8(7), name("extra")});
  fwd_t fwd{};
  assert_true(fwd.parse(as_bytes(frame), source));
  assert_int_equal(fwd.op, op_t::write);
  assert_true(fwd.asks_binding);
  assert_bytes_equal(as_text(fwd.dst), v1::key("/a"));
  assert_bytes_equal(as_text(fwd.field.whole()), v1::field("children"));
  assert_bytes_equal(as_text(fwd.src), v1::key("/r"));
  assert_bytes_equal(as_text(fwd.argument.whole()), u8(7));
  assert_bytes_equal(as_text(fwd.rest), name("extra"));

  const std::string bare = v1::request(v1::kRead, "/a", "");
  assert_true(fwd.parse(as_bytes(bare), source));
  assert_false(fwd.field || fwd.argument || fwd.asks_binding);
  assert_true(fwd.src.empty() && fwd.rest.empty());
}

bool parses(const std::string& frame) {
  test::counting_source_t source;
  return fwd_t().parse(as_bytes(frame), source);
}

TEST(only_a_whole_fwd_addressed_by_paths_is_an_operation) {
  const std::string path = v1::path("/a");
  assert_true(parses(nest(v1::kFwd, {u8(0), path, path})));
  for (const std::string& frame :
       {std::string(), nest(v1::kPoint, {u8(0), path, path}),
        v1::tlv(v1::kFwd, 0, u8(0) + path + path), nest(v1::kFwd, {u8(0), path, path}) + '\0',
        nest(v1::kFwd, {name("0"), path, path}), nest(v1::kFwd, {v1::value(""), path, path}),
        nest(v1::kFwd, {u8(0), hex("14 00 0000"), path}), nest(v1::kFwd, {u8(0), path, name("a")}),
        nest(v1::kFwd, {u8(0), path})}) {
    assert_false(parses(frame));
  }
}

TEST(a_fault_inside_any_child_drops_the_operation) {
  const std::array children{u8(1), v1::path("/a"), v1::field("a"), v1::path("/r"), u8(7), u8(8)};
  for (const bool has_field : {false, true}) {
    for (const std::size_t count : {5, 6}) {
      for (std::size_t broken = 0; broken < count; ++broken) {
        std::string body;
        for (std::size_t at = 0; at < count; ++at) {
          if (at == broken) {
            body += nest(children[at][0], {hex("00 00 0000")});
          } else if (at != 2 || has_field) {
            body += children[at];
          }
        }
        assert_false(parses(nest(v1::kFwd, {body})));
      }
    }
  }
}

TEST(only_an_absolute_timestamp_is_echoed) {
  test::counting_source_t source;
  for (const auto& [options, echo] :
       {std::pair{0x40, ""}, {0x62, ""}, {0x70, "0807060504030201"}}) {
    const std::string frame = v1::tlv(v1::kFwd, options, u8(0) + v1::path("/a") + v1::path("/r"));
    fwd_t fwd{};
    assert_true(fwd.parse(as_bytes(frame), source));
    assert_bytes_equal(as_text(fwd.echo()), hex(echo));
  }
}

TEST(a_large_payload_is_located_from_the_head_of_its_frame) {
  const std::string payload(100'000, '#');
  for (const std::string& frame :
       {v1::delivery("/a/b", payload), v1::result("/r", "/a", v1::value(payload))}) {
    const std::size_t start = frame.size() - payload.size();
    assert_int_equal(find_payload(as_bytes(frame).first(start)), start);
    assert_int_equal(find_payload(as_bytes(frame).first(200)), start);
    assert_int_equal(find_payload(as_bytes(frame).first(start - 1)), 0);
    assert_int_equal(find_payload(as_bytes(frame).first(3)), 0);
  }
}

}  // namespace
}  // namespace tr::wire
