#include "node/mqtt/client.hpp"

#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "common/bad_data.hpp"

namespace tr::tools::node::mqtt {
namespace {

constexpr const char* kOriginProperty = "tracer-origin";
constexpr std::uint32_t kSessionSeconds = 3600;

struct properties_t {
  properties_t() = default;
  properties_t(const properties_t&) = delete;
  properties_t& operator=(const properties_t&) = delete;
  ~properties_t() { mosquitto_property_free_all(&list); }

  mosquitto_property* list = nullptr;
};

/// Interrupts a blocking system call every 5 s. libmosquitto's connect has no time limit, and its
/// asynchronous one neither tries a second address nor takes properties.
class impatience_t {
 public:
  impatience_t() {
    struct sigaction action{};
    action.sa_handler = [](int /*number*/) {};
    sigaction(SIGRTMIN, &action, nullptr);
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGRTMIN;
    const itimerspec period{{5, 0}, {5, 0}};
    is_set_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
    if (is_set_) timer_settime(timer_, 0, &period, nullptr);
  }
  impatience_t(const impatience_t&) = delete;
  impatience_t& operator=(const impatience_t&) = delete;
  ~impatience_t() {
    if (is_set_) timer_delete(timer_);
  }

 private:
  timer_t timer_{};
  bool is_set_ = false;
};

mosquitto* new_handle(const std::string& id, bool clean_session, void* owner) {
  [[maybe_unused]] static const int initialised = mosquitto_lib_init();
  return mosquitto_new(id.c_str(), clean_session, owner);
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

std::string_view refusal_of(int reason) {
  return reason < MQTT_RC_UNSPECIFIED ? "" : mosquitto_reason_string(reason);
}

std::string connect_refusal(int reason) {
  const bool is_v5 = reason >= MQTT_RC_UNSPECIFIED;
  std::string cause = "refused: ";
  cause += is_v5 ? mosquitto_reason_string(reason) : mosquitto_connack_string(reason);
  if (reason == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION) cause += "; try protocol 3.1.1";
  if (reason == MQTT_RC_NOT_AUTHORIZED || reason == MQTT_RC_BAD_USERNAME_OR_PASSWORD) {
    cause += "; check username and password_file";
  }
  return cause;
}

std::string origin_in(const mosquitto_property* properties) {
  std::string origin;
  for (bool skip = false; properties != nullptr; skip = true) {
    char* name = nullptr;
    char* value = nullptr;
    properties = mosquitto_property_read_string_pair(properties, MQTT_PROP_USER_PROPERTY, &name,
                                                     &value, skip);
    if (name != nullptr && value != nullptr && std::strcmp(name, kOriginProperty) == 0)
      origin = value;
    std::free(name);
    std::free(value);
  }
  return origin;
}

}  // namespace

// MQTT 3.1.1 cannot end a session, so there a made-up id gets none.
client_t::client_t(const settings_t& settings, const identity_t& identity, listener_t& listener)
    : settings_(settings),
      listener_(listener),
      handle_(new_handle(identity.client_id, !settings.is_v5 && settings.client_id.empty(), this),
              mosquitto_destroy),
      qos_(settings.qos) {
  if (!handle_) {
    check(MOSQ_ERR_ERRNO);
    return;
  }
  set_callbacks();
  configure(identity);
  if (fault_.empty()) dial();
}

client_t::~client_t() = default;

void client_t::configure(const identity_t& identity) {
  mosquitto* handle = handle_.get();
  // It then only queues what is published, and `send` writes a batch at a time.
  check(mosquitto_threaded_set(handle, true));
  check(mosquitto_int_option(handle, MOSQ_OPT_PROTOCOL_VERSION,
                             settings_.is_v5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311));
  check(mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1));
  // A broker drops what it cannot queue, so let it hand over all that it has.
  check(mosquitto_int_option(handle, MOSQ_OPT_RECEIVE_MAXIMUM, UINT16_MAX));
  if (!settings_.username.empty()) {
    check(
        mosquitto_username_pw_set(handle, settings_.username.c_str(), or_null(identity.password)));
  }
  if (!settings_.tls) return;
  const bool trusts_system = settings_.ca.empty();
  if (trusts_system) check(mosquitto_int_option(handle, MOSQ_OPT_TLS_USE_OS_CERTS, 1));
  if (trusts_system && settings_.cert.empty()) return;
  const auto no_passphrase = [](char*, int, int, void*) { return 0; };
  check(mosquitto_tls_set(handle, or_null(settings_.ca), trusts_system ? "/etc/ssl/certs" : nullptr,
                          or_null(settings_.cert),
                          or_null(settings_.key.empty() ? settings_.cert : settings_.key),
                          no_passphrase));
}

/// Runs `call(client)` for libmosquitto, through which nothing may be thrown.
template <class Call>
void client_t::relay(void* self, Call call) noexcept {
  auto& client = *static_cast<client_t*>(self);
  ++client.events_;
  try {
    call(client);
  } catch (...) {
    client.thrown_ = std::current_exception();
  }
}

void client_t::set_callbacks() {
  using list_t = const mosquitto_property*;
  mosquitto* handle = handle_.get();
  mosquitto_log_callback_set(handle, [](mosquitto*, void* self, int level, const char* line) {
    if (level != MOSQ_LOG_ERR) return;
    relay(self, [&](client_t& client) {
      if (client.logged_.empty()) client.logged_ = line;
    });
  });
  mosquitto_connect_v5_callback_set(
      handle, [](mosquitto*, void* self, int reason, int flags, list_t list) {
        relay(self, [&](client_t& client) {
          if (reason != 0) {
            client.fault_ = connect_refusal(reason);
            return;
          }
          std::uint8_t can_retain = 1;
          std::uint8_t highest_qos = 2;
          mosquitto_property_read_byte(list, MQTT_PROP_RETAIN_AVAILABLE, &can_retain, false);
          mosquitto_property_read_byte(list, MQTT_PROP_MAXIMUM_QOS, &highest_qos, false);
          client.can_retain_ = can_retain != 0;
          client.qos_ = std::min<int>(client.qos_, highest_qos);
          client.listener_.on_connected((flags & 1) != 0);
        });
      });
  mosquitto_disconnect_v5_callback_set(handle, [](mosquitto*, void* self, int reason, list_t) {
    relay(self, [&](client_t& client) {
      if (!client.fault_.empty() || refusal_of(reason).empty()) return;
      client.fault_ = refusal_of(reason);
      client.has_hung_up_ = true;
    });
  });
  mosquitto_subscribe_callback_set(
      handle, [](mosquitto*, void* self, int id, int count, const int* granted) {
        relay(self, [&](client_t& client) {
          client.listener_.on_subscribed(id, count > 0 ? refusal_of(granted[0]) : "");
        });
      });
  mosquitto_publish_v5_callback_set(handle, [](mosquitto*, void* self, int id, int reason, list_t) {
    relay(self, [&](client_t& client) { client.listener_.on_delivered(id, refusal_of(reason)); });
  });
  mosquitto_message_v5_callback_set(
      handle, [](mosquitto*, void* self, const mosquitto_message* message, list_t list) {
        relay(self, [&](client_t& client) {
          const std::string_view payload(static_cast<const char*>(message->payload),
                                         message->payloadlen);
          client.listener_.on_message(message->topic, payload, message->retain, origin_in(list));
        });
      });
}

void client_t::dial() {
  properties_t properties;
  if (settings_.is_v5) {
    mosquitto_property_add_int32(&properties.list, MQTT_PROP_SESSION_EXPIRY_INTERVAL,
                                 kSessionSeconds);
  }
  const impatience_t impatience;
  check(mosquitto_connect_bind_v5(handle_.get(), settings_.host.c_str(), settings_.port,
                                  settings_.keepalive_s, nullptr, properties.list));
}

void client_t::check(int result) {
  const int error = errno;
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  if (result == MOSQ_ERR_SUCCESS || !fault_.empty()) return;
  has_hung_up_ = result == MOSQ_ERR_CONN_LOST ||
                 (result == MOSQ_ERR_ERRNO && (error == EPIPE || error == EPROTO));
  if (!logged_.empty()) {
    fault_ = logged_;
  } else if (result == MOSQ_ERR_ERRNO) {
    fault_ = std::strerror(error == EINTR ? ETIMEDOUT : error);
  } else {
    fault_ = result == MOSQ_ERR_KEEPALIVE ? "it stopped answering" : mosquitto_strerror(result);
  }
  if (fault_.ends_with('.')) fault_.pop_back();
}

int client_t::subscribe(const std::string& filter, bool resend_retained) {
  const int options = MQTT_SUB_OPT_NO_LOCAL | (resend_retained ? 0 : MQTT_SUB_OPT_SEND_RETAIN_NEW);
  int id = 0;
  const int result = mosquitto_subscribe_v5(handle_.get(), &id, filter.c_str(), qos_,
                                            settings_.is_v5 ? options : 0, nullptr);
  if (result != MOSQ_ERR_SUCCESS) throw bad_data_t(mosquitto_strerror(result));
  return id;
}

int client_t::publish(const std::string& topic, std::string_view payload, bool retain,
                      const char* origin) {
  properties_t properties;
  if (origin != nullptr) {
    mosquitto_property_add_string_pair(&properties.list, MQTT_PROP_USER_PROPERTY, kOriginProperty,
                                       origin);
  }
  int id = 0;
  const int result =
      mosquitto_publish_v5(handle_.get(), &id, topic.c_str(), static_cast<int>(payload.size()),
                           payload.data(), qos_, retain && can_retain_, properties.list);
  if (result != MOSQ_ERR_SUCCESS) throw bad_data_t(mosquitto_strerror(result));
  return id;
}

void client_t::send() {
  if (!fault_.empty() || !mosquitto_want_write(handle_.get())) return;
  // libmosquitto writes each packet by itself; corked, they share segments and wake-ups.
  const auto cork = [&](int on) {
    setsockopt(mosquitto_socket(handle_.get()), IPPROTO_TCP, TCP_CORK, &on, sizeof on);
  };
  cork(1);
  check(mosquitto_loop_write(handle_.get(), 1));
  cork(0);
}

pollfd client_t::awaited() const {
  const short events = mosquitto_want_write(handle_.get()) ? POLLIN | POLLOUT : POLLIN;
  return {mosquitto_socket(handle_.get()), events, 0};
}

void client_t::serve() {
  constexpr int kMostReads = 256;
  for (int reads = 0; reads < kMostReads && fault_.empty(); ++reads) {
    const std::uint64_t before = events_;
    check(mosquitto_loop_read(handle_.get(), 1));
    if (events_ == before) break;
  }
  if (!fault_.empty()) return;
  check(mosquitto_loop_misc(handle_.get()));
  if (mosquitto_socket(handle_.get()) < 0) check(MOSQ_ERR_KEEPALIVE);
}

void client_t::say_goodbye() {
  properties_t properties;
  if (settings_.is_v5 && settings_.client_id.empty()) {
    mosquitto_property_add_int32(&properties.list, MQTT_PROP_SESSION_EXPIRY_INTERVAL, 0);
  }
  mosquitto_disconnect_v5(handle_.get(), MQTT_RC_NORMAL_DISCONNECTION, properties.list);
  send();
}

}  // namespace tr::tools::node::mqtt
