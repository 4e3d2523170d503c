#include "console/console.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace tr::tools {
namespace {

using std::string_view_literals::operator""sv;

struct file_t {
  std::string_view name;
  std::string_view bytes;
};

constexpr std::array kFiles{
#include "console_files.inc"
};

const char* content_type(std::string_view name) noexcept {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/plain; charset=utf-8";
}

}  // namespace

bool serve_console(const tracer_http_request_t& request,
                   tracer_http_response_t* response) noexcept {
  constexpr std::string_view kFolder = "/console/";
  const std::string_view path = request.path;
  if (path != "/" && !path.starts_with(kFolder)) return false;
  const std::string_view name = path == "/" ? "index.html" : path.substr(kFolder.size());
  const auto* file = std::ranges::find(kFiles, name, &file_t::name);
  if (file == kFiles.end()) return false;
  constexpr int kOk = 200;
  tracer_http_respond(response, kOk, content_type(name), file->bytes.data(), file->bytes.size());
  return true;
}

}  // namespace tr::tools
