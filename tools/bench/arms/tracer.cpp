// Tracer, through libtracer.so with default settings. Only a stream's publisher waits for room.
#include <fmt/format.h>
#include <tracer.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "arm.hpp"

namespace tr::bench {
namespace {

constexpr std::int64_t setup_timeout_ns = 10'000'000'000;

[[noreturn]] void fail_with(tracer_status_t status) {
  if (status == TRACER_LAGGED) fail("a subscriber had no room for a value");
  fail(fmt::format("{}: {}", tracer_status_name(status), tracer_last_error()));
}

void check(tracer_status_t status) {
  if (status != TRACER_OK) [[unlikely]] {
    fail_with(status);
  }
}

void on_sample(void* receiver, const tracer_sample_t* sample) {
  static_cast<receiver_t*>(receiver)->accept(sample->data, sample->len);
}

// In-process a value needs no answer, and the harness looks for faults afterwards.
void on_local_sample(void* checker, const tracer_sample_t* sample) {
  static_cast<checker_t*>(checker)->check(sample->data, sample->len);
}

void* counting_alloc(void* blocks, std::size_t size) {
  static_cast<std::atomic<std::uint64_t>*>(blocks)->fetch_add(1, std::memory_order_relaxed);
  return std::malloc(size);
}

void counting_free(void*, void* block, std::size_t) { std::free(block); }

/// A node with its handles, and the calls that every Tracer arm makes.
class node_t : public endpoint_t {
 public:
  explicit node_t(const setup_t& setup)
      : receivers_(setup.receivers),
        loaned_(setup.row.loaned),
        allocator_{counting_alloc, counting_free, nullptr, setup.blocks} {
    auto options = TRACER_NODE_OPTIONS_INIT;
    if (setup.blocks != nullptr) options.allocator = &allocator_;
    check(tracer_node_open(&options, &node_));
  }

  ~node_t() override {
    for (tracer_sub_t* sub : subs_) tracer_unsubscribe(sub);
    for (tracer_vertex_t* vertex : vertices_) tracer_vertex_close(vertex);
    tracer_node_close(node_);
  }

  void send(source_t& source, std::size_t count) override {
    tracer_vertex_t* const out = out_;
    const std::size_t size = source.size();
    if (!loaned_) {
      for (; count != 0; --count) check(tracer_publish(out, source.next(), size));
      return;
    }
    for (; count != 0; --count) {
      tracer_loan_t* loan;
      tracer_mut_span_t span;
      check(tracer_loan(out, size, &loan, &span));
      source.next_into(span.data);
      check(tracer_loan_publish(&loan, size));
    }
  }

  void pull() override { take(TRACER_FOREVER); }

 protected:
  tracer_vertex_t* open(const std::string& path, std::int64_t wait_ns = 0) {
    auto options = TRACER_VERTEX_OPTIONS_INIT;
    options.wait_ns = wait_ns;
    check(tracer_vertex_open(node_, path.c_str(), &options, &vertices_.emplace_back()));
    return vertices_.back();
  }

  void subscribe(const std::string& path, tracer_sample_fn fn, void* ctx) {
    check(tracer_subscribe(node_, path.c_str(), nullptr, fn, ctx, &subs_.emplace_back()));
  }

  std::size_t take(std::int64_t timeout_ns) {
    std::size_t taken = 0;
    check(tracer_take(subs_.front(), samples_.data(), samples_.size(), &taken, timeout_ns));
    receiver_t& receiver = receivers_.front();
    for (std::size_t i = 0; i < taken; ++i) receiver.accept(samples_[i].data, samples_[i].len);
    tracer_samples_release(samples_.data(), taken);
    return taken;
  }

  static void read_newest(tracer_vertex_t* vertex, std::uint64_t sent, checker_t& checker) {
    const tracer_value_t* value;
    check(tracer_read(vertex, 0, &value));
    const tracer_span_t bytes = tracer_value_bytes(value);
    checker.expect_newest(sent);
    checker.check(bytes.data, bytes.len);
    tracer_value_release(value);
  }

  std::span<receiver_t> receivers_;
  tracer_node_t* node_ = nullptr;
  tracer_vertex_t* out_ = nullptr;
  std::vector<tracer_sub_t*> subs_;

 private:
  bool loaned_;
  tracer_allocator_t allocator_;
  std::vector<tracer_vertex_t*> vertices_;
  std::array<tracer_sample_t, 256> samples_{};
};

class callbacks_t : public node_t {
 public:
  explicit callbacks_t(const setup_t& setup) : node_t(setup) {
    out_ = open("/bench/out");
    for (auto& receiver : receivers_) subscribe("/bench/out", on_local_sample, &receiver.checker);
  }
};

class queue_t : public node_t {
 public:
  explicit queue_t(const setup_t& setup) : node_t(setup) {
    out_ = open("/bench/out");
    subscribe("/bench/out", nullptr, nullptr);
  }

  void send(source_t& source, std::size_t count) override {
    const std::size_t most = std::clamp<std::size_t>((1U << 20) / source.size(), 1, 64);
    while (count != 0) {
      std::size_t queued = std::min(count, most);
      node_t::send(source, queued);
      count -= queued;
      while (queued != 0) queued -= take(0);
    }
  }
};

/// A target keeps only the newest value, so each is checked once a batch.
class targets_t : public node_t {
 public:
  explicit targets_t(const setup_t& setup) : node_t(setup) {
    out_ = open("/bench/out");
    for (std::size_t i = 0; i < receivers_.size(); ++i) {
      targets_.push_back(open(fmt::format("/target/{}", i)));
      check(tracer_subscribe_into(node_, "/bench/out", targets_.back(), &subs_.emplace_back()));
    }
  }

  void send(source_t& source, std::size_t count) override {
    node_t::send(source, count);
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      read_newest(targets_[i], source.sent(), receivers_[i].checker);
    }
  }

 private:
  std::vector<tracer_vertex_t*> targets_;
};

/// Publishes once a batch, and reads that value `count` times.
class reader_t : public node_t {
 public:
  explicit reader_t(const setup_t& setup) : node_t(setup) { out_ = open("/bench/out"); }

  void send(source_t& source, std::size_t count) override {
    node_t::send(source, 1);
    tracer_vertex_t* const vertex = out_;
    checker_t& checker = receivers_.front().checker;
    for (const auto sent = source.sent(); count != 0; --count) read_newest(vertex, sent, checker);
  }
};

using node_ptr_t = std::unique_ptr<tracer_node_t, decltype(&tracer_node_close)>;

node_ptr_t open_node() {
  tracer_node_t* node;
  check(tracer_node_open(nullptr, &node));
  return {node, tracer_node_close};
}

void dial(tracer_node_t* node, const std::string& url) {
  check(tracer_connect(node, "/server", url.c_str()));
  check(tracer_wait_link(node, "/server", setup_timeout_ns));
}

void join(tracer_node_t* node, const std::string& directory) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only the first call sets it, ahead of any thread
  [[maybe_unused]] static const int set = setenv("TRACER_RUNTIME_DIR", directory.c_str(), 1);
  check(tracer_join(node, "bench"));
}

/// The listener publishes /bench/down and hears /bench/up. Over a link, the other side mounts it.
class linked_t : public node_t {
 public:
  linked_t(const setup_t& setup, bool pulls) : node_t(setup), subscribers_(setup.row.subscribers) {
    const std::string root = link(node_, setup);
    const std::string out = root + (setup.listens ? "/down" : "/up");
    const std::string in = root + (setup.listens ? "/up" : "/down");
    const std::int64_t wait_ns = setup.row.work == work_t::stream ? TRACER_FOREVER : 0;
    if (setup.sends) out_ = open(out, wait_ns);
    if (setup.sends && setup.row.vertices > 1) {
      for (std::size_t i = 0; i < setup.row.vertices; ++i) {
        in_turn_.push_back(open(fmt::format("{}/v{}", out, i), wait_ns));
      }
    }
    for (receiver_t& receiver : receivers_) {
      tracer_node_t* node = node_;
      if (!subs_.empty()) link(node = others_.emplace_back(open_node()).get(), setup);
      check(tracer_subscribe(node, in.c_str(), nullptr, pulls ? nullptr : on_sample, &receiver,
                             &subs_.emplace_back()));
    }
  }

  std::string address() override { return url_; }

  void wait_ready() override {
    if (out_ != nullptr) check(tracer_wait_subscribers(out_, subscribers_, setup_timeout_ns));
  }

  void send(source_t& source, std::size_t count) override {
    if (in_turn_.empty()) {
      node_t::send(source, count);
      return;
    }
    for (const std::size_t size = source.size(); count != 0; --count) {
      check(tracer_publish(in_turn_[turn_], source.next(), size));
      if (++turn_ == in_turn_.size()) turn_ = 0;
    }
  }

 private:
  static std::string listen(tracer_node_t* node, const std::string& wanted) {
    char url[TRACER_URL_MAX];
    check(tracer_listen(node, "/clients", wanted.c_str()));
    check(tracer_link_url(node, "/clients", url, sizeof url));
    return url;
  }

  /// Returns where `node` finds the listener's /bench.
  std::string link(tracer_node_t* node, const setup_t& setup) {
    if (setup.row.transport == transport_t::domain) {
      join(node, setup.directory);
      return "/bench";
    }
    if (setup.listens) {
      serve(setup);
      return "/bench";
    }
    if (!setup.row.forwarded) {
      dial(node, setup.address);
      return "/server/bench";
    }
    tracer_node_t* relay = others_.emplace_back(open_node()).get();
    dial(relay, setup.address);
    dial(node, listen(relay, "tcp://127.0.0.1:0"));
    return "/server/server/bench";
  }

  void serve(const setup_t& setup) {
    const std::string& scheme = setup.row.scheme;
    const std::string place =
        scheme == "unix" ? setup.directory + "/socket" : setup.url_host() + ":0";
    const std::string wanted = fmt::format("{}://{}?allow=write", scheme, place);
    if (scheme != "tls" && scheme != "wss") {
      url_ = listen(node_, wanted);
      return;
    }
    setup.make_certificate();
    url_ =
        listen(node_, fmt::format("{}&cert={}&key={}", wanted, setup.certificate(), setup.key())) +
        "?ca=" + setup.certificate();
  }

  std::string url_;
  std::size_t subscribers_;
  std::vector<node_ptr_t> others_;  // further subscribers, or a forwarder
  std::vector<tracer_vertex_t*> in_turn_;
  std::size_t turn_ = 0;
};

/// Each value has a node of its own, which reaches the listener or hears it itself, and closes.
class visitor_t : public endpoint_t {
 public:
  explicit visitor_t(setup_t setup) : setup_(std::move(setup)), vertices_(setup_.row.vertices) {
    const bool dials = setup_.row.transport == transport_t::tcp;
    paths_.emplace_back(dials ? "/server/bench/up" : "/bench/up");
    for (std::size_t i = 1; i < vertices_.size(); ++i) {
      paths_.push_back(fmt::format("/other/{}/{}", i / 100, i % 100));
    }
  }

  std::size_t batch() const override { return 1; }

  void send(source_t& source, std::size_t) override {
    node_ptr_t node = open_node();
    tracer_sub_t* sub = nullptr;
    if (setup_.row.transport == transport_t::domain) {
      join(node.get(), setup_.directory);
    } else if (setup_.row.transport == transport_t::tcp) {
      dial(node.get(), setup_.address);
    } else {
      check(tracer_subscribe(node.get(), "/bench", nullptr, on_sample, &setup_.receivers[0], &sub));
    }
    const std::size_t size = source.size();
    const void* value = source.next();
    for (std::size_t i = 0; i < vertices_.size(); ++i) {
      check(tracer_vertex_open(node.get(), paths_[i].c_str(), nullptr, &vertices_[i]));
      check(tracer_publish(vertices_[i], value, size));
    }
    tracer_unsubscribe(sub);
    std::ranges::for_each(vertices_, tracer_vertex_close);
    check(tracer_node_close(node.release()));
  }

 private:
  setup_t setup_;
  std::vector<tracer_vertex_t*> vertices_;
  std::vector<std::string> paths_;
};

std::unique_ptr<endpoint_t> open_lifetime(const setup_t& setup) {
  return setup.listens ? open_as<linked_t, false>(setup) : open_as<visitor_t>(setup);
}

/// Checks a frame that has a CRC-32C.
class crc_t : public endpoint_t {
 public:
  explicit crc_t(const setup_t& setup) : frame_(frame_with_crc(setup.size)) {}

  void send(source_t&, std::size_t count) override {
    for (; count != 0; --count) check(tracer_tlv_check(frame_.data(), frame_.size()));
  }

 private:
  std::vector<std::uint8_t> frame_;
};

template <work_t work>
bool does(const row_t& row) {
  return row.work == work;
}
bool queues(const row_t& row) {
  return row.work == work_t::publish && row.subscribers == 1 && !row.loaned;
}
bool is_linked(const row_t& row) {
  return row.transport != transport_t::inproc && row.work != work_t::lifetime;
}
bool is_link_stream(const row_t& row) {
  return is_linked(row) && row.transport != transport_t::domain && row.work == work_t::stream;
}

[[maybe_unused]] const bool added = add_arms({
    {.name = "tracer", .runs = does<work_t::publish>, .open = open_as<callbacks_t>},
    {.name = "tracer", .runs = does<work_t::targets>, .open = open_as<targets_t>},
    {.name = "tracer", .runs = does<work_t::read>, .open = open_as<reader_t>},
    {.name = "tracer", .runs = does<work_t::lifetime>, .open = open_lifetime},
    {.name = "tracer", .runs = does<work_t::crc>, .open = open_as<crc_t>},
    {.name = "tracer", .runs = is_linked, .open = open_as<linked_t, false>},
    {.name = "tracer-pull", .runs = queues, .open = open_as<queue_t>},
    {.name = "tracer-pull", .runs = is_linked, .open = open_as<linked_t, true>, .pulls = true},
    {.name = "tracer-write",
     .runs = is_link_stream,
     .open = open_as<linked_t, false>,
     .uploads = true},
});

}  // namespace
}  // namespace tr::bench
