#include "links/tls/openssl.hpp"

#include "os/threads.hpp"

namespace tr::links::tls {
namespace {

constinit os::message_t fault;

bool load() noexcept {
  static constexpr std::array kNames{TRACER_OPENSSL_FUNCTIONS(TRACER_FUNCTION_NAME)};
  if (!load_library("libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), kNames, &openssl, fault)) {
    return false;
  }
  // Links may still be running, or closing, while the process exits.
  if (openssl.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr) == 1) return true;
  fault.format("cannot start OpenSSL: %s", take_openssl_error());
  return false;
}

}  // namespace

constinit openssl_t openssl{};

status_t load_openssl() noexcept {
  return os::once<load>() ? status_t::ok : os::fail(status_t::system, "%s", fault.text());
}

const char* take_openssl_error() noexcept {
  const auto error = openssl.ERR_peek_error();
  const char* reason = ERR_SYSTEM_ERROR(error) ? os::describe_errno(ERR_GET_REASON(error))
                                               : openssl.ERR_reason_error_string(error);
  openssl.ERR_clear_error();
  return reason ? reason : "unknown error";
}

}  // namespace tr::links::tls
