#pragma once

#include <cstdint>

#include "os/descriptor.hpp"
#include "os/error.hpp"

namespace tr::links::serial {

/// Opens a terminal device for this process alone: raw, 8N1, and with no flow control.
/// Fails naming the cause: not_found if it is not there, in_use if another link has it.
[[nodiscard]] result_t<os::descriptor_t> open_port(const char* path, std::uint32_t baud) noexcept;

/// Gives what was written until `deadline` to leave, and drops the rest. Closing would wait 30 s
/// for a USB device that has stopped reading.
void drain_port(int port, std::int64_t deadline) noexcept;

}  // namespace tr::links::serial
