#pragma once

#include <stdexcept>

namespace tr::tools {

/// A fault in one piece of data. Whoever knows where that piece came from catches it and says so.
class bad_data_t : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

}  // namespace tr::tools
