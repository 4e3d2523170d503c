#include "links/tls/openssl.hpp"

#include <atomic>

#include "os/clock.hpp"
#include "os/threads.hpp"

namespace tr::links::tls {
namespace {

constexpr const char* kSoname = "libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION);

constinit os::message_t fault;
constinit std::atomic<unsigned> users{0};
constinit std::atomic<bool> has_stopped{false};

// The wait has an end, since a signal handler may have called exit in the middle of a use.
void on_cleanup() noexcept {
  has_stopped.store(true);
  const std::int64_t deadline = os::now() + os::kSecond;
  while (users.load() != 0 && os::now() < deadline) os::pause();
}

bool load() noexcept {
  static constexpr std::array kNames{TRACER_OPENSSL_FUNCTIONS(TRACER_FUNCTION_NAME)};
  if (!find_functions(kSoname, kNames, &openssl, fault)) return false;
  // Links may still be running, or closing, while the process exits.
  if (openssl.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr) == 1 &&
      openssl.OPENSSL_atexit(on_cleanup) == 1 &&
      pthread_atfork(nullptr, nullptr, [] { users.store(0); }) == 0) {
    return true;
  }
  fault.format("cannot start OpenSSL: %s", take_openssl_error());
  return false;
}

}  // namespace

constinit openssl_t openssl{};

status_t load_openssl() noexcept {
  if (const status_t status = load_library(kSoname); failed(status)) return status;
  return os::once<load>() ? status_t::ok : os::fail(status_t::system, "%s", fault.text());
}

use_t::use_t() noexcept {
  users.fetch_add(1);
  is_allowed_ = !has_stopped.load();
}

use_t::~use_t() { users.fetch_sub(1); }

const char* take_openssl_error() noexcept {
  const auto error = openssl.ERR_peek_error();
  const char* reason = ERR_SYSTEM_ERROR(error) ? os::describe_errno(ERR_GET_REASON(error))
                                               : openssl.ERR_reason_error_string(error);
  openssl.ERR_clear_error();
  return reason ? reason : "unknown error";
}

}  // namespace tr::links::tls
