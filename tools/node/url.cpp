#include "node/url.hpp"

#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "common/bad_data.hpp"
#include "common/text.hpp"

namespace tr::tools::node {

url_t::url_t(std::string_view text) : address(take_until(text, '?')) {
  while (!text.empty()) {
    std::string_view value = take_until(text, '&');
    std::string name(take_until(value, '='));
    if (name.empty() || value.empty()) throw bad_data_t("write options as ?name=value&name=value");
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    options.emplace_back(std::move(name), unescaped(value));
  }
}

std::string url_t::text() const {
  std::string text = address;
  for (const auto& [name, value] : options) {
    text.append(text.size() == address.size() ? "?" : "&").append(name).append("=");
    text += escaped(value, "%&");
  }
  return text;
}

std::string escaped(std::string_view text, std::string_view special) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    if (special.contains(c)) {
      out += {'%', kDigits[(c >> 4) & 15], kDigits[c & 15]};
    } else {
      out += c;
    }
  }
  return out;
}

std::string unescaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char* at = text.begin(); at != text.end(); ++at) {
    unsigned char byte = 0;
    const bool is_escape = *at == '%' && text.end() - at > 2 &&
                           std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3 && byte != 0 &&
                           (special.empty() || special.contains(static_cast<char>(byte)));
    out += is_escape ? static_cast<char>(byte) : *at;
    if (is_escape) at += 2;
  }
  return out;
}

std::string readable_file(std::string_view folder, const std::string& file) {
  if (file.empty()) throw bad_data_t("the file's name is empty");
  std::string path = file.starts_with('/') ? file : std::string(folder) + file;
  if (access(path.c_str(), R_OK) == 0) return path;
  const char* cause = std::strerror(errno);
  throw bad_data_t("cannot read " + path + ": " + cause);
}

}  // namespace tr::tools::node
