// The floor: values of a known size on a bare socket or in shared memory, with no framing, routing
// or threads.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "arm.hpp"
#include "socket.hpp"

namespace tr::bench {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{256} << 10;

enum class style_t { batched, direct, spinning };

class floor_t : public endpoint_t {
 public:
  floor_t(const setup_t& setup, style_t style)
      : receivers_(setup.receivers),
        size_(setup.size),
        style_(style),
        in_(buffer_bytes + size_),
        out_(std::max(buffer_bytes, size_)) {
    const bool tcp = setup.row.transport == transport_t::tcp;
    const std::string path = setup.directory + "/socket";
    if (setup.listens) {
      listener_ = tcp ? socket_t::listen_tcp(setup.host, "0") : socket_t::listen_unix(path);
      if (tcp) address_ = setup.host + " " + listener_.local_address().second;
    } else if (tcp) {
      const std::size_t gap = setup.address.find(' ');
      socket_ = socket_t::dial_tcp(setup.address.substr(0, gap), setup.address.substr(gap + 1));
    } else {
      socket_ = socket_t::dial_unix(path);
    }
  }

  std::string address() override { return address_; }

  void wait_ready() override {
    if (listener_.fd() >= 0) socket_ = listener_.accept();
  }

  void send(source_t& source, std::size_t count) override {
    if (count == 1 || style_ == style_t::direct) {
      for (; count != 0; --count) socket_.write(source.next(), size_);
      return;
    }
    std::size_t used = 0;
    for (; count != 0; --count) {
      std::memcpy(&out_[used], source.next(), size_);
      used += size_;
      if (count == 1 || used + size_ > out_.size()) {
        socket_.write(out_.data(), std::exchange(used, 0));
      }
    }
  }

  void pull() override {
    const auto got = recv(socket_.fd(), &in_[filled_], in_.size() - filled_,
                          style_ == style_t::spinning ? MSG_DONTWAIT : 0);
    if (got < 0 && errno == EAGAIN) return;
    if (check_errno(got, "recv") == 0) fail("the other side closed the socket");
    filled_ += static_cast<std::size_t>(got);
    std::size_t at = 0;
    for (; at + size_ <= filled_; at += size_) receivers_.front().accept(&in_[at], size_);
    filled_ -= at;
    if (at != 0) std::memmove(in_.data(), in_.data() + at, filled_);
  }

 private:
  std::span<receiver_t> receivers_;
  std::size_t size_;
  style_t style_;
  std::vector<std::uint8_t> in_;
  std::vector<std::uint8_t> out_;
  std::size_t filled_ = 0;
  socket_t listener_;
  socket_t socket_;
  std::string address_;
};

/// Each end watches a word, and the value lies right behind it.
class memory_floor_t : public endpoint_t {
 public:
  explicit memory_floor_t(const setup_t& setup) : receivers_(setup.receivers), size_(setup.size) {
    const std::size_t half = (size_ / 128 * 128) + 256;
    const int file =
        open((setup.directory + "/memory").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    check_errno(ftruncate(file, static_cast<off_t>(2 * half)), "ftruncate");
    void* memory = mmap(nullptr, 2 * half, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    check_errno(memory == MAP_FAILED ? -1 : close(file), "mmap");
    in_ = static_cast<std::uint64_t*>(memory);
    out_ = in_ + (half / sizeof *in_);
    if (setup.listens) std::swap(in_, out_);
  }

  void send(source_t& source, std::size_t) override {
    std::memcpy(out_ + 1, source.next(), size_);
    std::atomic_ref(*out_).store(++sent_, std::memory_order_release);
  }

  void pull() override {
    while (std::atomic_ref(*in_).load(std::memory_order_acquire) == received_) {
      __builtin_prefetch(in_ + 8);
    }
    ++received_;
    receivers_.front().accept(in_ + 1, size_);
  }

 private:
  std::span<receiver_t> receivers_;
  std::size_t size_;
  std::uint64_t* in_;
  std::uint64_t* out_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
};

#ifdef __x86_64__
/// CRC-32C as it is usually written, with each SSE4.2 instruction waiting for the one before.
class one_stream_t : public endpoint_t {
 public:
  explicit one_stream_t(const setup_t& setup) : frame_(frame_with_crc(setup.size)) {}

  [[gnu::target("sse4.2")]] void send(source_t&, std::size_t count) override {
    constexpr std::uint64_t residue = 0xB798B438;  // of any body followed by its CRC
    for (; count != 0; --count) {
      std::uint64_t crc = UINT32_MAX;
      std::size_t at = crc_header_bytes;
      for (std::uint64_t word; at + sizeof word <= frame_.size(); at += sizeof word) {
        std::memcpy(&word, &frame_[at], sizeof word);
        crc = __builtin_ia32_crc32di(crc, word);
      }
      for (; at < frame_.size(); ++at)
        crc = __builtin_ia32_crc32qi(static_cast<unsigned>(crc), frame_[at]);
      if (crc != residue) fail("the CRC is wrong");
      asm volatile("" ::: "memory");  // or one pass could stand for all
    }
  }

 private:
  std::vector<std::uint8_t> frame_;
};

[[maybe_unused]] const bool added_crc =
    add_arms({{.name = "one-stream",
               .runs = [](const row_t& row) { return row.work == work_t::crc; },
               .open = open_as<one_stream_t>,
               .is_floor = true}});
#endif

bool is_copied_round_trip_in_domain(const row_t& row) {
  return row.transport == transport_t::domain && row.work == work_t::round_trip && !row.paced &&
         !row.loaned;
}
bool is_linked(const row_t& row) {
  return (row.transport == transport_t::domain || row.transport == transport_t::tcp) && !row.loaned;
}
bool is_large_stream(const row_t& row) {
  return is_linked(row) && row.work == work_t::stream && row.size > 4096;
}
bool gains_from_spinning(const row_t& row) {
  return is_large_stream(row) || (is_linked(row) && row.work == work_t::round_trip && !row.paced);
}

arm_t floor_arm(const char* name, decltype(arm_t::runs) runs, decltype(arm_t::open) open) {
  return {.name = name, .runs = runs, .open = open, .pulls = true, .is_floor = true};
}

[[maybe_unused]] const bool added = add_arms({
    floor_arm("memory-spin", is_copied_round_trip_in_domain, open_as<memory_floor_t>),
    floor_arm("socket", is_linked, open_as<floor_t, style_t::batched>),
    floor_arm("socket-spin", gains_from_spinning, open_as<floor_t, style_t::spinning>),
    floor_arm("socket-direct", is_large_stream, open_as<floor_t, style_t::direct>),
});

}  // namespace
}  // namespace tr::bench
