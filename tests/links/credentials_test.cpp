#include "links/site.hpp"

namespace tr::test {
namespace {

// As an editor on another system might leave it.
std::string tokens() {
  return "tokens=" +
         file_holding(
             "\xEF\xBB\xBF# crew\r\n\r\nw-token\tWriter One  WRITE \r\nr-token reader read");
}
std::string token(const std::string& text) { return "token_file=" + file_holding(text); }
std::string trusting_clients() { return "ca=" + pki("ca.pem"); }

/// Reads, and returns what became of a write.
tracer_status_t try_rights(site_t& server, const std::string& url) {
  server.publish("/t", "old");
  auto& client = own<site_t>();
  client.connect("/far", url);
  assert_true(client.fetch("/far/t") == "old");
  client.publish("/far/t", "new");
  const tracer_status_t status = tracer_flush(client.get(), kDeadlineNs);
  assert_true(server.stored("/t") == (status == TRACER_OK ? "new" : "old"));
  return status;
}

void expect_bad(decltype(tracer_listen) open, const std::string& url, const std::string& cause) {
  assert_status(open(own<site_t>().get(), "/link", url.c_str()), TRACER_INVALID_ARGUMENT);
  assert_contains(tracer_last_error(), cause);
  assert_false(std::string(tracer_last_error()).contains("hush"));
}

TEST(a_token_gives_a_subject_and_rights) {
  for (const char* scheme : kTokenSchemes) {
    auto& server = own<site_t>();
    const std::uint16_t port = server.serve(listen_url(scheme, tokens()));
    assert_ok(try_rights(server, dial_url(scheme, port, token("w-token\r\n"))));
    assert_true(server.has(" as Writer One"));
    assert_status(try_rights(server, dial_url(scheme, port, token("r-token"))), TRACER_DENIED);
  }
}

TEST(allow_caps_what_credentials_give_and_admits_nobody) {
  auto& server = own<site_t>();
  const std::uint16_t port = server.serve(listen_url("ws", tokens() + "&allow=read"));
  assert_status(try_rights(server, dial_url("ws", port, token("w-token"))), TRACER_DENIED);
  own<site_t>().expect_refusal(dial_url("ws", port), "a token is needed");
}

TEST(a_wrong_or_missing_token_is_named_and_the_link_is_never_up) {
  for (const char* scheme : kTokenSchemes) {
    auto& server = own<site_t>();
    const std::uint16_t port = server.serve(listen_url(scheme, tokens()));
    auto& client = own<site_t>();
    client.expect_refusal(dial_url(scheme, port, token("hush")), "wrong token");
    client.expect_refusal(dial_url(scheme, port), "a token is needed; set TRACER_TOKEN");
    await_that(server.has("refused a client: wrong token"));
    assert_false(server.has("connected to") || server.has("hush") || client.has("hush"));
  }
}

TEST(a_token_does_no_harm_where_none_is_needed) {
  for (const char* scheme : kTokenSchemes) {
    auto& server = own<site_t>();
    assert_ok(
        try_rights(server, dial_url(scheme, server.serve(listen_url(scheme)), token("spare"))));
  }
}

TEST(a_server_is_verified_name_included) {
  for (const std::string scheme : kTlsSchemes) {
    auto& server = own<site_t>();
    auto& client = own<site_t>();
    const auto serve_as = [&](const std::string& name) {
      return server.serve(scheme + "://127.0.0.1:0?" + identity(name), "/" + name);
    };
    client.expect_refusal(dial_url(scheme, serve_as("untrusted")), "certificate is untrusted");
    client.expect_refusal(dial_url(scheme, serve_as("expired")), "certificate has expired");
    const std::uint16_t robot = serve_as("robot");
    client.expect_refusal(dial_url(scheme, robot),
                          "wrong host name: its certificate is not for 127.0.0.1");
    client.expect_refusal(dial_url(scheme, robot, "name=localhost"), "wrong host name");
    const std::string good = scheme + "://localhost:" + std::to_string(serve_as("server"));
    client.expect_refusal(good, "certificate is untrusted");  // by the system's authorities
    assert_false(server.has("connected to"));

    assert_ok(try_rights(server, good + "?ca=" + pki("ca.pem")));
    assert_ok(try_rights(server, dial_url(scheme, robot, "name=robot.invalid")));
  }
}

TEST(a_client_certificate_gives_a_subject_and_its_listed_rights) {
  for (const char* scheme : kTlsSchemes) {
    auto& server = own<site_t>();
    const std::uint16_t port = server.serve(listen_url(
        scheme, trusting_clients() + "&subjects=" + file_holding("bob read\nAlice Arm write\n")));
    assert_ok(try_rights(server, dial_url(scheme, port, identity("alice"))));
    assert_true(server.has(" as Alice Arm"));
    assert_status(try_rights(server, dial_url(scheme, port, identity("bob"))), TRACER_DENIED);
    own<site_t>().expect_refusal(dial_url(scheme, port, identity("server")), "is not listed");
  }
}

TEST(a_subject_is_the_last_common_name_in_whatever_encoding) {
  for (const char* name : {"filed", "wide"}) {
    auto& server = own<site_t>();
    const std::uint16_t port = server.serve(listen_url("tls", trusting_clients()));
    assert_ok(try_rights(server, dial_url("tls", port, identity(name))));
    assert_true(server.has(" as bob"));
  }
}

TEST(a_bad_client_certificate_is_named_at_both_ends) {
  for (const char* scheme : kTlsSchemes) {
    auto& server = own<site_t>();
    const std::uint16_t port = server.serve(listen_url(scheme, trusting_clients()));
    auto& client = own<site_t>();
    client.expect_refusal(dial_url(scheme, port), "needs a client certificate");
    client.expect_refusal(dial_url(scheme, port, identity("untrusted")),
                          "does not trust our certificate");
    client.expect_refusal(dial_url(scheme, port, identity("expired")),
                          "our certificate has expired");
    client.expect_refusal(dial_url(scheme, port, identity("nameless")), "with a common name");
    await_that(server.has("its certificate is untrusted") &&
               server.has("its certificate has expired"));
    assert_false(server.has("connected to"));
  }
}

TEST(with_both_a_certificate_or_a_token_will_do) {
  for (const char* scheme : kTlsSchemes) {
    auto& server = own<site_t>();
    const std::uint16_t port =
        server.serve(listen_url(scheme, trusting_clients() + "&" + tokens()));
    assert_ok(try_rights(server, dial_url(scheme, port, identity("bob"))));
    assert_ok(try_rights(server, dial_url(scheme, port, token("w-token"))));
    own<site_t>().expect_refusal(dial_url(scheme, port), "a token is needed");
  }
}

TEST(an_access_list_sees_the_subject_of_a_token_or_certificate) {
  for (const char* scheme : kTlsSchemes) {
    auto& server = own<site_t>();
    const std::uint16_t port =
        server.serve(listen_url(scheme, trusting_clients() + "&" + tokens()));
    const auto let_write = [&](const char* subject) {
      const tracer_acl_entry_t entries[] = {{subject, TRACER_RIGHT_WRITE, 0, 0},
                                            {TRACER_EVERYONE, TRACER_RIGHT_READ, 0, 0}};
      assert_ok(tracer_set_acl(server.vertex("/t"), entries, 2));
    };
    const std::string by_token = dial_url(scheme, port, token("w-token"));
    const std::string by_certificate = dial_url(scheme, port, identity("bob"));
    let_write("bob");
    assert_ok(try_rights(server, by_certificate));
    assert_status(try_rights(server, by_token), TRACER_DENIED);
    let_write("Writer One");
    assert_status(try_rights(server, by_certificate), TRACER_DENIED);
    assert_ok(try_rights(server, by_token));
  }
}

TEST(the_wrong_scheme_is_named) {
  auto& server = own<site_t>();
  own<site_t>().expect_refusal(dial_url("tls", server.serve(listen_url("ws"))),
                               "does not speak TLS");
}

TEST(a_bad_line_is_named_and_not_repeated) {
  const auto listing = [](const char* text) {
    return listen_url("ws", "tokens=" + file_holding(text));
  };
  expect_bad(tracer_listen, listing("a b read\r\n\r\nhush read\r\n"), "line 3: write a token");
  expect_bad(tracer_listen, listing("a b hush\n"), "line 1");
  expect_bad(tracer_listen, listing("hush b read\nx y read\nhush c admin\n"),
             "line 3: this token is listed twice");
  expect_bad(tracer_listen, listing("# nothing\n"), "lists nobody");
  expect_bad(tracer_listen, "ws://:0?tokens=/no/such", "cannot read /no/such");
  expect_bad(tracer_connect, "ws://:1?" + token("hush\nhush\n"), "must hold one token");
  expect_bad(tracer_connect, "ws://:1?" + token("\n"), "must hold one token");
}

TEST(an_unusable_certificate_fails_at_once) {
  const std::string certified = "tls://:0?cert=" + pki("server.pem");
  expect_bad(tracer_listen, "wss://:0", "it needs ?cert=");
  expect_bad(tracer_listen, "tls://:0?cert=/no/such", "/no/such: No such file");
  expect_bad(tracer_listen, certified + "&key=" + pki("bob.key"), "mismatch");
  expect_bad(tracer_listen, certified + "&key=" + pki("encrypted.key"), "unencrypted");
  expect_bad(tracer_connect, "tls://:1?ca=" + file_holding("text"), "certificates to trust");
}

TEST(an_option_that_would_be_ignored_is_refused_by_name) {
  expect_bad(tracer_connect, "ws://:1?token=hush", "no option \"token\"");
  expect_bad(tracer_listen, "tcp://:0?tokens=hush", "no option \"tokens\"");
  expect_bad(tracer_listen, "ws://:0?ca=hush", "no option \"ca\"");
  expect_bad(tracer_listen, "ws://:0?token_file=hush", "?token_file= is only for connecting");
  expect_bad(tracer_connect, "ws://:1?tokens=hush", "?tokens= is only for listening");
  expect_bad(tracer_listen, listen_url("tls", "subjects=hush"), "needs ?ca=");
  expect_bad(tracer_listen, "tcp://:0?allow=read&ALLOW=admin", "given twice");
  expect_bad(tracer_listen, "tcp://:0?allow=hush", "read, write or admin");
  expect_bad(tracer_listen, "ws://:0?tokens=", "name=value");
  expect_bad(tracer_listen, "ws://:0?tokens=hush%0", "two hex digits");
  expect_bad(tracer_listen, "ws://:0?origin=*", "write ?origin=");
  expect_bad(tracer_connect, "ws://:1?path=/a%0d%0aHost:hush", "?path=");
}

}  // namespace
}  // namespace tr::test
