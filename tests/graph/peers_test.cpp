#include <mutex>

#include "graph/rig.hpp"

// Fields, handlers, creation and ACLs, as plain v1 peers see them.
namespace tr::test {
namespace {

constexpr std::uint32_t kListen = TRACER_RIGHT_READ | TRACER_RIGHT_SUBSCRIBE;

class client_t {
 public:
  explicit client_t(std::uint16_t port) : peer(port) { peer.expect_nothing_pending(); }

  /// Expects a result of `payload`, or else a refusal.
  void ask(std::uint8_t op, const std::string& path, const std::string& argument,
           const std::string& field, tracer_status_t status, const std::string& payload) const {
    peer.send(v1::request(op, path, "/c", argument, field));
    assert_bytes_equal(peer.receive(), status == TRACER_OK ? v1::result("/c", path, payload)
                                                           : v1::refusal("/c", path, status));
  }
  void reads(const std::string& path, const std::string& field, const std::string& payload) const {
    ask(v1::kRead, path, "", field, TRACER_OK, payload);
  }
  void reads(const std::string& path, const std::string& field, tracer_status_t status) const {
    ask(v1::kRead, path, "", field, status, "");
  }
  void writes(const std::string& path, const std::string& field, const std::string& payload,
              tracer_status_t status = TRACER_OK) const {
    ask(v1::kWrite, path, payload, field, status, "");
  }
  void subscribes(const std::string& path) const {
    writes(path, v1::field("subscribers"), v1::nest(v1::kSubscriber, {}));
  }
  void hears(const std::string& bytes) const {
    assert_bytes_equal(peer.receive(), v1::delivery("/c", bytes));
  }

  peer_t peer;
};

client_t& client_of(node_t& node, const char* allow, const char* mount = "/in") {
  return own<client_t>(node.listen(mount, std::string("?allow=") + allow));
}

void set_acl(node_t& node, const char* path, std::initializer_list<tracer_acl_entry_t> entries) {
  assert_ok(tracer_set_acl(node.vertex(path), entries.begin(), entries.size()));
}

/// What handlers were called with, each as "caller name=bytes".
struct calls_t {
  static tracer_status_t note(void* ctx, tracer_span_t caller, const char* name,
                              const tracer_value_t* value) {
    auto& self = *static_cast<calls_t*>(ctx);
    const std::lock_guard lock(self.mutex);
    self.texts.push_back(text_of(caller) + " " + name + "=" + text_of(tracer_value_bytes(value)));
    return TRACER_OK;
  }
  texts_t take() {
    const std::lock_guard lock(mutex);
    return std::exchange(texts, {});
  }

  std::mutex mutex;
  texts_t texts;
};

TEST(a_handler_answers_for_its_vertex_and_what_it_accepts_is_delivered) {
  calls_t& calls = own<calls_t>();
  node_t& node = own<node_t>();
  node.publish("/h", "forgotten");
  node.publish("/h/child", "1");
  tracer_sub_t* sub = node.subscribe("/h");
  const client_t& client = client_of(node, "write");

  auto handlers = TRACER_HANDLERS_INIT;
  handlers.on_write = [](void* ctx, tracer_span_t caller, const tracer_value_t* value) {
    return tracer_value_bytes(value).len != 0 ? calls_t::note(ctx, caller, "", value)
                                              : TRACER_IN_USE;
  };
  assert_ok(tracer_set_handlers(node.vertex("/h"), &handlers, &calls));
  client.writes("/h", "", v1::value("go"));
  client.writes("/h", "", v1::value(""), TRACER_IN_USE);
  client.writes("/h", "", point("whole"));
  node.publish("/h", "local");
  client.reads("/h", "", TRACER_NOT_FOUND);
  assert_texts(calls.take(), "p0 =go", "p0 =" + v1::name("whole"), " =local");
  assert_texts(drain(sub), "/h=go", "/h=" + v1::name("whole"), "/h=local");
  assert_status(tracer_propagate(node.vertex("/h"), 0), TRACER_NO_SUCH_FIELD);

  handlers.on_write = nullptr;
  handlers.on_read = [](void* ctx, tracer_span_t caller, const tracer_value_t** out) {
    return tracer_value_new(static_cast<tracer_node_t*>(ctx), caller.data, caller.len, out);
  };
  assert_ok(tracer_set_handlers(node.vertex("/h"), &handlers, node.get()));
  client.reads("/h", "", v1::value("p0"));
  client.writes("/h", "", v1::value("go"), TRACER_NOT_FOUND);
  assert_true(node.stored("/h") == "");

  handlers.on_write = [](void*, tracer_span_t, const tracer_value_t*) { return TRACER_OK; };
  assert_ok(tracer_set_handlers(node.vertex("/h"), &handlers, node.get()));
  client.peer.send(v1::request(v1::kAwait, "/h", "/w", v1::number(kDeadlineNs)));
  client.peer.expect_nothing_pending();
  node.publish("/h", "wakes");
  assert_bytes_equal(client.peer.receive(), v1::result("/w", "/h", v1::value("p0")));
}

TEST(application_fields_obey_their_access_and_a_write_only_one_keeps_nothing) {
  calls_t& calls = own<calls_t>();
  node_t& node = own<node_t>();
  tracer_vertex_t* vertex = node.vertex("/v");
  tracer_sub_t* sub = node.subscribe("/v");
  const client_t& client = client_of(node, "write");
  const client_t& reader = client_of(node, "read", "/readers");
  client.reads("/v", selector({"settings", "app"}), TRACER_NO_SUCH_FIELD);

  const std::string unit = v1::name("unit") + v1::value("m");
  assert_ok(tracer_field_declare(vertex, "pid.kp", TRACER_FIELD_RW, unit.data(), unit.size()));
  assert_ok(tracer_field_declare(vertex, "secret", TRACER_FIELD_WO, nullptr, 0));
  assert_status(tracer_field_declare(vertex, "f", 0, unit.data(), 8), TRACER_TYPE_MISMATCH);
  auto handlers = TRACER_HANDLERS_INIT;
  handlers.on_field_write = [](void* ctx, tracer_span_t caller, const char* name,
                               const tracer_value_t* value) {
    calls_t::note(ctx, caller, name, value);
  };
  assert_ok(tracer_set_handlers(vertex, &handlers, &calls));

  const std::string kp = selector({"settings", "app", "pid", "kp"});
  const std::string secret = selector({"settings", "app", "secret"});
  client.reads("/v", kp, TRACER_NOT_FOUND);
  client.writes("/v", kp, v1::value("3"));
  client.writes("/v", secret, v1::value("key"));
  reader.writes("/v", kp, v1::value("4"), TRACER_DENIED);
  client.writes("/v", selector({"settings", "app", "pid"}), v1::value("5"), TRACER_NO_SUCH_FIELD);
  assert_texts(calls.take(), "p0 pid.kp=3", "p0 secret=key");
  assert_true(has_no_sample(sub));

  client.reads("/v", secret, TRACER_NO_SUCH_FIELD);
  const tracer_value_t* value = nullptr;
  assert_status(tracer_field_get(vertex, "secret", &value), TRACER_NOT_FOUND);
  reader.reads("/v", selector({"settings", "app"}),
               v1::nest(v1::kSettings, {v1::name("pid.kp"), v1::value("3")}));
  const auto described = [](const char* name, const char* access, const std::string& rest) {
    return v1::name(name) + v1::nest(v1::kSettings, {v1::name("access"), v1::value(access), rest});
  };
  reader.reads("/v", selector({"schema"}),
               point("v", v1::nest(v1::kSettings, {}) + v1::name("app") +
                              v1::nest(v1::kSettings, {described("pid.kp", "rw", unit),
                                                       described("secret", "wo", "")})));
  client.reads("/v", selector({"identity"}), TRACER_NO_SUCH_FIELD);
}

TEST(a_peer_creates_vertices_only_where_it_is_invited_or_as_an_admin) {
  calls_t& calls = own<calls_t>();
  node_t& node = own<node_t>();
  node.vertex("/shut");
  with_policy(node, "/open",
              [](options_t& options) { options.flags = TRACER_VERTEX_PEERS_CREATE; });
  const client_t& writer = client_of(node, "write");
  const client_t& admin = client_of(node, "admin", "/shut/mount");
  const std::string add = v1::field("children");
  const std::string one = v1::value("1");

  writer.writes("/shut/a", "", one, TRACER_NOT_FOUND);
  writer.writes("/shut", add, spec("stored_value", "a"), TRACER_DENIED);
  writer.writes("/shut", "", point("shut", one + point("a", one)), TRACER_DENIED);
  admin.writes("/shut", add, spec("stored_value", "mount"), TRACER_DENIED);
  admin.writes("/shut", "", point("shut", one + point("mount", point("x", one))), TRACER_DENIED);
  assert_true(children(node, "/shut").empty() && !node.stored("/shut"));
  admin.writes("/shut", add, spec("stored_value", "a"));
  assert_texts(children(node, "/shut"), "a");

  writer.writes("/open/a/b", "", one);
  writer.writes("/open", add, spec("stored_value", "c"));
  writer.writes("/open", "", point("open", point("d", one)));
  writer.writes("/open", add, one, TRACER_TYPE_MISMATCH);
  writer.writes("/open", add, spec("stored_value", "a.b"), TRACER_INVALID_PATH);
  writer.writes("/open", add, spec("motor", "m"), TRACER_NO_SUCH_FIELD);
  writer.writes("/open", add, spec("stored_value", "c"), TRACER_IN_USE);
  assert_texts(children(node, "/open"), "a", "c", "d");

  auto handlers = TRACER_HANDLERS_INIT;
  handlers.on_create = calls_t::note;
  assert_ok(tracer_set_handlers(node.vertex("/open"), &handlers, &calls));
  writer.writes("/open", add, spec("motor", "m"));
  assert_texts(calls.take(), "p0 m=" + v1::split(spec("motor", "m")).at(0).body);

  set_acl(node, "/open", {{"p0", TRACER_RIGHT_WRITE, TRACER_ACL_INHERIT, 0}});
  writer.writes("/open/e", "", one, TRACER_DENIED);
  writer.writes("/open", add, spec("stored_value", "e"), TRACER_DENIED);
  writer.writes("/open", "", point("open", point("e", one)), TRACER_DENIED);
  writer.writes("/open", "", point("open", point("d", one)));
}

TEST(the_first_live_entry_decides_own_before_inherited_and_the_root_counts) {
  node_t& node = own<node_t>();
  for (const char* path : {"/a/b", "/c", "/d", "/e"}) node.publish(path, "1");
  const client_t& client = client_of(node, "admin");
  set_acl(node, "/", {{TRACER_EVERYONE, TRACER_RIGHT_READ, TRACER_ACL_INHERIT, 0}});
  set_acl(node, "/a", {{"p0", TRACER_RIGHT_WRITE, 0, 0}});
  set_acl(node, "/c", {{"p0", TRACER_RIGHT_READ, TRACER_ACL_DENY, 0}});
  set_acl(node, "/d",
          {{"p0", TRACER_RIGHT_WRITE, 0, 1}, {"p0", TRACER_RIGHT_READ, TRACER_ACL_DENY, 1}});
  set_acl(node, "/e", {{"p0", TRACER_RIGHT_WRITE, 0, UINT64_MAX}});

  const std::string one = v1::value("1");
  client.writes("/a", "", one);
  client.writes("/a/b", "", one, TRACER_DENIED);
  client.writes("/a", "", point("a", point("b", one)), TRACER_DENIED);
  client.reads("/a/b", "", one);
  for (const std::string& field :
       {std::string(), selector({"children"}), selector({"schema"}), selector({"settings"}),
        selector({"subscribers"}), selector({"acl"})}) {
    client.reads("/c", field, TRACER_DENIED);
  }
  client.ask(v1::kAwait, "/c", "", "", TRACER_DENIED, "");
  client.reads("/c", selector({"stats"}), TRACER_NO_SUCH_FIELD);
  client.reads("/d", "", one);
  client.writes("/d", "", one, TRACER_DENIED);
  client.writes("/e", "", one);
}

TEST(only_an_admin_writes_an_acl_and_a_malformed_one_changes_nothing) {
  node_t& node = own<node_t>();
  node.vertex("/v");
  const client_t& admin = client_of(node, "admin");
  const client_t& writer = client_of(node, "write", "/writers");
  const std::string acl = selector({"acl"});
  const std::string list = v1::nest(kAcl, {grant("p0", 0x60)});
  admin.reads("/v", acl, TRACER_NOT_FOUND);
  writer.writes("/v", acl, list, TRACER_DENIED);
  admin.writes("/v", acl, list);

  const std::string type = v1::name("type") + v1::number<std::uint8_t>(0);
  const std::string rest = v1::name("subject") + v1::name("p0") + v1::name("access_mask") +
                           v1::number<std::uint8_t>(0x60);
  for (const std::string& entry : {rest, type + rest + type, type + rest + v1::name("flags"),
                                   type + rest + v1::name("flags") + v1::number<std::uint8_t>(2),
                                   type + rest + v1::name("owner") + v1::value("x"),
                                   v1::name("type") + v1::number<std::uint8_t>(2) + rest,
                                   v1::name("type") + v1::number<std::uint16_t>(0) + rest}) {
    admin.writes("/v", acl, v1::nest(kAcl, {v1::nest(kAcl, {entry})}), TRACER_TYPE_MISMATCH);
  }
  admin.writes("/v", acl, v1::value("x"), TRACER_TYPE_MISMATCH);
  admin.reads("/v", acl, list);
  admin.writes("/v", acl, v1::nest(kAcl, {v1::nest(kAcl, {rest + type})}));
  admin.reads("/v", acl, list);
  admin.writes("/v", acl, v1::nest(kAcl, {grant("another", 0x60)}));
  admin.writes("/v", acl, list, TRACER_DENIED);
}

TEST(a_subtree_is_read_and_heard_only_as_far_and_as_long_as_it_may_be) {
  node_t& node = own<node_t>();
  for (const char* path : {"/s/open", "/s/secret"}) node.publish(path, "0");
  const client_t& client = client_of(node, "read");
  client.subscribes("/s");
  set_acl(node, "/s/secret", {{"another", kListen, 0, 0}});
  client.reads("/s", "", v1::nest(v1::kPoint, {point("open", v1::value("0"))}));

  node.publish("/s/secret", "1");
  node.publish("/s/open", "2");
  client.hears("2");
  assert_ok(publish_tlv(node.vertex("/s"), point("s", point("secret", v1::value("3")) +
                                                          point("open", v1::value("4")))));
  client.hears("4");

  set_acl(node, "/s", {{"p0", TRACER_RIGHT_READ, 0, 0}});
  node.publish("/s/open", "5");
  set_acl(node, "/s", {});
  set_acl(node, "/s/secret", {{"p0", kListen, 0, 0}});
  node.publish("/s/secret", "6");
  client.hears("6");
}

TEST(retiring_a_vertex_ends_its_peers_subscriptions) {
  node_t& node = own<node_t>();
  node.publish("/s/v", "1");
  const client_t& client = client_of(node, "write");
  client.subscribes("/s/v");
  assert_ok(tracer_retire(node.get(), "/s"));
  client.reads("/s/v", "", TRACER_NOT_FOUND);
  client.writes("/s/v", "", v1::value("2"), TRACER_NOT_FOUND);
  with_policy(node, "/s/v", [](options_t&) {});
  node.publish("/s/v", "3");
  client.reads("/s/v", selector({"subscribers"}), v1::nest(v1::kPoint, {}));
}

}  // namespace
}  // namespace tr::test
