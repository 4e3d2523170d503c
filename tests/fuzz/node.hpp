#pragma once

#include <tracer/net/node_base.hpp>

#include "fuzz/target.hpp"

namespace tr::fuzz {

/// A node of the core alone, on a clock that its target turns. Its peers go before it does.
class node_t : public net::node_base_t {
 public:
  node_t(mem::block_source_t& source, const net::limits_t& limits)
      : node_base_t(source, {.on_room = bind_hook<&net::router_t::on_room>(&router_)}, limits,
                    bind_hook<&node_t::schedule, net::instant_t>(this)) {}
  /// Nothing may hold the node any more.
  virtual ~node_t() {
    router_.stop();
    end_subscriptions();
    release();
    CHECK(is_unheld_);
  }

  /// Does all that is due, which must come to an end.
  void serve(net::instant_t now) {
    for (int turns = 0; due_ <= now; ++turns) {
      CHECK(turns < 100);
      due_ = net::kNever;
      router_.service(now);
    }
  }

 private:
  void schedule(net::instant_t when) noexcept { due_ = std::min(due_, when); }
  void reclaim() noexcept override { is_unheld_ = true; }

  net::instant_t due_ = net::kNever;
  bool is_unheld_ = false;
};

}  // namespace tr::fuzz
