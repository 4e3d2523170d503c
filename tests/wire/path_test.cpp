#include <tracer/wire/path.hpp>

#include "support/v1.hpp"

namespace tr::wire {
namespace {

using test::hex;
using enum path_fault_t;
namespace v1 = test::v1;

path_fault_t fault_of(std::string_view text) {
  key_t key;
  return key.parse(text);
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

// The text and the key of a path are judged alike.
void check_fault(const std::string& text, path_fault_t fault) {
  assert_string_equal(describe(fault_of(text)), describe(fault));
  assert_string_equal(describe(check_key(as_bytes(v1::key(text)))), describe(fault));
}

TEST(a_key_is_each_segment_after_its_length) {
  key_t key;
  assert_int_equal(key.parse("/lab/t1"), none);
  assert_bytes_equal(as_text(key.bytes()), hex("03 6c6162 02 7431"));
  assert_int_equal(key.parse("/"), none);
  assert_true(key.bytes().empty());
}

TEST(text_comes_back_from_its_key_without_trailing_slashes) {
  for (const auto& [text, expected] :
       {std::pair{"/", "/"}, {"/a/", "/a"}, {"/a b/Ü//", "/a b/Ü"}}) {
    key_t key;
    assert_int_equal(key.parse(text), none);
    std::string written(text_size(key.bytes()), '#');
    write_text(key.bytes(), written.data());
    assert_bytes_equal(written, std::string(expected) + '\0');
  }
}

TEST(a_path_is_absolute_and_has_no_empty_segment) {
  assert_int_equal(fault_of(""), not_absolute);
  assert_int_equal(fault_of("a/b"), not_absolute);
  check_fault("/a//b", empty_segment);
  check_fault("//a", empty_segment);
}

TEST(exactly_eight_ascii_characters_are_barred) {
  const std::string barred = std::string("/:.[]*?") + '\0';
  for (int code = 0; code < 0x80; ++code) {
    const std::string segment{'a', static_cast<char>(code), 'b'};
    const bool is_barred = barred.contains(static_cast<char>(code));
    assert_int_equal(check_segment(as_bytes(segment)), is_barred ? barred_character : none);
  }
  check_fault("/cam/frame[7]", barred_character);
  check_fault("/a/..", barred_character);
}

TEST(a_segment_is_strict_utf8) {
  for (const char* valid : {"c280", "dfbf", "e0a080", "ed9fbf", "ee8080", "f0908080", "f48fbfbf"}) {
    check_fault("/" + hex(valid), none);
  }
  const auto overlong = {"c0af", "c1bf", "e09fbf", "f08fbfbf"};
  const auto no_character = {"eda080", "edbfbf", "f4908080", "f888808080", "ff"};
  const auto broken = {"80", "c2", "e282", "f09080", "c241", "e282c2"};
  for (const auto& kind : {overlong, no_character, broken}) {
    for (const char* invalid : kind) check_fault("/" + hex(invalid) + "/a", bad_utf8);
  }
}

TEST(each_limit_is_inclusive) {
  check_fault("/" + std::string(64, 'x'), none);
  check_fault("/" + std::string(65, 'x'), long_segment);
  check_fault("/" + repeated("é", 33), long_segment);
  check_fault(repeated("/x", 255), none);
  check_fault(repeated("/x", 256), too_long);
  const std::string full = repeated("/" + std::string(63, 'x'), 16);
  check_fault(full, none);
  check_fault(full + "x", too_long);
  check_fault(full + "/x", too_long);
}

TEST(a_key_has_no_escape_and_no_record_past_its_end) {
  assert_int_equal(check_key(as_bytes(hex("01 61 03 6162"))), overrun);
  assert_int_equal(check_key(as_bytes(hex("01"))), overrun);
  assert_int_not_equal(check_key(as_bytes(hex("00 16 04 05000100"))), none);
}

TEST(appending_checks_the_addition_and_the_sum) {
  key_t key;
  assert_int_equal(key.parse("/a"), none);
  assert_int_equal(key.append(as_bytes(v1::key("/b/c"))), none);
  assert_int_equal(key.append(as_bytes(hex("01 61 05 61"))), overrun);
  assert_bytes_equal(as_text(key.bytes()), v1::key("/a/b/c"));
  assert_int_equal(key.append(as_bytes(v1::key(repeated("/x", 253)))), too_long);
}

std::string last_of(const char* path) {
  return std::string(as_text(last_segment(as_bytes(hex(path)))));
}

TEST(the_last_segment_is_found_past_escapes_and_only_in_a_whole_path) {
  assert_bytes_equal(last_of("01 61 02 7431"), "t1");
  assert_bytes_equal(last_of("00 16 04 05000100 02 7431"), "t1");
  assert_bytes_equal(last_of("00 42 00 02 7431"), "t1");
  for (const char* path :
       {"", "01 61 00 16 01 61", "01 61 03 7431", "01 61 00 16", "01 61 00 16 04 00"}) {
    assert_bytes_equal(last_of(path), "");
  }
}

}  // namespace
}  // namespace tr::wire
