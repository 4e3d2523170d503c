#pragma once

#include "fuzz/target.hpp"

// A sketch is a TLV without its lengths and CRCs, so that a mutation need not get them right. It is
// a type, options, and then children up to a 0, or a chunk. The byte 255 in place of a chunk's
// count is followed by a u16, and stands for so many bytes.
namespace tr::fuzz {

/// The well-formed TLV that the front of `input` sketches, but for its type's own rules.
std::string draw(input_t& input);
/// The same with a few bytes changed, if the next byte asks for that.
std::string draw_damaged(input_t& input);

/// The sketch of a well-formed TLV, for a seed.
std::string sketch(std::string_view tlv);
/// What `draw_damaged` makes this TLV from.
inline std::string undamaged(std::string_view tlv) { return script(sketch(tlv), 0); }

}  // namespace tr::fuzz
