#pragma once

#include <string>
#include <string_view>

namespace tr::tools {

void append_base64(std::string& text, std::string_view bytes);

/// Takes either alphabet of RFC 4648, with or without padding and blanks. Throws bad_data_t.
void append_from_base64(std::string& bytes, std::string_view text);

}  // namespace tr::tools
