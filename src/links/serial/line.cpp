#include "links/serial/line.hpp"

#include <sys/epoll.h>
#include <unistd.h>

#include "links/serial/port.hpp"
#include "os/random.hpp"

namespace tr::links::serial {
namespace {

// A tenth of a second of the line: enough to cover a USB adapter's delay, and little enough that an
// acknowledgement never waits long behind it.
std::size_t window_for(std::uint32_t baud) noexcept {
  return std::clamp<std::size_t>(baud / 100, 128, net::serial_link_t::kMaxWindow);
}

}  // namespace

line_t::line_t(context_t& context, std::uint32_t baud, bool listens) noexcept
    : serial_link_t(context.router, {.window = window_for(baud), .is_frugal = false}),
      context_(context),
      baud_(baud),
      listens_(listens),
      redial_(context, *this) {}

bool line_t::prepare(os::descriptor_t port) noexcept {
  port_ = std::move(port);
  // The salt is a secret, and the id is not.
  return serial_link_t::start(static_cast<std::uint32_t>(os::random_bits()));
}

void line_t::start() noexcept { context_.loop.schedule(*this, 0); }

void line_t::close() noexcept {
  if (!mount) {
    on_round_end();
    return;
  }
  closing_ = true;
  if (watched_events_ != 0) {
    (void)!write(port_.get(), packets_.data(), write_goodbye(packets_));
    // As long as twice the window takes, at ten bits to the byte.
    drain_port(port_.get(), os::now() + (20 * os::kSecond *
                                         static_cast<std::int64_t>(window_for(baud_)) / baud_));
    context_.loop.remove(port_.get());
  }
  port_ = {};
  restart("it was closed here");
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
}

void line_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

net::peer_t* line_t::on_found() noexcept {
  if (!listens_) {
    redial_.on_connected();
    return mount.get();
  }
  const result_t<net::peer_ref_t> peer = mount_client(url.allow.value_or(net::rights_t::write));
  if (!peer) return nullptr;
  context_.log(level_t::info, "%s connected to %s", (*peer)->mount->text(), url.text.data());
  return peer->get();
}

void line_t::on_lost(const char* cause) noexcept {
  bytes_without_session_ = 0;
  if (closing_) return;
  if (listens_) {
    context_.log(level_t::info, "the peer on %s left: %s", url.text.data(), cause);
  } else {
    redial_.on_lost(cause);
    (void)redial_.back_off(cause);
  }
}

// The hand-over to the loop takes less than a byte does on the line.
void line_t::on_work() noexcept {
  if (!has_work_.exchange(true)) context_.loop.schedule(*this, 0);
}

void line_t::on_timer() noexcept {
  if (watched_events_ == 0) {
    plug_in();
  } else if (!is_up() && !listens_) {
    // The link paces its own hellos.
    (void)redial_.back_off(bytes_without_session_ > 2 * kLeastPacketBytes
                               ? "bytes come, but no Tracer node answers; check the baud rate"
                               : "nothing answers; check the wiring, the power and the baud rate");
  }
  if (watched_events_ != 0) write_packets();
}

void line_t::plug_in() noexcept {
  if (!port_) {
    result_t<os::descriptor_t> port = open_port(url.place(), baud_);
    if (!port) {
      back_off(os::last_error());
      return;
    }
    port_ = std::move(*port);
  }
  if (!context_.loop.add(port_.get(), *this, EPOLLIN)) {
    back_off(os::describe_errno(errno));
    return;
  }
  watched_events_ = EPOLLIN;
}

void line_t::unplug(const char* cause) noexcept {
  context_.loop.remove(port_.get());
  drain_port(port_.get(), 0);
  port_ = {};
  watched_events_ = 0;
  unwritten_ = {};
  restart(cause);
  context_.loop.cancel(*this);
  back_off(cause);
}

void line_t::back_off(const char* cause) noexcept {
  context_.loop.schedule(*this, context_.loop.round_start() + redial_.back_off(cause));
  if (!listens_) context_.router.link_down(*mount);
}

void line_t::on_ready(std::uint32_t events) noexcept {
  if (!port_) return;
  if ((events & ~EPOLLOUT) != 0) {
    const ssize_t size = read(port_.get(), context_.scratch.data(), context_.scratch.size());
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
      unplug(size == 0 || errno == EIO ? "the device has gone" : os::describe_errno(errno));
      return;
    }
    const bytes_t bytes = context_.scratch.first(size > 0 ? static_cast<std::size_t>(size) : 0);
    receive(bytes, context_.loop.round_start());
    if (!is_up()) bytes_without_session_ += bytes.size();
  }
  write_packets();
}

void line_t::write_packets() noexcept {
  const std::int64_t now = context_.loop.round_start();
  has_work_.store(false);
  check(now);
  for (;;) {
    if (unwritten_.empty()) {
      mut_bytes_t free(packets_);
      while (free.size() >= kMostPacketBytes) {
        const std::size_t size = transmit(free, now);
        if (size == 0) break;
        free = free.subspan(size);
      }
      unwritten_ = {packets_.data(), free.data()};
      if (unwritten_.empty()) break;
    }
    const ssize_t written = write(port_.get(), unwritten_.data(), unwritten_.size());
    if (written < 0 && errno != EAGAIN && errno != EINTR) {
      unplug(errno == EIO ? "the device has gone" : os::describe_errno(errno));
      return;
    }
    if (written <= 0) break;
    unwritten_ = unwritten_.subspan(static_cast<std::size_t>(written));
  }
  const std::uint32_t events = unwritten_.empty() ? EPOLLIN : EPOLLIN | EPOLLOUT;
  if (std::exchange(watched_events_, events) != events) {
    context_.loop.modify(port_.get(), *this, events);
  }
  context_.loop.schedule(*this, unwritten_.empty() ? deadline(now) : now + os::kSecond);
}

}  // namespace tr::links::serial
