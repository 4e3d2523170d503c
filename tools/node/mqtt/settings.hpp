#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "node/mqtt/routes.hpp"

namespace tr::tools::node::mqtt {

/// What `set` takes, in the URL or as keys of the file.
inline constexpr std::array<std::string_view, 10> kOptionNames{
    "username",  "password_file", "ca",      "cert",      "key",
    "client_id", "qos",           "backlog", "keepalive", "protocol"};

struct settings_t {
  /// These two throw bad_data_t. Files are found from `folder`.
  void set_url(std::string_view text, std::string_view folder);
  void set(std::string_view name, const std::string& value, std::string_view folder);

  /// Refuses settings that contradict each other.
  void check() const;
  [[nodiscard]] std::vector<std::string> describe() const;

  /// From the file or the environment. Empty if there is none.
  [[nodiscard]] std::string password() const;

  std::string where;
  std::string url;  // without options
  std::string host;
  std::uint16_t port = 0;
  bool tls = false;
  std::string username;
  std::string password_file;
  std::string ca;
  std::string cert;
  std::string key;
  std::string client_id;
  int qos = 1;
  std::uint64_t backlog = std::uint64_t{64} << 20;
  int keepalive_s = 10;
  bool is_v5 = true;
  std::vector<out_route_t> out;
  std::vector<in_route_t> in;
};

}  // namespace tr::tools::node::mqtt
