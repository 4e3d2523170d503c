#pragma once

#include <string>
#include <string_view>
#include <vector>

// Where Tracer knowingly does otherwise than the transcripts.
namespace tr::test {

/// A step whose `send` or `expect` is replaced.
struct departure_t {
  std::string_view transcript;
  std::size_t step;  ///< from 1
  std::string_view reason;
  std::string frame;
};
std::vector<departure_t> departures();

/// Whether Tracer has an optional feature that a transcript lists under `needs`.
bool has_feature(std::string_view need);

}  // namespace tr::test
