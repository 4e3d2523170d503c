#include "conformance/plain_server.hpp"

#include <tracer.h>

#include <algorithm>
#include <array>

namespace tr::test {
namespace {

using namespace v1;

bool is_clear(const std::optional<parts_t>& argument) {
  return argument && argument->whole == tlv(kStatus, 0, "");
}

// Checks that a SUBSCRIBER is a PATH, SETTINGS of pairs and a NAME, each optional, in that order.
bool asks_for_latch(const parts_t& subscriber) {
  assert_int_equal(subscriber.type, kSubscriber);
  const std::array allowed{kPath, kSettings, kName};
  const int* next = allowed.begin();
  bool latch = false;
  for (const parts_t& child : split(subscriber.body)) {
    next = std::find(next, allowed.end(), child.type);
    assert_true(next++ != allowed.end());
    if (child.type != kSettings) continue;
    const std::vector<parts_t> pairs = split(child.body);
    assert_int_equal(pairs.size() % 2, 0);
    for (std::size_t at = 0; at < pairs.size(); at += 2) {
      assert_int_equal(pairs[at].type, kName);
      const std::string& setting = pairs[at + 1].body;
      if (pairs[at].body == "delivery_policy")
        latch = setting.size() == 2 && (setting[0] & 0x20) != 0;
    }
  }
  return latch;
}

}  // namespace

void plain_server_t::accept() {
  listener.accept(peer);
  for (auto& [path, vertex] : vertices) vertex.slots.clear();
}

void plain_server_t::write(const std::string& path, const std::string& tlv) {
  vertex_t& written = vertices[path];
  written.value = written.written.emplace_back(tlv);
  for (const std::string& route : std::exchange(written.awaiting, {}))
    peer.send(result(route, path, tlv));
  for (const auto& [producer, vertex] : vertices) {
    if (!key(path).starts_with(key(producer))) continue;
    for (const auto& slot : vertex.slots) {
      if (slot && !slot->route.empty()) peer.send(request(kWrite, slot->route, "", tlv));
    }
  }
}

std::size_t plain_server_t::subscriptions(const std::string& path) const {
  return std::ranges::count_if(vertices.at(path).slots,
                               [](const auto& slot) { return bool(slot); });
}

void plain_server_t::serve_until_closed() {
  while (!peer.has_ended()) serve(peer.receive());
}

plain_server_t::request_t plain_server_t::parse(const std::string& frame) {
  const std::vector<parts_t> outer = split(frame);
  if (outer.size() != 1 || outer[0].type != kFwd) fail_with("not one FWD: " + to_hex(frame));
  std::vector<parts_t> children = split(outer[0].body);
  request_t parsed{};
  if (children.size() > 2 && children[2].type == kField) {
    parsed.field = children[2].whole;
    children.erase(children.begin() + 2);
  }
  assert_in_range(children.size(), 3, 4);
  parsed.op = static_cast<std::uint8_t>(children[0].whole.back());
  parsed.dst = path_text(children[1].body);
  parsed.src = path_text(children[2].body);
  if (children.size() == 4) parsed.argument = children[3];

  assert_in_range(parsed.op, kRead, kAwait);
  if (parsed.op != kAwait) assert_int_equal(parsed.argument.has_value(), parsed.op == kWrite);
  const std::string argument = parsed.argument ? parsed.argument->whole : "";
  assert_true(frame == request(parsed.op, parsed.dst, parsed.src, argument, parsed.field));
  return parsed;
}

bool plain_server_t::evict(const std::string& frame) {
  const std::vector<parts_t> children = split(split(frame).at(0).body);
  if (children.at(0).whole.back() != kReply) return false;
  const std::string route = path_text(children.at(2).body);
  assert_true(frame == refusal(path_text(children.at(1).body), route, TRACER_INVALID_PATH));
  for (auto& [path, vertex] : vertices) {
    for (auto& slot : vertex.slots) {
      if (slot && slot->route == route) slot.reset();
    }
  }
  return true;
}

void plain_server_t::serve(const std::string& frame) {
  if (evict(frame)) return;
  const request_t asked = parse(frame);
  const auto found = vertices.find(asked.dst);
  const int status = found == vertices.end() ? TRACER_NOT_FOUND : found->second.refuses_with;
  const std::string reply =
      status != TRACER_OK ? refusal(asked.src, asked.dst, status) : run(asked, found->second);
  if (!asked.src.empty() && !reply.empty()) peer.send(reply);
}

std::string plain_server_t::run(const request_t& asked, vertex_t& vertex) {
  if (asked.op == kWrite && asked.field == field("subscribers")) return subscribe(asked, vertex);
  if (!asked.field.empty()) return run_on_field(asked, vertex);
  if (asked.op == kAwait) {
    vertex.awaiting.push_back(asked.src);
    return "";
  }
  if (asked.op == kWrite) {
    write(asked.dst, asked.argument->whole);
    return result(asked.src, asked.dst);
  }
  if (vertex.value.empty()) return refusal(asked.src, asked.dst, TRACER_NOT_FOUND);
  return result(asked.src, asked.dst, vertex.value);
}

std::string plain_server_t::subscribe(const request_t& asked, vertex_t& vertex) const {
  if (asks_for_latch(*asked.argument) && !vertex.value.empty()) {
    peer.send(request(kWrite, asked.src, "", vertex.value));
  }
  const auto free = std::ranges::find_if(vertex.slots, [](const auto& slot) { return !slot; });
  (free != vertex.slots.end() ? *free : vertex.slots.emplace_back()) = {asked.argument->whole,
                                                                        asked.src};
  return result(asked.src, asked.dst);
}

std::string plain_server_t::run_on_field(const request_t& asked, vertex_t& vertex) {
  const std::vector<parts_t> levels = split(split(asked.field)[0].body);
  assert_bytes_equal(levels.at(0).whole, name("subscribers"));
  if (levels.size() < 3) {
    assert_int_equal(asked.op, kRead);
    std::string records;
    for (const auto& slot : vertex.slots) records += slot ? slot->record : "";
    return result(asked.src, asked.dst, nest(kPoint, {records}));
  }
  // Anything else written to a slot, such as credit, is an extension.
  assert_true(asked.op == kRead || is_clear(asked.argument));
  for (std::uint32_t index = 0; index < vertex.slots.size(); ++index) {
    auto& slot = vertex.slots[index];
    if (!slot || asked.field != field("subscribers", index)) continue;
    if (asked.op == kRead) return result(asked.src, asked.dst, slot->record);
    slot.reset();
  }
  return asked.op == kRead ? refusal(asked.src, asked.dst, TRACER_NOT_FOUND)
                           : result(asked.src, asked.dst);
}

}  // namespace tr::test
