#include <tracer/graph/origin.hpp>
#include <tracer/mem/draw.hpp>
#include <tracer/wire/path.hpp>

namespace tr::graph {
namespace {

// The key, then its text: as long as the key and a NUL, or "/" and a NUL.
constexpr std::size_t extra_bytes(std::size_t key_size) noexcept { return (2 * key_size) + 2; }

}  // namespace

origin_ref_t origin_t::make(mem::block_source_t& source, bytes_t base, bytes_t rest) noexcept {
  const std::size_t key_size = base.size() + rest.size();
  auto* origin = mem::create_with<origin_t>(source, extra_bytes(key_size), source, key_size);
  if (!origin) return {};
  std::byte* end = copy_bytes(copy_bytes(reinterpret_cast<std::byte*>(origin + 1), base), rest);
  wire::write_text(origin->key(), reinterpret_cast<char*>(end));
  return origin_ref_t::adopt(origin);
}

void origin_t::destroy() const noexcept { mem::destroy(source_, this, extra_bytes(key_size_)); }

}  // namespace tr::graph
