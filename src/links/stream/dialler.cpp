#include "links/stream/dialler.hpp"

#include <sys/epoll.h>

namespace tr::links {
namespace {

// Redialling a closed local port can be given that very port, and connect to itself.
bool is_connected_to_itself(int fd) noexcept {
  address_t here;
  address_t there;
  return getsockname(fd, here.get(), &here.size) == 0 &&
         getpeername(fd, there.get(), &there.size) == 0 && here == there;
}

}  // namespace

result_t<endpoint_t*> dialler_t::open(context_t& context, const url_t& url, locate_fn locate,
                                      disposed_t<channel_maker_t> channels) noexcept {
  addresses_t unused;
  const status_t status = locate(url, false, unused);
  if (status == status_t::invalid_argument) return std::unexpected(status);
  auto* dialler = mem::create<dialler_t>(context.router.source(), context, locate);
  if (!dialler) return std::unexpected(os::out_of_memory());
  dialler->url = url;
  dialler->channels_ = std::move(channels);
  return dialler;
}

void dialler_t::start() noexcept { context_.loop.schedule(*this, 0); }

void dialler_t::close() noexcept {
  if (!mount) {
    on_round_end();
    return;
  }
  closing_ = true;
  if (connection_) connection_->close("it was closed here");
  abandon_attempt();
  context_.loop.at_round_end(*this);
}

void dialler_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

void dialler_t::on_timer() noexcept {
  if (attempt_) {
    try_next_address(ETIMEDOUT);
  } else {
    look_up();
  }
}

void dialler_t::look_up() noexcept {
  const std::int64_t time = context_.loop.round_start();
  const address_search_t::step_t step = search_.step(url, time);
  if (step.wait != 0) {
    context_.loop.schedule(*this, time + step.wait);
  } else if (step.fault) {
    back_off(step.fault);
  } else {
    try_next_address(EHOSTUNREACH);
  }
}

void dialler_t::try_next_address(int last_error) noexcept {
  abandon_attempt();
  while (search_.has_next()) {
    const address_t& address = search_.next();
    attempt_ = os::open_stream_socket(address.family());
    if (attempt_ &&
        (connect(attempt_.get(), address.get(), address.size) == 0 || errno == EINPROGRESS) &&
        context_.loop.add(attempt_.get(), *this, EPOLLOUT)) {
      context_.loop.schedule(*this, os::now() + search_.share_of(context_.handshake_timeout));
      return;
    }
    // A family that this machine lacks says less than another address's refusal.
    if (last_error != ECONNREFUSED) last_error = errno;
    attempt_ = {};
  }
  back_off(os::describe_errno(last_error));
}

void dialler_t::abandon_attempt() noexcept {
  context_.loop.cancel(*this);
  if (attempt_) context_.loop.remove(attempt_.get());
  attempt_ = {};
}

void dialler_t::on_ready(std::uint32_t /*events*/) noexcept {
  if (!attempt_) return;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(attempt_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  address_t there;
  // An event from the attempt before this one.
  if (error == 0 && getpeername(attempt_.get(), there.get(), &there.size) != 0) return;
  if (error == 0 && is_connected_to_itself(attempt_.get())) error = ECONNREFUSED;
  if (error != 0) {
    try_next_address(error);
  } else {
    on_connected();
  }
}

void dialler_t::on_connected() noexcept {
  context_.loop.cancel(*this);
  context_.loop.remove(attempt_.get());
  disposed_t<channel_t> channel = channels_ ? channels_->make() : nullptr;
  if (channels_ && !channel) {
    try_next_address(ENOMEM);
    return;
  }
  connection_ = connection_t::open(context_, std::move(attempt_), *this, mount->max_frame);
  if (!connection_) {
    back_off(os::describe_errno(errno));
    return;
  }
  if (channel) {
    connection_->start(std::move(channel));
  } else {
    on_admitted(*connection_, net::rights_t::none);
  }
}

void dialler_t::on_admitted(connection_t& connection,
                            const net::peer_traits_t& /*traits*/) noexcept {
  connection.attach(*mount);
  redial_.on_connected();
}

void dialler_t::on_closed(connection_t& connection, const char* cause) noexcept {
  connection_ = nullptr;
  if (closing_) return;
  has_given_up_ = connection.is_last;
  if (connection.peer()) redial_.on_lost(cause, has_given_up_);
  back_off(cause);
}

void dialler_t::back_off(const char* cause) noexcept {
  const std::int64_t pause = redial_.back_off(cause);
  context_.router.link_down(*mount);
  if (!has_given_up_) context_.loop.schedule(*this, os::now() + pause);
}

}  // namespace tr::links
