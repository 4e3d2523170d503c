#include "links/stream/dialler.hpp"

#include <sys/epoll.h>

namespace tr::links {
namespace {

constexpr std::int64_t kFirstPause = 10 * os::kMillisecond;
constexpr std::int64_t kLongestPause = os::kSecond;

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
  dialler->fault_.format("no answer yet");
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

os::message_t dialler_t::last_fault() noexcept {
  const std::lock_guard lock(fault_mutex_);
  return fault_;
}

void dialler_t::on_timer() noexcept {
  if (attempt_) {
    try_next_address(ETIMEDOUT);
  } else if (lookup_) {
    await_lookup();
  } else {
    look_up();
  }
}

void dialler_t::look_up() noexcept {
  addresses_ = {};
  next_address_ = 0;
  began_ = context_.loop.round_start();
  const status_t status = locate_(url, false, addresses_);
  if (status == status_t::would_block) lookup_ = lookup_t::start(locate_, url);
  if (lookup_) {
    await_lookup();
  } else if (failed(status)) {
    back_off(status == status_t::would_block ? "cannot start a name lookup" : os::last_error());
  } else {
    try_next_address(EHOSTUNREACH);
  }
}

// Polling, ever more slowly, leaves the lookup's thread nothing of ours to outlive.
void dialler_t::await_lookup() noexcept {
  if (!lookup_->is_done()) {
    const std::int64_t time = context_.loop.round_start();
    const std::int64_t wait =
        std::clamp((time - began_) / 4, os::kMillisecond / 4, kLongestPause / 10);
    context_.loop.schedule(*this, time + wait);
    return;
  }
  const mem::ref_t<lookup_t> done = std::move(lookup_);
  addresses_ = done->addresses;
  if (failed(done->status)) {
    back_off(done->fault.text());
  } else {
    try_next_address(EHOSTUNREACH);
  }
}

void dialler_t::try_next_address(int last_error) noexcept {
  abandon_attempt();
  while (next_address_ < addresses_.all().size()) {
    const address_t& address = addresses_.all()[next_address_++];
    attempt_ = os::open_stream_socket(address.family());
    if (attempt_ &&
        (connect(attempt_.get(), address.get(), address.size) == 0 || errno == EINPROGRESS) &&
        context_.loop.add(attempt_.get(), *this, EPOLLOUT)) {
      // The addresses share the time, so that a dead one does not hide a live one.
      const auto count = static_cast<std::int64_t>(addresses_.all().size());
      context_.loop.schedule(*this, os::now() + (context_.handshake_timeout / count));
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
  began_ = context_.loop.round_start();
  connection.attach(*mount);
  context_.log(was_lost_ ? level_t::warning : level_t::info, "%s %s",
               was_lost_ ? "reconnected to" : "connected to", url.text.data());
}

void dialler_t::on_closed(connection_t& connection, const char* cause) noexcept {
  connection_ = nullptr;
  if (closing_) return;
  has_given_up_ = connection.is_last;
  if (connection.peer()) {
    was_lost_ = true;
    if (context_.loop.round_start() - began_ > kLongestPause) pause_ = 0;
    context_.log(level_t::warning, "lost %s: %s%s", url.text.data(), cause,
                 has_given_up_ ? "" : "; redialling");
  }
  back_off(cause);
}

void dialler_t::on_refused(const char* cause) noexcept {
  if (!was_lost_ || std::string_view(cause) == last_fault().text()) return;
  context_.log(level_t::warning, "cannot reconnect to %s: %s", url.text.data(), cause);
}

void dialler_t::back_off(const char* cause) noexcept {
  {
    const std::lock_guard lock(fault_mutex_);
    fault_.format("%s", cause);
  }
  if (pause_ == 0 && !was_lost_) {
    context_.log(level_t::info, "cannot reach %s yet: %s", url.text.data(), cause);
  }
  context_.router.link_down(*mount);
  if (has_given_up_) return;
  pause_ = std::clamp(pause_ * 3 / 2, kFirstPause, kLongestPause);
  context_.loop.schedule(*this, os::now() + pause_);
}

}  // namespace tr::links
