#pragma once

#include <atomic>
#include <tracer/mem/ref_count.hpp>

#include "links/endpoint.hpp"
#include "links/stream/address.hpp"

namespace tr::links {

/// Finds a URL's addresses, or fails naming the cause. Unless it `may_block`, it may answer
/// would_block instead.
using locate_fn = status_t (*)(const url_t& url, bool may_block, addresses_t& out) noexcept;

/// A blocking lookup on a thread of its own, so that a slow name server holds nothing up. It may
/// outlast its node, so its memory is not the node's.
class lookup_t {
 public:
  /// Nothing if no thread could be started.
  static mem::ref_t<lookup_t> start(locate_fn locate, const url_t& url) noexcept;
  lookup_t(locate_fn locate, const url_t& url) noexcept : locate_(locate), url_(url) {}

  [[nodiscard]] bool is_done() const noexcept { return done_.load(); }
  void retain() noexcept { refs_.add(); }
  void release() noexcept;

  // Once it is done.
  status_t status = status_t::ok;
  addresses_t addresses;
  os::message_t fault;

 private:
  locate_fn locate_;
  url_t url_;
  std::atomic<bool> done_{false};
  mem::ref_count_t<> refs_;
};

/// The addresses that a dialler has yet to try. In a round.
class address_search_t {
 public:
  struct step_t {
    std::int64_t wait = 0;        ///< not 0: call `step` again after so long
    const char* fault = nullptr;  ///< there are no addresses
  };

  explicit address_search_t(locate_fn locate) noexcept : locate_(locate) {}

  /// Looks `url` up afresh, or carries on doing so.
  [[nodiscard]] step_t step(const url_t& url, std::int64_t now) noexcept;
  void forget() noexcept;

  [[nodiscard]] bool has_next() noexcept { return next_ < addresses_.all().size(); }
  [[nodiscard]] const address_t& next() noexcept { return addresses_.all()[next_++]; }
  /// The addresses share the time, so that a dead one does not hide a live one.
  [[nodiscard]] std::int64_t share_of(std::int64_t time) noexcept {
    return time / static_cast<std::int64_t>(addresses_.all().size());
  }

 private:
  locate_fn locate_;
  mem::ref_t<lookup_t> lookup_;
  addresses_t addresses_;
  std::size_t next_ = 0;
  std::int64_t began_ = 0;
  os::message_t fault_;
};

}  // namespace tr::links
