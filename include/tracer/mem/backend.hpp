#pragma once

#include <cstdint>
#include <tracer/mem/block_source.hpp>
#include <tracer/mem/bytes.hpp>

namespace tr::mem {

/// Where bytes live. The CPU never touches DEVICE bytes.
enum class space_t : std::uint8_t { host, device };

enum class io_direction_t : std::uint8_t { cpu_to_device, device_to_cpu };

/// A source of memory that hardware shares or owns, such as DMA buffers or a GPU's. Only a HOST one
/// may stand in for a plain source, whose blocks the library writes to.
class mem_backend_t : public block_source_t {
 public:
  [[nodiscard]] virtual space_t space() const noexcept { return space_t::host; }

  /// Around a transfer: where caches are not coherent, they are cleaned or invalidated here.
  virtual void before_io(bytes_t /*bytes*/, io_direction_t /*direction*/) noexcept {}
  virtual void after_io(bytes_t /*bytes*/, io_direction_t /*direction*/) noexcept {}
  /// Copies DEVICE bytes to the host. False if it cannot.
  [[nodiscard]] virtual bool copy_to_host(std::byte* /*to*/, bytes_t /*from*/) noexcept {
    return false;
  }

 protected:
  constexpr mem_backend_t() = default;
  ~mem_backend_t() = default;
};

}  // namespace tr::mem
