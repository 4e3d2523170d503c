#pragma once

#include <cstddef>

namespace tr::links {

/// Sets a connected socket's options, and returns whether it is TCP.
bool tune_socket(int fd) noexcept;

/// Bytes written that the other side has not yet taken.
std::size_t unacknowledged_bytes(int fd) noexcept;

/// The most that one TCP segment carries; at least 1.
std::size_t segment_bytes(int fd) noexcept;

/// Whether a TCP peer has left data or probes unanswered for too long. One that is merely not
/// reading still answers.
bool has_gone_silent(int fd) noexcept;

}  // namespace tr::links
