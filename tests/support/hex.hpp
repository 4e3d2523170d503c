#pragma once

#include <string>
#include <string_view>

#include "support/test.hpp"

// Tests keep bytes in std::string, which joins and compares.
namespace tr::test {

/// The bytes that "01 00 ff" stands for. Spaces are ignored.
std::string hex(std::string_view digits);
std::string to_hex(std::string_view bytes);

}  // namespace tr::test

#define assert_bytes_equal(actual, expected) \
  assert_string_equal(::tr::test::to_hex(actual).c_str(), ::tr::test::to_hex(expected).c_str())
