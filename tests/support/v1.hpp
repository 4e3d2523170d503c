#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <vector>

#include "support/hex.hpp"

// Protocol v1 as a peer would write it. It shares no code with the codec that it checks.
namespace tr::test::v1 {

inline constexpr int kValue = 0x01;
inline constexpr int kName = 0x02;
inline constexpr int kDescription = 0x03;
inline constexpr int kSubscriber = 0x04;
inline constexpr int kPath = 0x06;
inline constexpr int kPoint = 0x07;
inline constexpr int kError = 0x08;
inline constexpr int kStatus = 0x09;
inline constexpr int kSettings = 0x0B;
inline constexpr int kFwd = 0x0F;
inline constexpr int kField = 0x10;

inline constexpr std::uint8_t kRead = 0;
inline constexpr std::uint8_t kWrite = 1;
inline constexpr std::uint8_t kAwait = 2;
inline constexpr std::uint8_t kReply = 3;

template <std::integral T>
std::string little_endian(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// Both CRCs a bit at a time, as their definitions have it.
std::uint32_t crc32c(std::string_view bytes);
std::uint16_t crc16(std::string_view bytes);

/// A TLV with the trailer that `options` announces, and the long length if it needs one.
std::string tlv(int type, int options, std::string_view body);
std::string nest(int type, std::initializer_list<std::string> children);
inline std::string value(std::string_view bytes) { return tlv(kValue, 0, bytes); }
inline std::string name(std::string_view text) { return tlv(kName, 0, text); }
template <std::integral T>
std::string number(T number) {
  return value(little_endian(number));
}

/// The records of "/a/b", unchecked. "" is the empty path.
std::string key(std::string_view text);
inline std::string path(std::string_view text) { return tlv(kPath, 0, key(text)); }

/// The selectors `:name[]` and `:name[index]`.
std::string field(std::string_view level);
std::string field(std::string_view level, std::uint32_t index);

/// STATUS{ERROR{code}} for a negative TRACER_* status.
std::string error(int status);

std::string request(std::uint8_t op, std::string_view dst, std::string_view src,
                    const std::string& argument = "", const std::string& selector = "");
std::string result(std::string_view dst, std::string_view src, const std::string& payload = "");
std::string refusal(std::string_view dst, std::string_view src, int status);
inline std::string delivery(std::string_view dst, std::string_view bytes) {
  return request(kWrite, dst, "", value(bytes));
}

/// A frame as it travels on a stream: after its length.
inline std::string record(std::string_view frame) {
  return little_endian(static_cast<std::uint32_t>(frame.size())).append(frame);
}

/// A TLV with no trailer, taken apart.
struct parts_t {
  int type;
  std::string body;
  std::string whole;
};
/// Takes apart TLVs that lie back to back. A trailer fails the test.
std::vector<parts_t> split(std::string_view bytes);
/// The text of a path's records.
std::string path_text(std::string_view records);

}  // namespace tr::test::v1
