#include <tracer/wire/fwd.hpp>

namespace tr::wire {

std::size_t find_payload(bytes_t head) noexcept {
  flat_cursor_t cursor(head);
  header_t header{};
  if (failed(peek_header(cursor, 0, head.size(), header))) return 0;
  // Every child before the value is small, so the value is the first that has not wholly arrived.
  std::size_t at = header.size();
  while (!failed(peek_header(cursor, at, head.size() - at, header))) {
    if (header.total_size() > head.size() - at) return at + header.size();
    at += header.total_size();
  }
  return 0;
}

}  // namespace tr::wire
