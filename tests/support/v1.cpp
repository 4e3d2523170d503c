#include "support/v1.hpp"

#include <algorithm>
#include <cstring>

namespace tr::test::v1 {
namespace {

constexpr int kStructured = 0x40;
constexpr int kTimestamp = 0x20;
constexpr int kCrc = 0x10;
constexpr int kLongLength = 0x08;
constexpr int kShortCrc = 0x04;
constexpr int kRelativeTime = 0x02;

std::string reply(std::string_view dst, std::string_view src, std::uint8_t kind,
                  const std::string& payload) {
  return nest(kFwd, {number(kReply), path(dst), path(src), number(kind), payload});
}

}  // namespace

std::uint32_t crc32c(std::string_view bytes) {
  std::uint32_t crc = 0xFFFFFFFF;
  for (const char byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 1) != 0 ? (crc >> 1) ^ 0x82F63B78 : crc >> 1;
  }
  return ~crc;
}

std::uint16_t crc16(std::string_view bytes) {
  std::uint32_t crc = 0xFFFF;
  for (const char byte : bytes) {
    crc ^= std::uint32_t{static_cast<std::uint8_t>(byte)} << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 0x8000) != 0 ? (crc << 1) ^ 0x1021 : crc << 1;
  }
  return static_cast<std::uint16_t>(crc);
}

std::string tlv(int type, int options, std::string_view body) {
  if (body.size() > 0xFFFF) options |= kLongLength;
  std::string header{static_cast<char>(type), static_cast<char>(options)};
  header += little_endian(body.size()).substr(0, (options & kLongLength) != 0 ? 4 : 2);
  std::string rest(body);
  if ((options & kTimestamp) != 0) {
    rest += hex((options & kRelativeTime) != 0 ? "feffffff" : "0807060504030201");
  }
  if ((options & kCrc) != 0) {
    rest += (options & kShortCrc) != 0 ? little_endian(crc16(rest)) : little_endian(crc32c(rest));
  }
  return header + rest;
}

std::string nest(int type, std::initializer_list<std::string> children) {
  std::string body;
  for (const std::string& child : children) body += child;
  return tlv(type, kStructured, body);
}

std::string key(std::string_view text) {
  std::string records;
  while (text.size() > 1) {
    const std::size_t end = std::min(text.find('/', 1), text.size());
    records += static_cast<char>(end - 1);
    records += text.substr(1, end - 1);
    text.remove_prefix(end);
  }
  return records;
}

std::string field(std::string_view level) {
  return nest(kField, {name(level), number<std::uint8_t>(1)});
}

std::string field(std::string_view level, std::uint32_t index) {
  return nest(kField, {name(level), number(index), number<std::uint8_t>(1)});
}

std::string error(int status) {
  return nest(kStatus, {nest(kError, {number(static_cast<std::uint16_t>(-status))})});
}

std::string request(std::uint8_t op, std::string_view dst, std::string_view src,
                    const std::string& argument, const std::string& selector) {
  return nest(kFwd, {number(op), path(dst), selector, path(src), argument});
}

std::string result(std::string_view dst, std::string_view src, const std::string& payload) {
  return reply(dst, src, 0, payload);
}

std::string refusal(std::string_view dst, std::string_view src, int status) {
  return reply(dst, src, 1, error(status));
}

std::vector<parts_t> split(std::string_view bytes) {
  std::vector<parts_t> tlvs;
  while (!bytes.empty()) {
    if (bytes.size() < 4) fail_with("a truncated header: " + to_hex(bytes));
    assert_int_equal(bytes[1] & ~(kStructured | kLongLength), 0);
    const std::size_t header = (bytes[1] & kLongLength) != 0 ? 6 : 4;
    if (bytes.size() < header) fail_with("a truncated length: " + to_hex(bytes));
    std::size_t length = 0;
    std::memcpy(&length, &bytes[2], header - 2);
    if (bytes.size() - header < length) fail_with("a truncated body: " + to_hex(bytes));
    tlvs.push_back({static_cast<std::uint8_t>(bytes[0]), std::string(bytes.substr(header, length)),
                    std::string(bytes.substr(0, header + length))});
    bytes.remove_prefix(header + length);
  }
  return tlvs;
}

std::string path_text(std::string_view records) {
  std::string text;
  while (!records.empty()) {
    const std::size_t length = static_cast<std::uint8_t>(records.front());
    if (length == 0 || length >= records.size()) fail_with("not a key: " + to_hex(records));
    text += '/';
    text += records.substr(1, length);
    records.remove_prefix(1 + length);
  }
  return text;
}

}  // namespace tr::test::v1
