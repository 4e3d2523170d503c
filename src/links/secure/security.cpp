#include "links/secure/security.hpp"

#include <cstdlib>

#include "links/text.hpp"

namespace tr::links {
namespace {

// An option meant for the other end would otherwise be ignored, and with it the check it asks for.
status_t check_role(const url_t& url, role_t role) noexcept {
  const std::initializer_list<const char*> of_listeners = {"tokens", "subjects", "origin"};
  const std::initializer_list<const char*> of_diallers = {"token_file", "name", "path"};
  const bool listens = role == role_t::listener;
  for (const char* name : listens ? of_diallers : of_listeners) {
    if (!url.option(name)) continue;
    return os::fail(status_t::invalid_argument, "bad URL \"%s\": ?%s= is only for %s",
                    url.text.data(), name, listens ? "connecting" : "listening");
  }
  return status_t::ok;
}

}  // namespace

status_t security_t::load(const url_t& url, role_t role, open_ciphers_fn open_ciphers) noexcept {
  status_t status = check_role(url, role);
  if (failed(status)) return status;
  status = role == role_t::listener ? gate.load(url) : load_token(url.option("token_file"));
  if (failed(status) || !open_ciphers) return status;
  const result_t<cipher_maker_t*> opened = open_ciphers(source_, url, role);
  if (!opened) return opened.error();
  ciphers.reset(*opened);
  return status_t::ok;
}

status_t security_t::load_token(const char* path) noexcept {
  const char* inherited = secure_getenv("TRACER_TOKEN");
  const status_t status =
      path ? token_file_.read(path) : token_file_.append(inherited ? inherited : "");
  if (failed(status)) return status;
  is_token_inherited = path == nullptr;
  token = trim(token_file_.text());
  if ((path && token.empty()) || token.size() > kMaxTokenBytes ||
      token.find('\n') != std::string_view::npos) {
    return os::fail(status_t::invalid_argument,
                    "%.200s must hold one token: a line of 1 to %zu bytes",
                    path ? path : "TRACER_TOKEN", kMaxTokenBytes);
  }
  return status_t::ok;
}

}  // namespace tr::links
