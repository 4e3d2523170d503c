#include "links/udp/probe.hpp"

#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <tracer/net/fwd_builder.hpp>

namespace tr::links::udp {
namespace {

using wire::op_t;
using wire::reply_kind_t;

// Paths of one segment, after its length.
constexpr std::string_view kVertex = "\004~udp";
constexpr std::string_view kSeedStart = "\023~u";
constexpr std::size_t kSeedBytes = 20;

bool is_seed(std::string_view path) noexcept {
  return path.size() == kSeedBytes && path.starts_with(kSeedStart);
}

}  // namespace

std::optional<probe_t> probe_t::parse(bytes_t datagram, mem::block_source_t& source) noexcept {
  if (is_numbered(datagram)) return std::nullopt;
  wire::reader_t children(wire::reader_t(datagram).next());
  children.next();
  const std::string_view dst = as_text(children.next().body());
  wire::fwd_t frame;
  if ((dst != kVertex && !is_seed(dst)) || !frame.parse(datagram, source)) return std::nullopt;

  const bool is_answer = frame.op == op_t::reply;
  const std::string_view seed = as_text(is_answer ? frame.dst : frame.src);
  if ((!is_answer && frame.op != op_t::read) || !is_seed(seed)) return std::nullopt;
  probe_t probe{static_cast<kind_t>(seed[kSeedStart.size()]), 0, is_answer};
  std::from_chars(&seed[kSeedStart.size() + 1], seed.end(), probe.session, 16);
  const wire::tlv_t result = wire::reader_t(frame.rest).next();
  probe.is_refusal = is_answer && result && wire::read_error(result) == status_t::backpressure;
  probe.is_plain = is_answer && result && !probe.is_refusal;
  return probe;
}

int probe_t::send(const route_t& route, mem::block_source_t& source) const noexcept {
  std::array<char, kSeedBytes + 1> text{};
  char* rest = std::ranges::copy(kSeedStart, text.data()).out;
  (void)std::snprintf(rest, text.size() - kSeedStart.size(), "%c%016" PRIx64,
                      static_cast<char>(kind), session);
  const bytes_t seed = as_bytes({text.data(), kSeedBytes});
  const bytes_t vertex = as_bytes(kVertex);

  net::fwd_builder_t out(source, is_answer ? op_t::reply : op_t::read, is_answer ? seed : vertex,
                         is_answer ? vertex : seed);
  if (is_answer) {
    const reply_kind_t outcome = is_refusal ? reply_kind_t::error : reply_kind_t::result;
    out.children().number(static_cast<std::uint8_t>(outcome));
    if (is_refusal) out.children().error(status_t::backpressure);
  }
  return out.finish() ? send_datagram(route, out.frame().lead) : ENOMEM;
}

}  // namespace tr::links::udp
