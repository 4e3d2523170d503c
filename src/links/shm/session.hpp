#pragma once

#include <sys/socket.h>

#include <tracer/mem/draw.hpp>
#include <tracer/mem/ref_count.hpp>

#include "links/shm/layout.hpp"
#include "links/shm/mapping.hpp"

namespace tr::links::shm {

/// The region and the socket between two members. Borrowed values keep it after their link is gone.
class session_t {
 public:
  enum class side_t : std::uint8_t { dialler, acceptor };

  session_t(mem::block_source_t& source, mapping_t region, os::descriptor_t socket,
            side_t side) noexcept
      : source(source),
        region_(std::move(region)),
        out_(side == side_t::dialler ? 0 : 1),
        socket_(std::move(socket)) {}

  [[nodiscard]] lane_t& lane_out() const noexcept { return region().lanes[out_]; }
  [[nodiscard]] lane_t& lane_in() const noexcept { return region().lanes[1 - out_]; }
  [[nodiscard]] signals_t& signals_out() const noexcept { return region().signals[out_]; }
  [[nodiscard]] signals_t& signals_in() const noexcept { return region().signals[1 - out_]; }

  /// For the link, until it hangs up.
  [[nodiscard]] int fd() const noexcept { return socket_.get(); }
  /// False if the other member is there and may not wake. A full socket has woken it already.
  bool wake_peer() noexcept {
    const std::lock_guard lock(mutex_);
    return send(fd(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1 ||
           (errno != ENOMEM && errno != ENOBUFS);
  }
  void hang_up() noexcept {
    const std::lock_guard lock(mutex_);
    socket_ = {};
  }

  void retain() noexcept { refs_.add(); }
  void release() noexcept {
    if (refs_.drop()) mem::destroy(source, this);
  }

  mem::block_source_t& source;

 private:
  [[nodiscard]] region_t& region() const noexcept {
    return *reinterpret_cast<region_t*>(region_.bytes().data());
  }

  mapping_t region_;
  std::size_t out_;
  mem::ref_count_t<> refs_;
  os::mutex_t mutex_;
  os::descriptor_t socket_;
};

}  // namespace tr::links::shm
