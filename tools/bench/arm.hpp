// An arm is one library, set up one way. To add a library, write a file in arms/ that implements
// endpoint_t and calls add_arms, and list it in meson.build.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "payload.hpp"
#include "rows.hpp"

namespace tr::bench {

/// Reports `cause` and ends this side of the trial. It does not unwind, so callbacks may call it.
[[noreturn]] void fail(std::string_view cause);

/// Where one subscriber's values go.
struct receiver_t {
  checker_t checker;
  std::vector<checker_t> other_sizes = {};  ///< which take turns with `checker`
  std::size_t turn = 0;
  std::function<void()> on_value = {};  ///< optional
  std::function<void()> on_last = {};

  void accept(const void* data, std::size_t len) {
    if (turn != 0) [[unlikely]] {
      accept_other(data, len);
    } else if (!checker.check(data, len)) [[unlikely]] {
      stop();
    } else if (on_value) [[unlikely]] {
      on_value();
    }
  }
  void accept_other(const void* data, std::size_t len);
  void stop() const;
  std::uint64_t received() const;
};

/// What one process does in a trial. In-process, it both sends and receives.
struct setup_t {
  const row_t& row;
  std::size_t size;
  bool sends;
  std::span<receiver_t> receivers;  ///< one per subscriber; none if it only sends
  bool listens;
  std::string host;                    ///< this machine's address, in digits, for a TCP listener
  std::string directory;               ///< private to the trial, for socket files
  std::string address;                 ///< for the side that dials: the listener's address()
  std::atomic<std::uint64_t>* blocks;  ///< if set, counts the blocks that Tracer draws

  /// `host` as a URL writes it.
  std::string url_host() const { return host.contains(':') ? "[" + host + "]" : host; }

  /// For TLS rows: a self-signed certificate for `host`, and its key. The listener makes them.
  std::string certificate() const { return directory + "/certificate.pem"; }
  std::string key() const { return directory + "/key.pem"; }
  void make_certificate() const;
};

/// One process's end of an arm. Each trial has fresh processes.
class endpoint_t {
 public:
  endpoint_t() = default;
  endpoint_t(const endpoint_t&) = delete;
  virtual ~endpoint_t() = default;

  /// What the other side needs to reach this listener.
  virtual std::string address() { return {}; }

  /// Called once both sides exist. Returns when the next value sent would be delivered.
  virtual void wait_ready() {}

  /// Sends `count` values, in a loop of its own so that the harness adds no call per value.
  /// In-process, they have all been received on return.
  virtual void send(source_t& source, std::size_t count) = 0;

  /// How many values to send between looks at the clock, if the usual number will not do.
  virtual std::size_t batch() const { return 0; }

  /// For an arm that `pulls`: waits for values and gives them to the receiver.
  virtual void pull() {}
};

struct arm_t {
  std::string name;
  bool (*runs)(const row_t&);
  std::unique_ptr<endpoint_t> (*open)(const setup_t&);
  bool pulls = false;    ///< values come through pull(), not on a thread of the library's
  bool uploads = false;  ///< streams flow to the listener, not from it
  bool is_floor = false;
};

/// Returns true, to initialise a constant at the end of an arm's file.
bool add_arms(std::initializer_list<arm_t> arms);

const std::vector<arm_t>& all_arms();

/// Throws if there is no such arm for `row`.
const arm_t& find_arm(const std::string& name, const row_t& row);

template <class Endpoint, auto... options>
std::unique_ptr<endpoint_t> open_as(const setup_t& setup) {
  return std::make_unique<Endpoint>(setup, options...);
}

}  // namespace tr::bench
