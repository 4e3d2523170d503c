#include <cstring>
#include <thread>

#include "links/site.hpp"

// Frames stay whole and in order on every stream, however the socket takes them.
namespace tr::test {
namespace {

constexpr int kThreads = 4;
constexpr std::uint32_t kValuesEach = 1500;

// Sizes on both sides of each framing boundary, and some far beyond a socket's buffer.
std::string value_of(int thread, std::uint32_t number) {
  constexpr std::size_t kSizes[] = {8, 64, 9, 101, 4095, 4096, 17, 65'500, 33};
  const std::size_t size =
      number % 250 == 100 ? 3'000'001 : kSizes[(number + thread) % 9] + (number % 40);
  std::string bytes(size, static_cast<char>((number * kThreads) + thread));
  for (std::size_t at = 0; at + sizeof number <= size; at += 61) {
    const auto mark = static_cast<std::uint32_t>(number + at);
    std::memcpy(&bytes[at], &mark, sizeof mark);
  }
  return bytes;
}

struct publishers_t {
  publishers_t(site_t& node, const std::string& under) : node(node.get()) {
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([this, thread, path = under + "/" + std::to_string(thread)] {
        auto options = TRACER_VERTEX_OPTIONS_INIT;
        options.wait_ns = kDeadlineNs;
        tracer_vertex_t* vertex = nullptr;
        tracer_status_t status = tracer_vertex_open(this->node, path.c_str(), &options, &vertex);
        for (std::uint32_t number = 0; number < kValuesEach && status == TRACER_OK; ++number) {
          const std::string bytes = value_of(thread, number);
          status = tracer_publish(vertex, bytes.data(), bytes.size());
        }
        tracer_vertex_close(vertex);
      });
    }
  }
  ~publishers_t() { tracer_node_shutdown(node); }

  tracer_node_t* node;
  std::vector<std::jthread> threads;
};

void expect_every_value(tracer_sub_t* sub) {
  std::uint32_t next[kThreads] = {};
  for (std::uint32_t taken = 0; taken < kThreads * kValuesEach; ++taken) {
    const sample_t sample = take(sub);
    const int thread = sample.path.back() - '0';
    assert_int_equal(sample.lost, 0);
    assert_int_equal(sample.flags, 0);
    assert_true(sample.bytes == value_of(thread, next[thread]++));
  }
}

TEST(threads_on_a_listener_never_tear_or_reorder_a_frame) {
  for (const char* scheme : kStreamSchemes) {
    auto& server = own<site_t>();
    auto& client = own<site_t>();
    client.connect("/far", dial_url(scheme, server.serve(listen_url(scheme))));
    tracer_sub_t* sub = client.subscribe("/far/s");
    assert_ok(tracer_wait_subscribers(server.vertex("/s"), 1, kDeadlineNs));
    own<publishers_t>(server, "/s");
    expect_every_value(sub);
  }
}

TEST(threads_on_a_dialler_never_tear_or_reorder_a_frame) {
  for (const char* scheme : kStreamSchemes) {
    auto& server = own<site_t>();
    auto& client = own<site_t>();
    client.connect("/far", dial_url(scheme, server.serve(listen_url(scheme))));
    tracer_sub_t* sub = server.subscribe("/s");
    own<publishers_t>(client, "/far/s");
    expect_every_value(sub);
  }
}

// The one thread that could read is the one publishing, so a publish that waited would never end.
TEST(a_peer_that_stops_reading_delays_no_publish_and_is_told_what_it_missed) {
  constexpr std::uint32_t kValues = 400;
  for (const char* scheme : kStreamSchemes) {
    auto limited = TRACER_NODE_OPTIONS_INIT;
    limited.backlog = 2 << 20;
    auto& server = own<site_t>(limited);
    auto driven = TRACER_NODE_OPTIONS_INIT;
    driven.flags = TRACER_NODE_DRIVEN;
    auto& client = own<site_t>(driven);
    const std::string url = dial_url(scheme, server.serve(listen_url(scheme)));
    assert_ok(tracer_connect(client.get(), "/far", url.c_str()));
    tracer_sub_t* sub = client.subscribe("/far/s");
    await_that((tracer_node_poll(client.get(), 0),
                tracer_wait_subscribers(server.vertex("/s"), 1, 0) == TRACER_OK));

    const auto numbered = [](std::uint32_t number) {
      return std::string(100'000 + number, static_cast<char>(number));
    };
    int lagged = 0;
    for (std::uint32_t number = 0; number < kValues; ++number) {
      const std::string bytes = numbered(number);
      const tracer_status_t status =
          tracer_publish(server.vertex("/s"), bytes.data(), bytes.size());
      assert_true(status == TRACER_OK || status == TRACER_LAGGED);
      lagged += status == TRACER_LAGGED ? 1 : 0;
    }
    assert_true(lagged > 0);

    for (std::uint32_t next = 0; next < kValues; ++next) {
      tracer_sample_t sample{};
      std::size_t count = 0;
      await_that((tracer_node_poll(client.get(), 0),
                  tracer_take(sub, &sample, 1, &count, 0) == TRACER_OK));
      next += sample.lost;
      const bool is_whole =
          std::string_view(static_cast<const char*>(sample.data), sample.len) == numbered(next);
      tracer_samples_release(&sample, count);
      assert_true(is_whole);
    }
  }
}

TEST(a_frame_over_the_limit_ends_the_link_and_is_named) {
  for (const char* scheme : kStreamSchemes) {
    auto limited = TRACER_NODE_OPTIONS_INIT;
    limited.max_frame = 10'000;
    auto& server = own<site_t>(limited);
    auto& client = own<site_t>();
    client.connect("/far", dial_url(scheme, server.serve(listen_url(scheme))));
    client.publish("/far/t", std::string(10'000, 'x'));
    assert_status(tracer_flush(client.get(), kDeadlineNs), TRACER_LINK_DOWN);
    await_that(server.has("a frame over the size limit"));
    await_that(client.has("reconnected"));
  }
}

}  // namespace
}  // namespace tr::test
