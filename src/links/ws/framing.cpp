#include "links/ws/framing.hpp"

#include <tracer/net/fwd_builder.hpp>

#include "links/stream/connection.hpp"
#include "links/text.hpp"
#include "links/ws/engine.hpp"

// The receiving side.
namespace tr::links::ws {
namespace {

bool is_control(opcode_t opcode) noexcept { return opcode >= opcode_t::close; }

}  // namespace

framing_t::framing_t(context_t& context, role_t role) noexcept
    : channel_t(context.router.source()),
      context_(context),
      role_(role),
      limit_(role == role_t::listener ? kMaxTokenBytes : context.router.limits().max_frame),
      pieces_(context.router.source()),
      reader_(context.router.source(), SIZE_MAX) {}

void framing_t::admit(const net::peer_traits_t& traits) noexcept {
  admitted_ = true;
  limit_ = std::min<std::size_t>(context_.router.limits().max_frame, UINT32_MAX);
  connection().admit(traits);
}

framing_t::header_t framing_t::parse_header(bytes_t bytes) noexcept {
  header_t header{};
  header.size = 2;
  if (bytes.size() < header.size) return header;
  const auto first = static_cast<std::uint8_t>(bytes[0]);
  const auto second = static_cast<std::uint8_t>(bytes[1]);
  const bool is_masked = (second & 0x80) != 0;
  header.opcode = static_cast<opcode_t>(first & 0x0F);
  header.is_final = (first & 0x80) != 0;
  header.has_reserved_bits = (first & 0x70) != 0;
  header.length = second & 0x7F;
  if (header.length >= 126) header.size += header.length == 126 ? 2 : 8;
  if (is_masked) header.size += sizeof(mask_t);
  if (bytes.size() < header.size) return header;

  if (header.length == 126) {
    header.length = std::byteswap(wire::load<std::uint16_t>(&bytes[2]));
  } else if (header.length == 127) {
    header.length = std::byteswap(wire::load<std::uint64_t>(&bytes[2]));
  }
  if (is_masked) header.mask = wire::load<mask_t>(&bytes[header.size - sizeof(mask_t)]);
  return header;
}

void framing_t::on_bytes(mut_bytes_t bytes) noexcept {
  if (!upgraded_) take_head(bytes);
  while (!bytes.empty() && !has_ended()) {
    if (admitted_ && !is_mid_frame()) take_whole_messages(bytes);
    if (!in_payload_) take_header(bytes);
    if (in_payload_) take_payload(bytes);
  }
}

bool framing_t::is_mid_frame() const noexcept {
  return header_size_ != 0 || in_payload_ || fragmented_;
}

void framing_t::take_head(mut_bytes_t& bytes) noexcept {
  constexpr std::string_view kBlankLine = "\r\n\r\n";
  const std::size_t had = pieces_.size();
  const bytes_t more = bytes.first(std::min(bytes.size(), kMaxHeadBytes - had));
  std::byte* to = pieces_.extend(more.size());
  if (!to) {
    connection().close(net::kOutOfMemory);
    return;
  }
  copy_bytes(to, more);
  const std::string_view text = as_text({pieces_.data(), pieces_.size()});
  const std::size_t end = text.find(kBlankLine, had - std::min(had, kBlankLine.size()));
  bytes =
      bytes.subspan(end == std::string_view::npos ? bytes.size() : end + kBlankLine.size() - had);
  if (text[0] < 'A' || text[0] > 'Z') {
    on_bad_head("it does not speak HTTP; check the scheme");
  } else if (end != std::string_view::npos) {
    on_head(front_of(text, end + kBlankLine.size()), as_text(bytes));
    pieces_.reset();
  } else if (text.size() == kMaxHeadBytes) {
    on_bad_head("its HTTP head is over 16 KiB");
  }
}

// The usual case, read in place.
void framing_t::take_whole_messages(mut_bytes_t& bytes) noexcept {
  constexpr std::byte kFinalBinary{0x82};
  while (!bytes.empty() && bytes[0] == kFinalBinary) {
    header_t header = parse_header(bytes);
    if (header.size > bytes.size() ||
        header.length > std::min(bytes.size() - header.size, limit_)) {
      return;
    }
    const mut_bytes_t message = bytes.subspan(header.size, header.length);
    if (header.mask != 0) apply_mask(message.data(), message, header.mask);
    bytes = bytes.subspan(header.size + message.size());
    connection().deliver(message, nullptr);
  }
}

void framing_t::take_header(mut_bytes_t& bytes) noexcept {
  while (!bytes.empty()) {
    header_bytes_[header_size_++] = bytes[0];
    bytes = bytes.subspan(1);
    const header_t header = parse_header(bytes_t(header_bytes_).first(header_size_));
    if (header.size > header_size_) continue;
    header_size_ = 0;
    begin_frame(header);
    return;
  }
}

void framing_t::begin_frame(header_t header) noexcept {
  const bool is_data = header.opcode == opcode_t::text || header.opcode == opcode_t::binary;
  const bool is_legal =
      is_control(header.opcode)
          ? header.opcode <= opcode_t::pong && header.is_final && header.length <= kMaxControlBytes
          : header.opcode == opcode_t::continuation || (is_data && !fragmented_);
  if (!is_legal || header.has_reserved_bits) {
    fail(close_code_t::protocol_error, "it broke the WebSocket protocol");
    return;
  }
  if (!is_control(header.opcode) && header.length > limit_ - pieces_.size()) {
    fail(close_code_t::too_large, describe_read_failure(status_t::too_large));
    return;
  }
  frame_ = header;
  in_payload_ = true;
  control_size_ = 0;
  if (is_data && !header.is_final) {
    fragmented_ = header.opcode;
  } else if (header.opcode == opcode_t::binary) {
    std::array<std::byte, 4> length;
    wire::store(length.data(), static_cast<std::uint32_t>(header.length));
    gather(length);
  }
}

void framing_t::take_payload(mut_bytes_t& bytes) noexcept {
  const mut_bytes_t piece = bytes.first(std::min<std::uint64_t>(bytes.size(), frame_.length));
  bytes = bytes.subspan(piece.size());
  frame_.length -= piece.size();
  if (frame_.mask != 0) apply_mask(piece.data(), piece, frame_.mask);

  // Text, and a continuation of nothing, are passed over.
  if (is_control(frame_.opcode)) {
    copy_bytes(control_.data() + control_size_, piece);
    control_size_ += piece.size();
  } else if (fragmented_ == opcode_t::binary && !piece.empty()) {
    std::byte* to = pieces_.extend(piece.size());
    if (to) copy_bytes(to, piece);
    if (!to) fail(close_code_t::internal_error, net::kOutOfMemory);
  } else if (!fragmented_ && frame_.opcode == opcode_t::binary) {
    gather(piece);
  }
  if (frame_.length == 0 && !has_ended()) end_frame();
}

void framing_t::gather(bytes_t bytes) noexcept {
  const status_t status = reader_.feed(
      bytes, [&](bytes_t message, graph::value_t* block) { on_message(message, block); });
  if (failed(status)) fail(close_code_t::internal_error, describe_read_failure(status));
}

void framing_t::end_frame() noexcept {
  in_payload_ = false;
  const bytes_t control = bytes_t(control_).first(control_size_);
  if (frame_.opcode == opcode_t::close) {
    on_close_frame(control);
  } else if (frame_.opcode == opcode_t::ping) {
    answer_ping(control);
  } else if (frame_.opcode == opcode_t::pong) {
    if (!admitted_) on_early_pong();
  } else if (frame_.is_final && std::exchange(fragmented_, std::nullopt) == opcode_t::binary) {
    on_message({pieces_.data(), pieces_.size()}, nullptr);
    pieces_.reset();
  }
}

void framing_t::on_message(bytes_t message, graph::value_t* block) noexcept {
  if (admitted_) {
    connection().deliver(message, block);
  } else {
    on_early_message(message, block);
  }
}

void framing_t::on_close_frame(bytes_t payload) noexcept {
  const auto code =
      payload.size() < 2
          ? close_code_t::normal
          : static_cast<close_code_t>(std::byteswap(wire::load<std::uint16_t>(payload.data())));
  const std::string_view said = as_text(payload.subspan(std::min<std::size_t>(payload.size(), 2)));
  const int size = static_cast<int>(said.size());
  if (code == close_code_t::normal || code == close_code_t::going_away) {
    connection().finish("the peer closed the connection");
    return;
  }
  if (code == close_code_t::rejected) {
    fault_.format("refused: wrong token");
  } else if (code == close_code_t::withdrawn) {
    fault_.format("refused: access was withdrawn");
    connection().is_last = true;
  } else if (code == close_code_t::too_slow) {
    fault_.format("refused: no token reached it in time");
  } else if (code == close_code_t::too_large) {
    fault_.format("a frame was over its size limit");
  } else {
    fault_.format("it closed the connection with code %u %.*s", static_cast<unsigned>(code), size,
                  said.begin());
  }
  connection().refuse(fault_.text());
}

void framing_t::fail(close_code_t code, const char* cause) noexcept {
  close_with(code, "");
  connection().refuse(cause);
}

}  // namespace tr::links::ws
