#include "links/ws/engine.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "links/text.hpp"
#include "links/ws/lws.hpp"
#include "os/threads.hpp"

namespace tr::links::ws {
namespace {

// Under the engine's mutex.
constinit lws_context* shared_context = nullptr;
constinit std::size_t shares = 0;
constinit mem::list_t<conversation_t> conversations;

int on_event(lws* socket, lws_callback_reasons reason, void* /*user*/, void* in,
             std::size_t /*size*/) {
  // Other events may come with a socket that is only a stand-in.
  constexpr std::array kHeard{LWS_CALLBACK_HTTP,
                              LWS_CALLBACK_HTTP_CONFIRM_UPGRADE,
                              LWS_CALLBACK_ESTABLISHED,
                              LWS_CALLBACK_CLIENT_ESTABLISHED,
                              LWS_CALLBACK_CLIENT_CONNECTION_ERROR,
                              LWS_CALLBACK_WSI_DESTROY};
  if (std::ranges::count(kHeard, reason) == 0) return 0;
  auto* conversation = static_cast<conversation_t*>(library.lws_get_opaque_user_data(socket));
  if (!conversation) return 0;
  if (reason != LWS_CALLBACK_WSI_DESTROY) {
    return conversation->on_event(reason, static_cast<const char*>(in));
  }
  conversation->socket = nullptr;
  conversations.remove(*conversation);
  return 0;
}

constexpr std::array<lws_protocols, 2> kProtocols{{{"tracer", on_event, 0, 0, 0, nullptr, 0}, {}}};

// For the rest of this thread's life, the kernel refuses it any say in SIGPIPE. Calls from below
// 4 GiB pass: they are not the C library's but Valgrind's, which does not survive a refusal.
void give_up_sigpipe() noexcept {
  std::array<sock_filter, 8> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigaction, 0, 5),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SIGPIPE, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, instruction_pointer) + 4),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{steps.size(), steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

// Making a context has SIGPIPE ignored, which is the application's to decide, so a thread that may
// not does it. Where the filter does not hold, the disposition is put back.
void* create_context(void* error) noexcept {
  constexpr unsigned kMostHandshakes = 1024;
  lws_context_creation_info settings{};
  settings.port = CONTEXT_PORT_NO_LISTEN_SERVER;
  settings.protocols = kProtocols.data();
  settings.gid = settings.uid = -1;
  settings.fd_limit_per_thread = kMostHandshakes;
  settings.max_http_header_data2 = settings.pt_serv_buf_size = kMaxHeadBytes + 1024;
  settings.http_proxy_address = "";  // or it would heed $http_proxy

  struct sigaction on_broken_pipe{};
  sigaction(SIGPIPE, nullptr, &on_broken_pipe);
  give_up_sigpipe();
  shared_context = library.lws_create_context(&settings);
  *static_cast<int*>(error) = errno;
  sigaction(SIGPIPE, &on_broken_pipe, nullptr);
  return nullptr;
}

// Sockets are closed first, or libwebsockets would shut them down for the parent too.
void leave_child_clean() noexcept {
  while (const conversation_t* conversation = conversations.pop_front()) {
    library.lws_set_opaque_user_data(conversation->socket, nullptr);
    close(library.lws_get_socket_fd(conversation->socket));
  }
  if (shared_context) library.lws_context_destroy(std::exchange(shared_context, nullptr));
  shares = 0;
  engine_t::mutex.unlock();
}

bool guard_against_fork() noexcept {
  return pthread_atfork([] { engine_t::mutex.lock(); }, [] { engine_t::mutex.unlock(); },
                        leave_child_clean) == 0;
}

}  // namespace

engine_t::~engine_t() {
  if (!is_open_) return;
  const std::lock_guard lock(mutex);
  if (--shares == 0) library.lws_context_destroy(std::exchange(shared_context, nullptr));
}

status_t engine_t::open() noexcept {
  if (!os::once<guard_against_fork>()) return os::out_of_memory();
  const std::lock_guard lock(mutex);
  int error = 0;
  if (!shared_context) {
    pthread_t thread{};
    const int refusal = os::start_thread(thread, "tracer-lws", create_context, &error);
    if (refusal == 0) pthread_join(thread, nullptr);
    if (refusal != 0) error = refusal;
  }
  if (!shared_context) {
    return os::fail(status_t::system, "cannot start libwebsockets: %s", os::describe_errno(error));
  }
  ++shares;
  is_open_ = true;
  return status_t::ok;
}

lws_context* engine_t::context() noexcept { return shared_context; }

void conversation_t::attach(lws* opened) noexcept {
  socket = opened;
  if (!socket) return;
  library.lws_set_opaque_user_data(socket, this);
  conversations.push_back(*this);
}

void conversation_t::run() noexcept {
  constexpr int kMostTurns = 16;
  for (int turn = 0; socket && !is_done && turn < kMostTurns; ++turn) {
    library.lws_service(shared_context, -1);
  }
}

void conversation_t::hang_up() noexcept {
  if (!socket) return;
  conversations.remove(*this);
  library.lws_set_opaque_user_data(socket, nullptr);
  // With its socket shut, it cannot linger over a closing handshake.
  shutdown(library.lws_get_socket_fd(socket), SHUT_RDWR);
  library.lws_set_timeout(std::exchange(socket, nullptr), PENDING_TIMEOUT_USER_OK,
                          LWS_TO_KILL_SYNC);
}

bool conversation_t::read_output(int fd, buffer_t& out) noexcept {
  std::array<char, 4096> written;
  const ssize_t size = recv(fd, written.data(), written.size(), 0);
  if (size <= 0) return true;
  std::string_view text(written.data(), static_cast<std::size_t>(size));
  if (text.starts_with("HTTP/1.1 101")) text = front_of(text, text.find("\r\n\r\n") + 4);
  std::byte* to = out.extend(text.size());
  if (to) copy_bytes(to, as_bytes(text));
  return to != nullptr;
}

}  // namespace tr::links::ws
