// Zenoh: two peers with scouting off, blocking under congestion, receiving in callbacks.
#include <fmt/format.h>
#include <zenoh.h>

#include <chrono>
#include <thread>

#include "arm.hpp"
#include "socket.hpp"

namespace tr::bench {
namespace {

constexpr std::size_t low_latency_limit = 49000;  // that transport cannot fragment

void check(z_result_t result, const char* what) {
  if (result < 0) [[unlikely]] {
    fail(fmt::format("Zenoh: {} failed with {}", what, result));
  }
}

void on_sample(z_loaned_sample_t* sample, void* context) {
  auto* receiver = static_cast<receiver_t*>(context);
  const z_loaned_bytes_t* payload = z_sample_payload(sample);
  z_view_slice_t view;
  if (z_bytes_get_contiguous_view(payload, &view) == Z_OK) [[likely]] {
    receiver->accept(z_slice_data(z_loan(view)), z_slice_len(z_loan(view)));
    return;
  }
  z_owned_slice_t joined;
  check(z_bytes_to_slice(payload, &joined), "joining fragments");
  receiver->accept(z_slice_data(z_loan(joined)), z_slice_len(z_loan(joined)));
  z_drop(z_move(joined));
}

class zenoh_t : public endpoint_t {
 public:
  explicit zenoh_t(const setup_t& setup)
      : sends_(setup.sends),
        shares_(setup.row.loaned && setup.row.transport == transport_t::domain),
        // A put to a link has serialised its payload on return, so it needs no copy of its own.
        copies_(!setup.row.loaned && setup.row.transport == transport_t::inproc) {
    z_owned_config_t config = configure(setup);
    check(z_open(&session_, z_move(config), nullptr), "opening a session");
    // Zenoh locks its shared memory, and `ulimit -l` is commonly 8 MiB.
    if (shares_) {
      check(z_shm_provider_default_new(&pool_, 2 * setup.size + 65536),
            "locking shared memory (see ulimit -l)");
    }

    const bool hears_itself = setup.row.transport == transport_t::inproc;
    z_view_keyexpr_t key;
    z_view_keyexpr_from_str(&key, setup.listens || hears_itself ? "bench/up" : "bench/down");
    for (receiver_t& receiver : setup.receivers) {
      z_owned_closure_sample_t callback;
      z_closure_sample(&callback, on_sample, nullptr, &receiver);
      check(
          z_declare_background_subscriber(z_loan(session_), z_loan(key), z_move(callback), nullptr),
          "subscribing");
    }
    z_publisher_options_t options;
    z_publisher_options_default(&options);
    options.congestion_control = Z_CONGESTION_CONTROL_BLOCK;
    options.is_express = setup.row.work == work_t::round_trip;
    z_view_keyexpr_from_str(&key, setup.listens ? "bench/down" : "bench/up");
    check(z_declare_publisher(z_loan(session_), &publisher_, z_loan(key), &options), "declaring");
  }

  ~zenoh_t() override {
    z_drop(z_move(publisher_));
    z_drop(z_move(session_));
    if (shares_) z_drop(z_move(pool_));
  }

  std::string address() override { return address_; }

  void wait_ready() override {
    for (z_matching_status_t status{}; sends_ && !status.matching;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      check(z_publisher_get_matching_status(z_loan(publisher_), &status), "matching");
    }
  }

  void send(source_t& source, std::size_t count) override {
    const z_loaned_publisher_t* publisher = z_loan(publisher_);
    const std::size_t size = source.size();
    for (; count != 0; --count) {
      z_owned_bytes_t payload;
      if (shares_) {
        loan(source, payload);
      } else if (copies_) {
        z_bytes_copy_from_buf(&payload, source.next(), size);
      } else {
        z_bytes_from_static_buf(&payload, source.next(), size);
      }
      check(z_publisher_put(publisher, z_move(payload), nullptr), "put");
    }
  }

 private:
  z_owned_config_t configure(const setup_t& setup) {
    z_owned_config_t config;
    z_config_default(&config);
    const auto set = [&](const char* key, const std::string& value) {
      check(zc_config_insert_json5(z_loan_mut(config), key, value.c_str()), key);
    };
    set("scouting/multicast/enabled", "false");
    set("scouting/gossip/enabled", "false");
    set("scouting/delay", "0");
    set("listen/endpoints", "[]");
    // Left on, it would carry a TCP row's large values past the socket.
    const bool domain = setup.row.transport == transport_t::domain;
    set("transport/shared_memory/enabled", domain ? "true" : "false");
    if (setup.row.transport == transport_t::inproc) return config;

    set("transport/shared_memory/transport_optimization/pool_size", "4194304");
    if (shares_) {
      set("transport/shared_memory/mode", "'init'");
      set("transport/shared_memory/transport_optimization/enabled", "false");
    }
    // Loans never arrive over the low-latency transport.
    if (setup.row.work == work_t::round_trip && !shares_ && setup.size < low_latency_limit) {
      set("transport/unicast/lowlatency", "true");
      set("transport/unicast/qos/enabled", "false");
    } else if (setup.size >= 1024) {
      set("transport/link/tx/queue/size/data", "16");
    }
    if (setup.row.scheme == "tls") {
      if (setup.listens) setup.make_certificate();
      set("transport/link/tls/root_ca_certificate", fmt::format("'{}'", setup.certificate()));
      set("transport/link/tls/listen_certificate", fmt::format("'{}'", setup.certificate()));
      set("transport/link/tls/listen_private_key", fmt::format("'{}'", setup.key()));
    }
    if (!setup.listens) {
      set("connect/endpoints", fmt::format("['{}']", setup.address));
      return config;
    }
    address_ = domain ? fmt::format("unixsock-stream/{}/zenoh", setup.directory)
                      : fmt::format("{}/{}:{}", setup.row.scheme, setup.url_host(),
                                    socket_t::listen_tcp(setup.host, "0").local_address().second);
    set("listen/endpoints", fmt::format("['{}']", address_));
    return config;
  }

  void loan(source_t& source, z_owned_bytes_t& payload) {
    z_buf_layout_alloc_result_t loaned;
    z_shm_provider_alloc_gc_defrag_blocking(&loaned, z_loan(pool_), source.size());
    if (loaned.status != ZC_BUF_LAYOUT_ALLOC_STATUS_OK) fail("Zenoh: no shared memory to loan");
    source.next_into(z_shm_mut_data_mut(z_loan_mut(loaned.buf)));
    check(z_bytes_from_shm_mut(&payload, z_move(loaned.buf)), "wrapping a loan");
  }

  bool sends_;
  bool shares_;
  bool copies_;
  z_owned_session_t session_{};
  z_owned_publisher_t publisher_{};
  z_owned_shm_provider_t pool_{};
  std::string address_;
};

// Zenoh locks its shared memory, and a larger pool is past the usual limit.
bool runs(const row_t& row) {
  return zenoh_has(row) && row.size <= 1U << 20 && row.work != work_t::targets &&
         row.work != work_t::read;
}

[[maybe_unused]] const bool added =
    add_arms({{.name = "zenoh", .runs = runs, .open = open_as<zenoh_t>}});

}  // namespace
}  // namespace tr::bench
