#pragma once

#include <tracer.h>

#include <string>
#include <string_view>

#include "node/config.hpp"

namespace tr::tools::node {

/// The node that a config describes.
class server_t {
 public:
  /// Opens the node with its ACLs and hubs, so that they hold from the first peer on.
  server_t(const config_t& config, bool verbose);
  server_t(const server_t&) = delete;
  server_t& operator=(const server_t&) = delete;
  ~server_t() { tracer_node_close(node_); }

  [[nodiscard]] tracer_node_t* get() const noexcept { return node_; }

  /// Joins the domain and starts dialling.
  void open_links();

  /// Lets peers in, and says where. `fn` answers HTTP on the web listener until `close`.
  void open_listeners(tracer_http_fn fn, void* ctx);

  /// Flushes and closes. Fails the tool if values stay undelivered.
  void close();

 private:
  void open_hubs();
  void set_acls();
  void open_web(const link_t& web, tracer_http_fn fn, void* ctx);
  [[nodiscard]] std::string url_of(const link_t& listener) const;

  const config_t& config_;
  tracer_node_t* node_ = nullptr;
};

/// Fails the tool if `status` is a failure, naming `where` the setting behind it was written.
void check_at(std::string_view where, tracer_status_t status);

}  // namespace tr::tools::node
