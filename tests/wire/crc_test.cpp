#include <random>
#include <tracer/wire/crc.hpp>

#include "support/v1.hpp"

namespace tr::wire {
namespace {

TEST(both_crcs_give_their_published_check_values) {
  assert_int_equal(crc32c(as_bytes("123456789")), 0xE3069283);
  assert_int_equal(crc32c({}), 0);
  assert_int_equal(crc16(as_bytes("123456789")), 0x29B1);
  assert_int_equal(crc16({}), 0xFFFF);
}

TEST(both_crcs_match_their_definitions_at_any_length_alignment_and_cut) {
  std::mt19937 random(3);
  std::string noise(5000, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  for (std::size_t size = 0; size < 4900; size += 1 + (size / 64)) {
    const std::string_view text = std::string_view(noise).substr(random() % 64, size);
    const bytes_t head = as_bytes(text).first(random() % (size + 1));
    const bytes_t tail = as_bytes(text).subspan(head.size());
    assert_int_equal(crc32c(as_bytes(text)), test::v1::crc32c(text));
    assert_int_equal(crc32c(tail, crc32c(head)), test::v1::crc32c(text));
    assert_int_equal(crc16(as_bytes(text)), test::v1::crc16(text));
    assert_int_equal(crc16(tail, crc16(head)), test::v1::crc16(text));
  }
}

}  // namespace
}  // namespace tr::wire
