#include "conformance/owner.hpp"

#include <cstring>
#include <deque>

#include "support/v1.hpp"

namespace tr::test {
namespace {

std::uint64_t number(const std::string& bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
  return number;
}

void declare_field(node_t& node, tracer_vertex_t* vertex, const json_t& field) {
  const std::map<std::string, std::uint32_t> accesses{
      {"rw", TRACER_FIELD_RW}, {"ro", TRACER_FIELD_RO}, {"wo", TRACER_FIELD_WO}};
  const std::string name = field.at("name");
  assert_ok(
      tracer_field_declare(vertex, name.c_str(), accesses.at(field.at("access")), nullptr, 0));
  if (!field.contains("value")) return;
  const std::string tlv = hex(field.at("value").get<std::string>());
  const tracer_value_t* value = nullptr;
  assert_ok(tracer_value_from_tlv(node.get(), tlv.data(), tlv.size(), &value));
  assert_ok(tracer_field_set(vertex, name.c_str(), value));
  tracer_value_release(value);
}

void set_acl(tracer_vertex_t* vertex, const std::string& list) {
  std::deque<std::map<std::string, std::string>> texts;
  std::vector<tracer_acl_entry_t> entries;
  for (const v1::parts_t& entry : v1::split(v1::split(list).at(0).body)) {
    auto& pairs = texts.emplace_back();
    const std::vector<v1::parts_t> parts = v1::split(entry.body);
    for (std::size_t at = 0; at < parts.size(); at += 2) pairs[parts[at].body] = parts[at + 1].body;
    entries.push_back({pairs["subject"].c_str(),
                       static_cast<std::uint32_t>(number(pairs["access_mask"])),
                       (number(pairs["type"]) != 0 ? TRACER_ACL_DENY : 0) |
                           (number(pairs["flags"]) != 0 ? TRACER_ACL_INHERIT : 0),
                       number(pairs["expires_ns"])});
  }
  assert_ok(tracer_set_acl(vertex, entries.data(), entries.size()));
}

}  // namespace

void set_up_vertex(node_t& node, const json_t& description) {
  tracer_vertex_t* vertex = node.vertex(description.at("path"));
  if (description.contains("value")) {
    const std::string tlv = hex(description.at("value").get<std::string>());
    assert_ok(tracer_publish_tlv(vertex, tlv.data(), tlv.size()));
  }
  for (const json_t& field : description.value("fields", json_t::array())) {
    declare_field(node, vertex, field);
  }
  if (description.contains("acl")) set_acl(vertex, hex(description.at("acl").get<std::string>()));
}

void set_identity(node_t& node, const std::string& digits) {
  const std::string key = hex(digits);
  assert_ok(tracer_set_identity(node.get(), key.data(), key.size()));
}

}  // namespace tr::test
