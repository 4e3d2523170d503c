#include "fuzz/application.hpp"

#include <tracer/graph/acl.hpp>
#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/latch.hpp>
#include <tracer/net/flush.hpp>
#include <tracer/net/inspection.hpp>

#include "fuzz/sketch.hpp"

namespace tr::fuzz {
namespace {

using net::peer_t;

// Whatever reaches the application is whole, and its children are well formed.
void check_value(const graph::value_t& value) {
  std::string tlv(value.header().size(), 0);
  value.header().write(reinterpret_cast<std::byte*>(tlv.data()));
  tlv += as_text(value.payload());
  bounded_source_t scratch;
  CHECK(wire::check_tree(as_bytes(tlv), scratch) == status_t::ok);
}

std::string key_of(input_t& input) {
  std::string path;
  for (unsigned steps = input.number<std::uint16_t>(); steps != 0; steps >>= 4) {
    path += application_t::kSteps[steps % 16];
  }
  return v1::key(path);
}

}  // namespace

class application_t::subscription_t final : public net::subscription_t {
 public:
  subscription_t(application_t& owner, bytes_t key)
      : net::subscription_t(on_sample, this), owner_(owner), key_(as_text(key)) {}
  virtual ~subscription_t() = default;

  [[nodiscard]] bool has_room(std::size_t /*bytes*/) noexcept override { return !owner_.is_full_; }

 private:
  static void on_sample(void* ctx, const graph::sample_t* sample) {
    const auto& self = *static_cast<subscription_t*>(ctx);
    CHECK(!self.is(kClosed) && sample->size == sample->value->header().length);
    check_value(*sample->value);
    const graph::origin_t* path = sample->path();
    if (!path) return;
    CHECK(starts_with(path->key(), as_bytes(self.key_)));
    CHECK(wire::check_key(path->key().subspan(self.key_.size())) == wire::path_fault_t::none);
  }
  void on_state(status_t state) noexcept override { CHECK(status_name(state) != nullptr); }
  void destroy() noexcept override { delete this; }

  application_t& owner_;
  std::string key_;
};

application_t::application_t(mem::block_source_t& source, const net::limits_t& limits,
                             std::string_view open_secret, std::string_view locked_secret)
    : node_t(source, limits) {
  buses_ = {*router().mount(as_bytes("\3srv"), peer_t::kind_t::bus, net::rights_t::none),
            *router().mount(as_bytes(net::kDomainKey), peer_t::kind_t::bus, net::rights_t::none)};
  graph::vertex_t& x = open("/x");
  CHECK(!failed(graph().declare_field(x, "gain", graph::access_t::read_write, {})));
  open("/x/y");
  open("/in", {.open_for_creation = true});
  open("/ring", {.retention = graph::retention_t::n, .depth = 3, .ring_bytes = 600});
  const graph::handlers_t::handler_t look{[](void*, graph::operation_t& operation) {
    check_value(*operation.value);
    if (operation.value->header().length % 2 != 0) operation.status = status_t::denied;
  }};
  CHECK(!failed(graph().set_handlers(open("/h"), {.on_write = look, .on_create = look})));
  open("/open");
  publish(as_bytes("\4open"), open_secret, false);
  if (locked_secret.empty()) return;

  wire::writer_t acl(source);
  acl.nest(wire::type_t::acl, [&] {
    graph::acl_entry_t{.subject = as_bytes("owner"), .rights = 0xFF, .inherited = true}.write(acl);
  });
  CHECK(!failed(graph().set_acl(open("/locked"), wire::reader_t(acl.bytes()).next())));
  publish(as_bytes("\6locked"), locked_secret, false);
}

application_t::~application_t() {
  for (const auto& subscription : subscriptions_) router().unsubscribe(*subscription);
  for (const net::peer_ref_t& bus : buses_) router().unmount(*bus);
  for (const question_t& question : questions_) CHECK(question.answers == 1);
}

void application_t::step(input_t& input, net::instant_t now) {
  const auto op = input.choice<op_t>();
  const std::string text = key_of(input);
  const bytes_t key = as_bytes(text);
  const std::uint8_t amount = input.byte();
  switch (op) {
    case op_t::publish:
      for (int left = 1 + (amount >> 5); left != 0; --left) {
        publish(key, std::string((amount % 16) * (amount % 16) * 21, 'v'), (amount & 16) != 0);
      }
      return;
    case op_t::subscribe:
      return subscribe(key, amount);
    case op_t::unsubscribe:
      if (subscriptions_.empty()) return;
      router().unsubscribe(*subscriptions_.front());
      return subscriptions_.pop_front();
    case op_t::fill_up:
      is_full_ = amount != 0;
      return router().announce();
    case op_t::request:
      return request(key, input, now);
    case op_t::retire:
      CHECK(!key.empty() || graph().retire(key) == status_t::invalid_path);
      if (!key.empty() && !router().find_mount(key)) (void)graph().retire(key);
      return;
    case op_t::flush:
      (void)net::flush_t(router()).poll();
      return;
    case op_t::inspect:
      return inspect(key, amount);
    default:
      if (amount == 0xFF) router().stop();
  }
}

std::uint32_t application_t::writes_to(std::string_view key) {
  const graph::section_t section;
  const graph::vertex_t* vertex = graph().find(as_bytes(key)).vertex;
  return vertex ? vertex->published() : 0;
}

graph::vertex_t& application_t::open(std::string_view path, const graph::vertex_policy_t& policy) {
  graph::vertex_t* vertex = graph().open_held(as_bytes(v1::key(path)), &policy);
  CHECK(vertex != nullptr);
  graph().let_go(*vertex);
  return *vertex;
}

graph::value_ref_t application_t::value_of(std::string_view bytes) {
  const auto header = wire::header_t::of(wire::type_t::value, bytes.size());
  return graph::value_ref_t::adopt(graph::value_t::copy(source(), header, as_bytes(bytes)));
}

void application_t::publish(bytes_t key, std::string_view bytes, bool waits) {
  const graph::section_t section;
  graph::value_ref_t value = value_of(bytes);
  if (!value || key.empty()) return;
  const std::uint8_t traits = waits ? graph::delivery_t::kMustQueue : 0;
  if (const net::peer_ref_t peer = router().find_mount(key)) {
    const graph::origin_ref_t path = graph::origin_t::make(source(), key);
    if (!path || peer->kind == peer_t::kind_t::bus) return;
    if (waits && !peer->outbox->has_room(value->footprint(), path.get())) return;
    graph::delivery_t delivery(*value, *path, traits);
    (void)peer->outbox->write(delivery);
  } else if (graph::vertex_t* vertex = graph().open(key)) {
    if (waits && graph::find_full_edge(*vertex, value->footprint())) return;
    graph::delivery_t delivery(*value.leak(), *vertex, traits);
    (void)graph::publish(*vertex, delivery);
  }
}

void application_t::subscribe(bytes_t key, std::uint8_t flags) {
  auto subscription = mem::ref_t<subscription_t>::adopt(new subscription_t(*this, key));
  subscription->wants_current = (flags & 1) != 0;
  subscription->wants_latest = (flags & 2) != 0;
  if (failed(router().subscribe(*subscription, key))) return;
  if (subscription->latch) subscription->latch->run();
  subscriptions_.push_back(std::move(subscription));
}

void application_t::request(bytes_t key, input_t& input, net::instant_t now) {
  using kind_t = net::request_t::kind_t;
  const auto kind = static_cast<kind_t>(input.byte() % (static_cast<int>(kind_t::report) + 1));
  const net::peer_ref_t peer = router().find_mount(key);
  if (!peer || peer->kind == peer_t::kind_t::bus) return;
  graph::value_ref_t payload;
  if (kind == kind_t::write || kind == kind_t::wire) {
    const std::string bytes = draw(input);
    const wire::tlv_t tlv = wire::reader_t(as_bytes(bytes)).next();
    if (failed(wire::check_tree(as_bytes(bytes), source()))) return;
    payload = graph::value_ref_t::adopt(
        graph::value_t::copy(source(), tlv.header.stripped(), tlv.body()));
  }
  question_t& question = questions_.emplace_back();
  question.key = as_text(key.subspan(peer->mount->key().size()));
  const hook_t<> done{[](void* ctx) {
                        auto& asked = *static_cast<question_t*>(ctx);
                        ++asked.answers;
                        const net::outcome_t* outcome = asked.request.outcome();
                        CHECK(outcome && status_name(outcome->status));
                        if (outcome->result) check_value(*outcome->result);
                        (void)asked.request.count();
                      },
                      &question};
  const status_t status = question.request.start(
      *peer, {kind, as_bytes(question.key), payload, 900 * net::kMillisecond, false, 0x1F},
      now + (5000 * net::kMillisecond), done);
  if (failed(status)) questions_.pop_back();
}

void application_t::inspect(bytes_t key, std::uint8_t kinds) {
  wire::writer_t report(source());
  net::inspection_t inspection({router(), nullptr, key, static_cast<std::uint8_t>(kinds & 0x3F)});
  if (inspection.ask_members()) inspection.write(report);
  if (!report.ok()) return;
  wire::reader_t records(wire::reader_t(report.bytes()).next());
  while (const wire::tlv_t record = records.next()) CHECK(net::record_t::read(record).has_value());
  CHECK(records.status() == status_t::ok);
}

}  // namespace tr::fuzz
