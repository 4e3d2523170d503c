// A mock member that breaks the rules of shared memory, beside two that keep them.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <tracer.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <filesystem>
#include <functional>
#include <random>
#include <span>

#include "links/shm/layout.hpp"
#include "support/test.hpp"
#include "support/v1.hpp"

namespace tr::test {
namespace {

using namespace links::shm;

constexpr int kPatienceMs = 20000;
constexpr std::int64_t kPatience = std::int64_t{kPatienceMs} * 1000000;
constexpr int kSealed = F_SEAL_SHRINK | F_SEAL_GROW;

struct domain_t {
  domain_t() {
    assert_non_null(mkdtemp(directory.data()));
    setenv("TRACER_RUNTIME_DIR", directory.c_str(), 1);
    tracer_node_options_t options = TRACER_NODE_OPTIONS_INIT;
    options.name = "victim";
    assert_int_equal(tracer_node_open(&options, &victim), TRACER_OK);
    assert_int_equal(tracer_join(victim, "d"), TRACER_OK);
    address = std::filesystem::directory_iterator(directory + "/d")->path();
    assert_int_equal(tracer_node_open(nullptr, &witness), TRACER_OK);
    assert_int_equal(tracer_join(witness, "d"), TRACER_OK);
    assert_int_equal(tracer_vertex_open(victim, "/news", nullptr, &news), TRACER_OK);
    assert_int_equal(tracer_subscribe(witness, "/news", nullptr, nullptr, nullptr, &sub),
                     TRACER_OK);
  }
  ~domain_t() {
    tracer_unsubscribe(sub);
    tracer_vertex_close(news);
    tracer_node_close(witness);
    tracer_node_close(victim);
    std::filesystem::remove_all(directory);
  }

  void assert_unharmed() const {
    const std::string value(10000, 'v');
    assert_int_equal(tracer_wait_subscribers(news, 1, kPatience), TRACER_OK);
    assert_int_equal(tracer_publish(news, value.data(), value.size()), TRACER_OK);
    tracer_sample_t sample;
    std::size_t taken = 0;
    assert_int_equal(tracer_take(sub, &sample, 1, &taken, kPatience), TRACER_OK);
    const bool is_whole =
        value == std::string_view(static_cast<const char*>(sample.data), sample.len);
    tracer_samples_release(&sample, 1);
    assert_true(is_whole);
  }

  std::string directory = "/tmp/tracer-test-XXXXXX";
  std::string address;
  tracer_node_t* victim = nullptr;
  tracer_node_t* witness = nullptr;
  tracer_vertex_t* news = nullptr;
  tracer_sub_t* sub = nullptr;
};

int make_file(std::size_t size, int seals) {
  const int file = memfd_create("mock", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  assert_int_equal(ftruncate(file, static_cast<off_t>(size)), 0);
  assert_int_equal(fcntl(file, F_ADD_SEALS, seals), 0);
  return file;
}

class mock_t {
 public:
  explicit mock_t(const domain_t& domain, std::size_t size = sizeof(region_t), int seals = kSealed)
      : file(make_file(size, seals)),
        region(static_cast<region_t*>(
            mmap(nullptr, sizeof(region_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0))) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    domain.address.copy(address.sun_path, sizeof address.sun_path - 1);
    assert_int_equal(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    static int count = 0;
    const std::string name = "mock" + std::to_string(++count) + ".0123456789ab";
    send(v1::record(v1::name(name) + v1::number(kVersion)), file);
    std::uint32_t length = 0;
    assert_int_equal(recv(socket_, &length, sizeof length, MSG_WAITALL), sizeof length);
    std::string greeting(length, 0);
    assert_int_equal(recv(socket_, greeting.data(), length, MSG_WAITALL), length);
    was_accepted = v1::split(greeting).size() == 2;
  }
  ~mock_t() {
    munmap(region, sizeof(region_t));
    close(file);
    close(socket_);
  }

  void send(std::string bytes, int with) const {
    iovec part{bytes.data(), bytes.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof with)> control{};
    msghdr message{nullptr, 0, &part, 1, control.data(), with < 0 ? 0 : control.size(), 0};
    *reinterpret_cast<cmsghdr*>(control.data()) = {CMSG_LEN(sizeof with), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(control.data() + CMSG_LEN(0), &with, sizeof with);
    sendmsg(socket_, &message, MSG_NOSIGNAL);
  }
  void send_chunk(std::size_t size, int seals) const {
    const int chunk = make_file(size, seals);
    send("c", chunk);
    close(chunk);
  }

  void put(record_t record, std::string_view bytes = "") {
    std::uint64_t* word = &region->lanes[0].ring[written_ / sizeof *word];
    bytes.copy(reinterpret_cast<char*>(word + 1), bytes.size());
    std::atomic_ref(*word).store(std::bit_cast<std::uint64_t>(record));
    written_ += record_t::stride(bytes.size());
    send("!", -1);
  }
  void put(kind_t kind, std::string_view bytes, std::size_t split = 0) {
    put({static_cast<std::uint32_t>(bytes.size()), static_cast<std::uint16_t>(split), kind, 0},
        bytes);
  }
  void put(loan_t loan) { put(kind_t::loan, {reinterpret_cast<char*>(&loan), sizeof loan}); }

  [[nodiscard]] bool is_disconnected(int timeout_ms = kPatienceMs) const {
    pollfd ended{socket_, POLLRDHUP, 0};
    return poll(&ended, 1, timeout_ms) == 1;
  }
  /// False if it is disconnected first.
  [[nodiscard]] bool has_been_read() const {
    while (region->signals[0].read.load() != written_ && !is_disconnected(1)) {
    }
    return !is_disconnected(0);
  }

  int file;
  region_t* region;
  bool was_accepted = false;

 private:
  int socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::size_t written_ = 0;
};

TEST(a_mock_that_keeps_the_rules_stays_connected) {
  auto& mock = own<mock_t>(own<domain_t>());
  assert_true(mock.was_accepted);
  mock.send_chunk(8192, kSealed);
  mock.put(loan_t{.offset = 4096, .size = 4096, .held = 4096, .chunk = 0, .ticket = {9, 1, 0}});
  assert_true(mock.has_been_read());
  while (mock.region->lanes[0].returned[9].load() != 1) assert_false(mock.is_disconnected(1));
}

TEST(each_broken_record_disconnects_its_writer_alone) {
  const auto& domain = own<domain_t>();
  const auto with_chunk = [](loan_t loan) {
    return [=](mock_t& mock) {
      mock.send_chunk(8192, kSealed);
      mock.put(loan);
    };
  };
  const std::function<void(mock_t&)> faults[] = {
      [](mock_t& mock) { mock.put(static_cast<kind_t>(99), "x"); },
      [](mock_t& mock) { mock.put(kind_t::none, "x"); },
      [](mock_t& mock) { mock.put({UINT32_MAX, 0, kind_t::frame, 0}); },
      [](mock_t& mock) { mock.put({kMaxRecordBytes + 1, 0, kind_t::value, 0}); },
      [](mock_t& mock) { mock.put(kind_t::value, "x", 2); },
      [](mock_t& mock) { mock.put(kind_t::loan, "short"); },
      [](mock_t& mock) { mock.put(kind_t::value_on_loan, "short"); },
      [](mock_t& mock) { mock.put(kind_t::forget, "x"); },
      [](mock_t& mock) { mock.put(kind_t::stream, "\xFF\xFF\xFF\xFF"); },
      [](mock_t& mock) { mock.put(loan_t{0, 16, 16, 0, {}}); },
      [](mock_t& mock) { mock.send_chunk(8192, 0); },
      with_chunk({.offset = 0, .size = 16, .held = 16, .chunk = 1, .ticket = {}}),
      with_chunk({.offset = 8, .size = 16, .held = 16, .chunk = 0, .ticket = {}}),
      with_chunk({.offset = 4096, .size = 4097, .held = 4097, .chunk = 0, .ticket = {}}),
      with_chunk({.offset = 4096, .size = 4097, .held = 4096, .chunk = 0, .ticket = {}}),
      with_chunk({.offset = UINT64_MAX - 15, .size = 32, .held = 32, .chunk = 0, .ticket = {}}),
  };
  for (const auto& fault : faults) {
    auto& mock = own<mock_t>(domain);
    fault(mock);
    assert_true(mock.is_disconnected());
    domain.assert_unharmed();
  }
}

TEST(a_reader_that_claims_to_be_ahead_of_the_writer_is_disconnected) {
  const auto& domain = own<domain_t>();
  auto& mock = own<mock_t>(domain);
  mock.region->signals[1].read.store(UINT64_MAX / 2);
  const std::string value(100000, 'v');
  tracer_vertex_t* vertex = nullptr;
  assert_int_equal(tracer_vertex_open(domain.victim, "/large", nullptr, &vertex), TRACER_OK);
  tracer_publish_borrowed(vertex, value.data(), value.size(), nullptr, nullptr);
  mock.put(kind_t::frame, v1::request(v1::kRead, "/large", "/mock"));
  const bool is_disconnected = mock.is_disconnected();
  tracer_publish(vertex, "", 0);
  tracer_vertex_close(vertex);
  assert_true(is_disconnected);
  domain.assert_unharmed();
}

TEST(noise_over_the_whole_region_disconnects_its_writer_alone) {
  const auto& domain = own<domain_t>();
  for (unsigned seed = 0; seed < 10; ++seed) {
    auto& mock = own<mock_t>(domain);
    std::mt19937_64 random(seed);
    for (auto& word :
         std::span(reinterpret_cast<std::uint64_t*>(mock.region), sizeof(region_t) / 8)) {
      word = random();
    }
    mock.send("!", -1);
    assert_true(mock.is_disconnected());
    domain.assert_unharmed();
  }
}

TEST(well_formed_records_of_noise_harm_nobody) {
  const auto& domain = own<domain_t>();
  auto& mock = own<mock_t>(domain);
  mock.send_chunk(8192, kSealed);
  std::mt19937 random(1);
  const std::string frame = v1::request(v1::kWrite, "/nowhere", "/mock", v1::value("12345678"));
  for (int round = 0; round < 600; ++round) {
    std::string bytes = frame;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::size_t split = random() % (bytes.size() + 1);
    loan_t loan{0, static_cast<std::uint32_t>(random() % 16), 16, 0, {0, 1, 0}};
    if (round % 3 == 0) bytes.append(reinterpret_cast<char*>(&loan), sizeof loan);
    mock.put(std::array{kind_t::loan, kind_t::frame, kind_t::value}[round % 3], bytes, split);
  }
  assert_true(mock.has_been_read());
  domain.assert_unharmed();
}

TEST(memory_that_could_shrink_is_never_mapped) {
  const auto& domain = own<domain_t>();
  auto& unsealed = own<mock_t>(domain, sizeof(region_t), 0);
  assert_false(unsealed.was_accepted);
  assert_int_equal(ftruncate(unsealed.file, 0), 0);
  assert_false(own<mock_t>(domain, sizeof(region_t) / 2).was_accepted);
  assert_int_equal(ftruncate(own<mock_t>(domain).file, 0), -1);
  domain.assert_unharmed();
}

}  // namespace
}  // namespace tr::test
