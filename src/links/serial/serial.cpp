#include "links/serial/serial.hpp"

#include <charconv>
#include <cstring>

#include "links/serial/line.hpp"
#include "links/serial/port.hpp"

namespace tr::links {
namespace {

result_t<std::uint32_t> read_baud(const url_t& url) noexcept {
  // Below it, one packet takes longer than the silence that ends a session.
  constexpr std::uint32_t kLeastBaud = 1200;
  std::uint32_t baud = 115200;
  const char* text = url.option("baud");
  if (!text) return baud;
  const char* end = text + std::strlen(text);
  const auto read = std::from_chars(text, end, baud);
  if (read.ec != std::errc() || read.ptr != end || baud < kLeastBaud) {
    return url.refuse("?baud= takes a number from 1200 up, such as 115200");
  }
  return baud;
}

template <bool kListens>
result_t<endpoint_t*> open(context_t& context, const url_t& url) noexcept {
  if (url.place()[0] != '/') return url.refuse("write it as serial:///dev/ttyUSB0");
  const result_t<std::uint32_t> baud = read_baud(url);
  if (!baud) return std::unexpected(baud.error());

  // As with an address, a listener's device must be there, and a dialler's may be still to come.
  result_t<os::descriptor_t> port = os::descriptor_t();
  if (kListens) port = serial::open_port(url.place(), *baud);
  if (!port) {
    return std::unexpected(
        os::fail(port.error(), "cannot listen on %s: %s", url.text.data(), os::last_error()));
  }
  auto line = mem::make_owned<serial::line_t>(context.router.source(), context, *baud, kListens);
  if (!line || !line->prepare(std::move(*port))) return std::unexpected(os::out_of_memory());
  line->url = url;
  return line.release();
}

}  // namespace

constinit const kind_t kSerial{"serial", open<true>, open<false>, "baud"};

}  // namespace tr::links
