#include "shell.h"

#define LISTEN "[[listen]]\nurl = 'tcp://:0'\n"
#define BROKER "[mqtt]\nurl = 'mqtt://:1'\n"

/* Users store these files, so what this one means must never change. */
static const char kVersion1[] =
    "version = '1'\nname = 'hub'\ndomain = 'lab'\ngateway = true\n"
    "[[listen]]\nurl = 'wss://0.0.0.0:1?cert=a%26b'\nallow = 'Read'\ntokens = 'a&b'\n"
    "origin = ['https://a', 'https://b']\nmount = '/guests'\n"
    "[[connect]]\nurl = 'tls://robot'\nmount = '/robot/'\nname = 'r1'\n"
    "[web]\n"
    "[[hub]]\npath = '/fleet'\n"
    "[[acl]]\npath = '/fleet'\nsubject = 'Test Rig'\ndeny = ['write', 'read_acl']\ninherit = "
    "false\n"
    "expires = 2030-01-31T13:00:00+01:00\n"
    "[mqtt]\nurl = 'mqtts://[::1]'\nusername = 'me'\npassword_file = 'a&b'\nqos = 0\n"
    "backlog = '1.5 kB'\nkeepalive = 30\nprotocol = 5\n"
    "[[mqtt.out]]\npath = '/fleet'\ntopic = 'site/1/'\nretain = false\n"
    "[[mqtt.in]]\ntopic = 'site/+/cmd'\n"
    "[limits]\nmax_vertices = 1_000\nmax_frame = '1MiB'\nbacklog = 4096\nrequest_timeout = 0.25\n";

static const char kMeaning[] =
    "name     hub\n"
    "domain   lab\n"
    "gateway  yes\n"
    "listen   "
    "wss://0.0.0.0:1?cert=etc/a%26b&allow=read&tokens=etc/a%26b&origin=https://a,https://b at "
    "/guests\n"
    "connect  tls://robot?name=r1 at /robot\n"
    "web      loopback at /net/web\n"
    "hub      /fleet\n"
    "acl      /fleet alone: Test Rig may not write, read_acl until 2030-01-31T12:00:00.000000000Z\n"
    "mqtt     mqtts://[::1]:8883, protocol 5, qos 0, backlog 1500 B, keepalive 30 s\n"
    "mqtt     username me\n"
    "mqtt     password_file etc/a&b\n"
    "mqtt     out /fleet to site/1/#\n"
    "mqtt     in site/+/cmd/# to /site\n"
    "limit    max_vertices 1000\n"
    "limit    max_frame 1048576 B\n"
    "limit    backlog 4096 B\n"
    "limit    request_timeout 0.25 s\n";

TEST(a_file_of_version_1_keeps_its_meaning_however_it_was_saved) {
  expect_ok(run("mkdir etc && touch 'etc/a&b'"));
  write_file("etc/plain", kVersion1);
  expect(run("tracer-node --check -f etc/plain"), 0, kMeaning);
  expect(run("{ printf '\\xef\\xbb\\xbf'; sed 's/$/ \\r\\n\\r/' etc/plain; } > etc/windows; "
             "tracer-node --check -f etc/windows"),
         0, kMeaning);
}

TEST(flags_add_to_the_example_file_and_override_it) {
  job_t* job = expect_ok(run("tracer-node --name mine --hub /more --check -f $EXAMPLE_CONFIG"));
  expect_line(job, "^name +mine$");
  expect_line(job, "^hub +/fleet\nhub +/more$");
}

TEST(an_unknown_key_or_a_bad_value_names_its_line) {
  static const char* const cases[][2] = {
      {"\nnmae = 'x'\n", "line 2: unknown key \"nmae\" at the top"},
      {LISTEN "gateway = true\n", "line 3: unknown key \"gateway\" in [listen]"},
      {LISTEN "[[hubs]]\n", "line 3: unknown key \"hubs\""},
      {"future = 1\nversion = 2\n", "line 2: version: this tracer-node reads only version = 1"},
      {"\ngateway = 'yes'\n", "line 2: gateway: it must be true or false"},
      {"name = 'a.b'\n", "line 1: name: "},
      {"name = \"a\\u0000b\"\n", "line 1: name: it has a NUL"},
      {"\n\nname = hub\n", "line 3: not TOML"},
      {"name = 'a'\nname = 'b'\n", "line 2: not TOML"},
      {"listen = 'tcp://:0'\n", "line 1: listen: it must be a table"},
      {"\n[[listen]]\nallow = 'read'\n", "line 2: [listen] needs the key url"},
      {"\n[[listen]]\nurl = 'tcp://:99999'\n", "line 3: bad URL"},
      {LISTEN "allow = 'all'\n", "line 3: allow: \"all\" is not"},
      {LISTEN "cert = 'none.pem'\n", "line 3: cert: cannot read none.pem"},
      {"[[listen]]\nurl = 'tcp://:0?allow=read'\nallow = 'write'\n", "line 3: allow: the url has"},
      {"[[connect]]\nurl = 'tcp://:1'\n", "line 1: [connect] needs the key mount"},
      {LISTEN "[[hub]]\npath = 'fleet'\n", "line 4: path: "},
      {LISTEN "[[hub]]\npath = '/a'\n[[hub]]\npath = '/a/'\n", "line 6: /a is a hub already"},
      {"[[acl]]\npath = '/'\nsubject = 'a'\n", "line 1: [acl] needs either allow or deny"},
      {"[[acl]]\npath = '/'\nsubject = 'a'\nallow = []\n", "line 4: allow: the list is empty"},
      {"[[acl]]\npath = '/'\nsubject = 'a'\nallow = 'read'\nexpires = 2030-01-01\n",
       "line 5: expires"},
      {"[limits]\nmax_peers = 0\n", "line 2: max_peers: "},
      {"[limits]\nbacklog = '1,5MB'\n", "line 2: backlog: "},
      {"[limits]\nbacklog = 64.000\n", "line 2: backlog: "},
      {"[limits]\nmax_value = '2GiB'\n", "line 2: max_value: it is at most"},
      {"[limits]\nrequest_timeout = '5 days'\n", "line 2: request_timeout: "},
      {BROKER "password = 'secret'\n", "line 3: unknown key \"password\" in [mqtt]"},
      {BROKER "qos = 2\n", "line 3: qos: "},
      {BROKER "[[mqtt.in]]\ntopic = 'a/#/b'\n", "line 4: topic: "},
      {BROKER "[[mqtt.out]]\npath = '/a'\ntopic = 'a/+'\n", "line 5: topic: "},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    write_file("node.toml", cases[i][0]);
    expect_error(run("tracer-node -f node.toml"), 2, cases[i][1]);
  }
  expect_error(run("tracer-node -f none.toml"), 2, "No such file");
  expect_error(run("tracer-node -f ."), 2, "not a file");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(a_file_of_version_1_keeps_its_meaning_however_it_was_saved),
      TOOL_TEST(flags_add_to_the_example_file_and_override_it),
      TOOL_TEST(an_unknown_key_or_a_bad_value_names_its_line),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
