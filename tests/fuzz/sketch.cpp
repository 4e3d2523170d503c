#include "fuzz/sketch.hpp"

#include <tracer/wire/tlv.hpp>
#include <tracer/wire/writer.hpp>

namespace tr::fuzz {
namespace {

namespace opt = wire::opt;

constexpr std::uint8_t kLongChunk = 255;
constexpr int kMaxDepth = 24;
// Enough to need a long length, and little enough to keep a run short.
constexpr std::size_t kMaxFillerBytes = 70'000;

std::string draw_after(std::uint8_t type, input_t& input, int depth, std::size_t& filler_left) {
  const auto options = static_cast<std::uint8_t>(input.byte() & ~opt::kReserved);
  std::string body;
  if ((options & opt::kStructured) != 0) {
    while (const std::uint8_t child = depth < kMaxDepth ? input.byte() : 0) {
      body += draw_after(child, input, depth + 1, filler_left);
    }
  } else if (const std::uint8_t count = input.byte(); count != kLongChunk) {
    body = input.take(count);
  } else {
    body.assign(std::min<std::size_t>(input.number<std::uint16_t>(), filler_left), 'x');
    filler_left -= body.size();
  }
  const auto header = wire::header_t::of(static_cast<wire::type_t>(type), body.size(), options);
  std::string tlv(header.total_size(), 0);
  wire::write_tlv(reinterpret_cast<std::byte*>(tlv.data()), header, as_bytes(body),
                  as_bytes("\1\2\3\4\5\6\7\10").first(header.timestamp_size()));
  return tlv;
}

}  // namespace

std::string draw(input_t& input) {
  std::size_t filler_left = kMaxFillerBytes;
  return draw_after(input.byte(), input, 0, filler_left);
}

std::string draw_damaged(input_t& input) {
  std::string tlv = draw(input);
  const std::uint8_t wish = input.byte();
  for (int left = wish < 0xF0 ? 0 : wish % 4; left != 0; --left) {
    const std::size_t at = input.number<std::uint16_t>() % tlv.size();
    tlv[at] = input.number<char>();
  }
  if (wish >= 0xFC) tlv.resize(input.number<std::uint16_t>() % (tlv.size() + 4));
  return tlv;
}

std::string sketch(std::string_view bytes) {
  const wire::tlv_t tlv = wire::reader_t(as_bytes(bytes)).next();
  CHECK(tlv && tlv.whole().size() == bytes.size());
  std::string drawn = script(tlv.header.type, tlv.header.options);
  if (!tlv.is_structured()) {
    const std::string_view body = as_text(tlv.body());
    return drawn + (body.size() < kLongChunk ? chunk(body) : script(kLongChunk, u16(body.size())));
  }
  wire::reader_t children(tlv);
  while (const wire::tlv_t child = children.next()) drawn += sketch(as_text(child.whole()));
  return script(drawn, 0);
}

}  // namespace tr::fuzz
