#pragma once

#include <poll.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "node/mqtt/settings.hpp"

struct mosquitto;

namespace tr::tools::node::mqtt {

/// Who a client is to the broker, across its connections.
struct identity_t {
  std::string client_id;
  std::string password;
};

/// One connection to the broker, on libmosquitto, driven by the caller's poll. Once it has a
/// `fault` it is over.
class client_t {
 public:
  /// Called from inside `send` and `serve`.
  class listener_t {
   public:
    virtual void on_connected(bool has_session) = 0;
    /// `refusal` is empty, or why the broker would not take it.
    virtual void on_subscribed(int id, std::string_view refusal) = 0;
    virtual void on_delivered(int id, std::string_view refusal) = 0;
    /// `origin` is what the sender gave to `publish`.
    virtual void on_message(const char* topic, std::string_view payload, bool is_retained,
                            std::string_view origin) = 0;

   protected:
    ~listener_t() = default;
  };

  /// Dials, which blocks for up to 5 s an address. Call it on the thread that takes signals.
  client_t(const settings_t& settings, const identity_t& identity, listener_t& listener);
  client_t(const client_t&) = delete;
  client_t& operator=(const client_t&) = delete;
  ~client_t();

  /// These queue a packet and give its id, or throw bad_data_t.
  int subscribe(const std::string& filter, bool resend_retained);
  int publish(const std::string& topic, std::string_view payload, bool retain, const char* origin);

  /// Writes what is queued, as far as the socket takes it.
  void send();
  /// What to wait for, for at most a second, before `serve`.
  [[nodiscard]] pollfd awaited() const;
  void serve();

  /// Ends the session too, unless the user chose the client's id.
  void say_goodbye();

  [[nodiscard]] const std::string& fault() const noexcept { return fault_; }
  /// Whether it was the broker that ended the connection, and not silence or the network.
  [[nodiscard]] bool has_hung_up() const noexcept { return has_hung_up_; }

 private:
  void configure(const identity_t& identity);
  void set_callbacks();
  void dial();
  void check(int result);
  template <class Call>
  static void relay(void* self, Call call) noexcept;

  const settings_t& settings_;
  listener_t& listener_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> handle_;
  bool has_hung_up_ = false;
  bool can_retain_ = true;
  int qos_;
  std::uint64_t events_ = 0;
  std::string logged_;
  std::string fault_;
  std::exception_ptr thrown_;
};

}  // namespace tr::tools::node::mqtt
