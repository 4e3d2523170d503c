// Shapes that only a peer meets: access lists, branch reads and requests. It is a second node in
// this process, over loopback.
#include <sys/socket.h>

#include <atomic>
#include <thread>

#include "../socket.hpp"
#include "rig.hpp"
#include "shapes.hpp"

namespace tr::bench::shapes {
namespace {

constexpr std::size_t kBurst = 10'000;

std::string listen_on_loopback(rig_t& rig) {
  std::array<char, TRACER_URL_MAX> url{};
  check(tracer_listen(rig.node(), "/clients", "tcp://127.0.0.1:0"));
  check(tracer_link_url(rig.node(), "/clients", url.data(), url.size()));
  return url.data();
}

struct pair_t {
  pair_t() {
    check(tracer_connect(peer.node(), "/owner", listen_on_loopback(owner).c_str()));
    check(tracer_wait_link(peer.node(), "/owner", TRACER_FOREVER));
  }

  rig_t owner;
  rig_t peer;
};

// Each vertex has a list, of which only the last entry is for this peer.
double stream_under_acls(std::size_t vertices, std::size_t entries) {
  constexpr std::uint32_t kRights = TRACER_RIGHT_READ | TRACER_RIGHT_SUBSCRIBE;
  pair_t pair;
  std::vector<tracer_acl_entry_t> list(entries, {"someone", kRights, 0, 0});
  list.back().subject = TRACER_EVERYONE;
  const auto children = pair.owner.open_children("/a", vertices);
  for (tracer_vertex_t* child : children) check(tracer_set_acl(child, list.data(), list.size()));
  tracer_sub_t* sub = pair.peer.pull("/owner/a");
  return time_each(kBurst, [&] {
    for (std::size_t at = 0; at < kBurst; ++at) publish(children[at % vertices]);
    drain(sub, kBurst);
  });
}

double many_acls(std::size_t vertices) { return stream_under_acls(vertices, 3); }

double long_acl(std::size_t entries) {
  return stream_under_acls(1, entries) / static_cast<double>(entries);
}

// `tracer_read` asks for a vertex's own value, so this is asked as a plain v1 peer would.
double branch_read(std::size_t count) {
  constexpr std::uint8_t kPath = 0x06;
  constexpr std::uint8_t kFwd = 0x0F;
  constexpr std::uint8_t kRead = 0;
  struct {
    std::uint32_t length;
    std::array<char, 32> frame;
  } request{};
  tracer_tlv_writer_t out{request.frame.data(), request.frame.size(), 0, TRACER_OK};
  const std::size_t fwd = tracer_tlv_begin(&out, kFwd);
  tracer_tlv_put(&out, TRACER_TLV_VALUE, &kRead, 1);
  tracer_tlv_put(&out, kPath, "\001a", 2);
  tracer_tlv_put(&out, kPath, "\001c", 2);
  tracer_tlv_end(&out, fwd);
  request.length = static_cast<std::uint32_t>(out.len);

  rig_t owner;
  owner.fill_children("/a", count);
  const std::string url = listen_on_loopback(owner);
  const socket_t socket = socket_t::dial_tcp("127.0.0.1", url.substr(url.rfind(':') + 1));
  std::vector<char> reply;
  return time_each(count, [&] {
    socket.write(&request, sizeof request.length + out.len);
    std::uint32_t length = 0;
    check_errno(recv(socket.fd(), &length, sizeof length, MSG_WAITALL), "recv");
    reply.resize(length);
    expect(length > 16 * count && recv(socket.fd(), reply.data(), length, MSG_WAITALL) == length);
  });
}

void count_reply(void* replies, tracer_status_t status, const tracer_value_t* /*value*/) {
  // A failure must not leave the asker waiting, so it counts past any burst.
  *static_cast<std::atomic<std::size_t>*>(replies) += status == TRACER_OK ? 1 : SIZE_MAX / kBurst;
}

void wait_for(std::atomic<std::size_t>& replies, std::size_t count) {
  while (replies < count) std::this_thread::yield();
  expect(replies.exchange(0) == count);
}

double open_reads(std::size_t count) {
  std::atomic<std::size_t> replies = 0;
  pair_t pair;
  publish(pair.owner.open("/a"));
  tracer_vertex_t* remote = pair.peer.open("/owner/a");
  return time_each(count, [&] {
    for (std::size_t at = 0; at < count; ++at) {
      check(tracer_read_async(remote, TRACER_FOREVER, count_reply, &replies));
    }
    wait_for(replies, count);
  });
}

double open_awaits(std::size_t count) {
  std::atomic<std::size_t> replies = 0;
  pair_t pair;
  pair.owner.open("/a");
  tracer_vertex_t* remote = pair.peer.open("/owner/a");
  return time_each(count, [&] {
    for (std::size_t at = 0; at < count; ++at) {
      check(tracer_await_async(remote, TRACER_FOREVER, count_reply, &replies));
    }
    check(tracer_write(remote, &count, sizeof count, TRACER_FOREVER));
    wait_for(replies, count);
  });
}

}  // namespace

std::vector<shape_t> peer_shapes() {
  return {
      {"Stream to a peer from n vertices with ACLs", "value", 100, many_acls},
      {"Stream to a peer under an ACL of n entries", "value and entry", 10, long_acl},
      {"Read a peer's branch of n", "value", 1000, branch_read},
      {"Read from a peer, n at once", "read", 500, open_reads},
      {"Await at a peer, n at once", "await", 500, open_awaits},
  };
}

}  // namespace tr::bench::shapes
