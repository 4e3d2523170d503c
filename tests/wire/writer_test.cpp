#include <tracer/wire/field.hpp>
#include <tracer/wire/writer.hpp>

#include "support/counting_source.hpp"
#include "support/v1.hpp"

namespace tr::wire {
namespace {

using test::counting_source_t;
using test::hex;
namespace v1 = test::v1;

void check_written(writer_t& out, const std::string& expected) {
  assert_true(out.ok());
  assert_bytes_equal(as_text(out.bytes()), expected);
  out.clear();
}

TEST(numbers_pairs_and_errors_have_the_protocols_bytes) {
  counting_source_t source;
  writer_t out(source);
  out.number(std::uint16_t{500});
  check_written(out, hex("01 00 0200 f401"));
  out.nest(type_t::settings, [&] { out.pair("port", std::uint16_t{80}); });
  check_written(out, hex("0b 40 0e00  02 00 0400 706f7274  01 00 0200 5000"));
  out.error(status_t::timeout);
  check_written(out, hex("09 40 0a00  08 40 0600  01 00 0200 4100"));
  out.nest(type_t::point, [] {});
  check_written(out, hex("07 40 0000"));
}

TEST(every_option_combination_gets_the_trailer_that_it_announces) {
  counting_source_t source;
  writer_t out(source);
  const std::string body = v1::name("child");
  for (std::uint8_t options = 0; options < 0x80; options += 2) {
    const header_t header = header_t::of(type_t::value, body.size(), options);
    const std::string expected = v1::tlv(v1::kValue, options, body);
    const std::string time = expected.substr(header.size() + body.size(), header.timestamp_size());
    assert_int_equal(header.total_size(), expected.size());
    out.tlv(header, as_bytes(body), as_bytes(time));
    check_written(out, expected);
  }
}

TEST(a_length_is_long_only_above_65535_at_every_level) {
  counting_source_t source;
  writer_t out(source);
  for (std::size_t size = 65'520; size <= 65'537; ++size) {
    const std::string body = '<' + std::string(size - 2, 'x') + '>';
    out.name("before");
    out.nest(type_t::fwd, [&] {
      out.nest(type_t::point, [&] { out.opaque(type_t::value, as_bytes(body)); });
      out.name("");
    });
    check_written(out,
                  v1::name("before") +
                      v1::nest(v1::kFwd, {v1::nest(v1::kPoint, {v1::value(body)}), v1::name("")}));
  }
}

TEST(selectors_are_written_in_their_plainest_form) {
  using mode_t = level_t::mode_t;
  counting_source_t source;
  writer_t out(source);
  write_field(out, std::array{level_t{"acl"}});
  check_written(out, hex("10 40 0700  02 00 0300 61636c"));
  write_field(out, std::array{level_t{"children", mode_t::append}});
  check_written(out, v1::field("children"));
  write_field(out, std::array{level_t{"subscribers", mode_t::indexed, 2}});
  check_written(out, v1::field("subscribers", 2));
  write_field(out, std::array{level_t{"subscribers", mode_t::wildcard}, level_t{"a"}});
  check_written(
      out, v1::nest(v1::kField, {v1::name("subscribers"), hex("01 00 0100 02"), v1::name("a")}));
}

TEST(writing_nothing_is_not_a_failure) {
  counting_source_t source;
  writer_t out(source);
  out.raw({});
  out.extend(0);
  check_written(out, "");
}

TEST(a_writer_past_its_limit_stays_failed_until_it_is_cleared) {
  counting_source_t source;
  writer_t out(source, 8);
  out.name("four");
  check_written(out, v1::name("four"));
  out.name("five!");
  out.name("");
  out.nest(type_t::point, [] {});
  assert_false(out.ok());
  assert_true(out.bytes().empty());
  out.clear();
  out.name("");
  check_written(out, v1::name(""));
  assert_null(out.extend(SIZE_MAX));
}

TEST(widening_a_length_counts_against_the_limit) {
  counting_source_t source;
  const std::string body(70'000, 'x');
  for (const std::size_t limit : {70'011, 70'012}) {
    writer_t out(source, limit);
    out.nest(type_t::point, [&] { out.opaque(type_t::value, as_bytes(body)); });
    assert_int_equal(out.ok(), limit == 70'012);
  }
}

TEST(running_out_of_memory_at_any_point_is_reported_at_the_end) {
  for (int blocks = 0;; ++blocks) {
    counting_source_t source;
    source.fail_after(blocks);
    writer_t out(source);
    out.nest(type_t::settings, [&] {
      for (int n = 0; n < 10'000; ++n) out.pair("key", n);
    });
    assert_int_equal(out.ok(), source.refused() == 0);
    if (out.ok()) break;
  }
}

}  // namespace
}  // namespace tr::wire
