#pragma once

#include <cstdint>

// The script that the router's target follows: two shapes, one for each node, and then operations.
// Each is followed by a byte that names a wire's end, twice the wire plus the node.
namespace tr::fuzz::router {

/// The bits of a node's shape.
enum shape_t : std::uint8_t { kHasAcl = 1, kIsGateway = 2, kIsTight = 4, kIsShortOfMemory = 8 };

/// The bits of what `connect` is given. Below them lie the rights that each node gives.
enum wire_t : std::uint8_t { kLossy = 0x10, kNarrow = 0x20, kSlow = 0x40, kStillDialling = 0x80 };

/// The first three join a dialler, at /a, /b and /c, to a listener. The last joins two members.
inline constexpr int kWires = 4;

enum class op_t : std::uint8_t {
  connect,
  disconnect,
  apply,  ///< one of the application's own
  settle,
  carry,
  wait,
  starve,
  lose,
  repeat,
  overtake,
  inject,  ///< any frame arrives at this end
  answer,  ///< the oldest frame from this end is taken off the wire, and any frame goes to its src
  amend,   ///< one of its children is replaced
  poke,    ///< one of its bytes is changed
  count
};

}  // namespace tr::fuzz::router
