// iceoryx, with blocking policies and a RouDi that `run` has started. It polls, which takes a whole
// core, except in paced rows, where it waits as the other arms do.
#include <unistd.h>

#include <filesystem>
#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/untyped_publisher.hpp>
#include <iceoryx_posh/popo/untyped_subscriber.hpp>
#include <iceoryx_posh/popo/wait_set.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>
#include <optional>
#include <thread>

#include "arm.hpp"

namespace tr::bench {
namespace {

iox::capro::ServiceDescription topic(const setup_t& setup, bool down) {
  const auto id = [](const std::string& text) {
    return iox::capro::IdString_t(iox::cxx::TruncateToCapacity, text);
  };
  return {id("bench"), id(std::filesystem::path(setup.directory).filename()),
          id(down ? "down" : "up")};
}

class iceoryx_t : public endpoint_t {
 public:
  explicit iceoryx_t(const setup_t& setup)
      : receivers_(setup.receivers), loaned_(setup.row.loaned) {
    iox::log::LogManager::GetLogManager().SetDefaultLogLevel(
        iox::log::LogLevel::kError, iox::log::LogLevelOutput::kHideLogLevel);
    iox::runtime::PoshRuntime::initRuntime(
        {iox::cxx::TruncateToCapacity, "bench-" + std::to_string(getpid())});
    if (setup.sends) {
      iox::popo::PublisherOptions options;
      options.subscriberTooSlowPolicy = iox::popo::ConsumerTooSlowPolicy::WAIT_FOR_CONSUMER;
      out_.emplace(topic(setup, setup.listens), options);
    }
    if (receivers_.empty()) return;
    iox::popo::SubscriberOptions options;
    options.queueFullPolicy = iox::popo::QueueFullPolicy::BLOCK_PRODUCER;
    in_.emplace(topic(setup, !setup.listens), options);
    if (setup.row.paced &&
        waiter_.emplace().attachState(*in_, iox::popo::SubscriberState::HAS_DATA).has_error()) {
      fail("iceoryx: cannot wait for the subscriber");
    }
  }

  void wait_ready() override {
    while (out_ && !out_->hasSubscribers()) std::this_thread::yield();
  }

  void send(source_t& source, std::size_t count) override {
    for (; count != 0; --count) {
      auto loan = out_->loan(static_cast<std::uint32_t>(source.size()));
      if (loan.has_error()) fail("iceoryx: no chunk");
      source.fill(loan.value(), loaned_);
      out_->publish(loan.value());
    }
  }

  void pull() override {
    if (waiter_) waiter_->wait();
    for (;;) {
      auto taken = in_->take();
      if (taken.has_error()) continue;
      const void* payload = taken.value();
      receivers_.front().accept(
          payload, iox::mepoo::ChunkHeader::fromUserPayload(payload)->userPayloadSize());
      in_->release(payload);
      return;
    }
  }

 private:
  std::span<receiver_t> receivers_;
  bool loaned_;
  std::optional<iox::popo::UntypedPublisher> out_;
  std::optional<iox::popo::UntypedSubscriber> in_;
  std::optional<iox::popo::WaitSet<>> waiter_;
};

// RouDi's default pools end at 4 MiB.
bool runs(const row_t& row) { return row.transport == transport_t::domain && row.size <= 4U << 20; }

[[maybe_unused]] const bool added =
    add_arms({{.name = "iceoryx", .runs = runs, .open = open_as<iceoryx_t>, .pulls = true}});

}  // namespace
}  // namespace tr::bench
