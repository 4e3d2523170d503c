// iceoryx2, polling, through the crate in iceoryx2/.
#include "arm.hpp"

extern "C" {
struct iox2_end;
using iox2_bytes_fn = void (*)(void* ctx, void* data, std::size_t len);
iox2_end* iox2_open(const char* directory, bool listens, bool sends, bool receives,
                    std::size_t size);
void iox2_close(iox2_end* end);
void iox2_connect(iox2_end* end);
void iox2_send(iox2_end* end, std::size_t count, iox2_bytes_fn fill, void* ctx);
void iox2_receive(iox2_end* end, iox2_bytes_fn accept, void* ctx);
}

namespace tr::bench {
namespace {

class iceoryx2_t : public endpoint_t {
 public:
  explicit iceoryx2_t(const setup_t& setup)
      : receivers_(setup.receivers),
        loaned_(setup.row.loaned),
        end_(iox2_open(setup.directory.c_str(), setup.listens, setup.sends, !receivers_.empty(),
                       setup.size),
             iox2_close) {}

  void wait_ready() override { iox2_connect(end_.get()); }

  void send(source_t& source, std::size_t count) override {
    iox2_send(end_.get(), count, loaned_ ? fill<true> : fill<false>, &source);
  }

  void pull() override { iox2_receive(end_.get(), accept, &receivers_.front()); }

 private:
  template <bool loaned>
  static void fill(void* source, void* data, std::size_t) {
    static_cast<source_t*>(source)->fill(data, loaned);
  }
  static void accept(void* receiver, void* data, std::size_t len) {
    static_cast<receiver_t*>(receiver)->accept(data, len);
  }

  std::span<receiver_t> receivers_;
  bool loaned_;
  std::unique_ptr<iox2_end, decltype(&iox2_close)> end_;
};

bool runs(const row_t& row) { return row.transport == transport_t::domain && !row.paced; }

[[maybe_unused]] const bool added =
    add_arms({{.name = "iceoryx2", .runs = runs, .open = open_as<iceoryx2_t>, .pulls = true}});

}  // namespace
}  // namespace tr::bench
