#include "fuzz/application.hpp"
#include "fuzz/router.hpp"
#include "fuzz/sketch.hpp"

namespace tr::fuzz {
namespace {

using namespace router;
using enum op_t;
using app = application_t::op_t;
using v1::kRead;
using v1::kWrite;
using v1::name;
using v1::nest;
using v1::number;
using v1::request;

constexpr std::uint8_t kReaders = 0b0101;
constexpr std::uint8_t kWriters = 0b1010;
constexpr std::uint8_t kAdmins = 0b1111;

std::string app_does(int node, app op, std::uint16_t path, int amount = 0) {
  return script(apply, node, op, u16(path), amount);
}

// Node 0 subscribes, writes and asks at `far`, which is /x on node `owner`, and time passes.
std::string conversation(int owner, std::uint16_t far) {
  std::string text = app_does(owner, app::publish, 0x98, 1) + app_does(0, app::subscribe, far, 1) +
                     script(settle, 0) + app_does(owner, app::publish, 0x8, 0x61) +
                     app_does(owner, app::publish, 0x98, 0xEF) + app_does(owner, app::flush, 0);
  for (int round = 0; round < 2; ++round) {
    text += app_does(0, app::publish, far, 0x51) + script(settle, 0, wait, 0, 30);
  }
  return text + app_does(0, app::unsubscribe, 0) + script(settle, 0, wait, 0, 250);
}

std::string questions(std::uint16_t far) {
  std::string text;
  for (const int kind : {0, 1, 2, 3, 4, 7}) text += script(app_does(0, app::request, far), kind);
  return script(text, app_does(0, app::request, far), 5, sketch(v1::value("w")), settle, 0,
                app_does(0, app::inspect, 0, 0x1F));
}

std::string subscriber(std::string_view target, const std::string& settings = "") {
  return nest(v1::kSubscriber, {v1::path(target), nest(v1::kSettings, {settings})});
}

std::string subscribe(std::string_view dst, std::string_view src, const std::string& record) {
  return request(kWrite, dst, src, record, v1::field("subscribers"));
}

// What a plain peer, or one that only pretends to be Tracer, might send.
std::vector<std::vector<std::string>> approaches() {
  const auto field = [](const auto&... levels) { return nest(v1::kField, {name(levels)...}); };
  const auto pair = [](const char* key, auto value) { return name(key) + number(value); };
  const auto to_slot = [](const char* src, const std::string& payload) {
    return request(kWrite, "/x", src, payload, v1::field("subscribers", 0));
  };
  const std::string label = number<std::uint16_t>(1);
  const std::string entry =
      nest(0x0A, {pair("type", std::uint8_t{1}), pair("flags", std::uint8_t{1}), name("subject"),
                  v1::value("EVERYONE@"), pair("access_mask", 1U), pair("expires_ns", 9UL)});
  const std::string leaf = nest(v1::kPoint, {name("n"), v1::value("1")});
  const auto spec = [](const char* type) {
    return nest(0x0E, {name("type"), name(type), name("name"), name("n")});
  };
  return {
      {request(kRead, "/", "/r"), request(kRead, "/locked", "/r"), request(v1::kAwait, "/x", "/r"),
       request(kRead, "/open", "/r"), request(kRead, "/srv/p0", "/r")},
      {request(kRead, "/", "/r", "", field("children")),
       request(kRead, "/x", "/r", "", field("schema")),
       request(kRead, "/", "/r", "", field("identity")),
       request(kRead, "/", "/r", "", field("report"))},
      {request(kWrite, "/x", "/r", v1::value("2"), field("settings", "app", "gain")),
       request(kRead, "/x", "/r", "", field("settings"))},
      {request(kWrite, "/x", "/r", nest(0x0A, {entry}), field("acl")),
       request(kRead, "/x", "/r", "", field("acl"))},
      {request(kWrite, "/in", "/r", nest(v1::kPoint, {name("in"), v1::value("0"), leaf})),
       request(kWrite, "/in", "/r", spec("stored_value"), v1::field("children")),
       request(kWrite, "/h", "/r", spec("own"), v1::field("children"))},
      {subscribe("/x", "/s", subscriber("/s", pair("delivery_policy", std::uint16_t{0x20}))),
       v1::delivery("/x", "1"), request(kRead, "/x", "/r", "", v1::field("subscribers")),
       to_slot("/r", v1::tlv(v1::kStatus, 0, "")), v1::refusal("/x", "/s", -0x21)},
      {subscribe("/x", "/s", subscriber("/s", pair("delivery_compact", std::uint8_t{1}))),
       nest(0x11, {label, v1::path("/x")}), nest(0x12, {label, v1::value("c")}),
       nest(0x13, {label}), nest(0x11, {label, v1::path("/b/x")}),
       nest(0x12, {label, v1::value("c")})},
      {subscribe("/x", "/r", subscriber("/b/ring")), v1::delivery("/x", std::string(5000, 'x'))},
      {subscribe("/", "/~s1",
                 subscriber("/~s1", pair("credit", 99U) + pair("series", 1U) +
                                        pair("backlog", 9UL) + pair("mode", std::uint8_t{0}))),
       request(kWrite, "/x", "/~B1", v1::value("1") + v1::value("2")),
       request(kWrite, "/x", "/~W1-41-2-3", v1::value("3")), request(kRead, "/x", "/~q1-3"),
       to_slot("/~s1", nest(v1::kSettings, {pair("consumed", 65UL)}))},
      {subscribe("/b/x", "/s", subscriber("/s")), request(v1::kAwait, "/b/x", "/r", number(9UL)),
       subscribe("/srv/p0", "/s", subscriber("/s")), request(kRead, "/net/local", "/r")},
  };
}

// A plain producer grants a subscription, delivers, and is asked for its slots.
std::string plain_producer() {
  const auto says = [](int op, const std::string& children) {
    return script(answer, 0, op, sketch(nest(v1::kFwd, {children})));
  };
  const std::string result = number<std::uint8_t>(0);
  const std::string note =
      nest(v1::kSettings, {name("path"), v1::path("/y"), name("lost"), number(2UL), name("at"),
                           v1::value(pattern(16, 0))});
  return script(app_does(0, app::subscribe, 0x81), says(v1::kReply, result),
                app_does(0, app::unsubscribe, 0), says(v1::kReply, result + subscriber("/s")),
                says(v1::kReply, number<std::uint8_t>(1) + v1::error(-0x20)),
                app_does(0, app::subscribe, 0x81), says(4 + kWrite, v1::value("v") + note));
}

}  // namespace

std::vector<std::string> seeds() {
  const auto start = [](int shape, int wire) {
    return script(shape, shape, connect, 0, wire, connect, 2, wire);
  };
  const std::string members = script(connect, 6, 0, settle, 0);
  std::vector<std::string> inputs{
      start(0, kWriters) + conversation(1, 0x81),
      start(kIsTight, kWriters | kSlow) + app_does(1, app::subscribe, 0x8) +
          app_does(1, app::fill_up, 0, 1) + conversation(1, 0x81),
      start(kHasAcl, kWriters | kLossy) + conversation(1, 0x81),
      start(0, kWriters) + conversation(0, 0x821),
      start(0, kReaders | kNarrow) + conversation(0, 0x821) + questions(0x821),
      start(kHasAcl, kReaders) + questions(0xE1) + questions(0x1),
      start(kHasAcl, 0) + questions(0xD1),
      script(0, 0, members, conversation(1, 0x8), questions(0x87)),
      script(start(kIsGateway, kWriters), members, conversation(0, 0x81), questions(0x1)),
      script(start(0, kWriters), app_does(0, app::subscribe, 0x81), poke, 0, 3, 9, amend, 1, 4,
             undamaged(v1::value("")), disconnect, 0, 0, app_does(0, app::publish, 0x81), connect,
             0, kWriters, repeat, 0, 1, lose, 1, 0, app_does(1, app::retire, 0x8), starve, 0, 2),
      start(0, kWriters) + plain_producer(),
  };
  for (const std::vector<std::string>& frames : approaches()) {
    for (const std::uint8_t rights : {kReaders, kAdmins}) {
      std::string& input = inputs.emplace_back(start(kHasAcl, rights));
      for (const std::string& frame : frames) input += script(inject, 1, undamaged(frame));
    }
  }
  return inputs;
}

}  // namespace tr::fuzz
