#include "shell.h"

TEST(help_ends_with_examples_and_version_names_the_tool) {
  expect_ok(run("tracer-pub --help | tail -n 6 | grep -A5 ^Examples: | grep -c '  tracer-pub '"));
  expect_ok(run("tracer-sub -h | tail -n 6 | grep -A5 ^Examples: | grep -c '  tracer-sub '"));
  expect_ok(run("tracer-pub --version | grep -E '^tracer-pub [0-9]+[.][0-9]+'"));
  expect_error(run("tracer-sub --help > /dev/full"), 1, "No space left");
}

TEST(a_mistake_is_one_line_and_status_2) {
  static const char* const mistakes[][2] = {
      {"pub", "PATH is missing"},
      {"pub sensor 1", "starts with /"},
      {"pub -c unix:///none sensor 1", "starts with /"},
      {"pub /a.b 1", "cannot hold"},
      {"pub /x 1 2", "more than one MESSAGE"},
      {"pub --nope /x", "\"--nope\" is not an option"},
      {"pub -s /x 1", "excludes MESSAGE"},
      {"pub -0 --framed /x", "excludes"},
      {"pub --realtime /x", "--json"},
      {"pub --json --realtime --rate 1", "excludes"},
      {"pub --rate 0 /x 1", "not a rate"},
      {"pub -C 0 /x 1", "from 1 up"},
      {"pub --wait-for -1 /x 1", "\"-1\" is not a whole number"},
      {"pub --as f16 /x 1", "\"f16\" is not a type"},
      {"pub --as u8,,u8 /x 1", "is not a type"},
      {"pub -c nope://localhost /x 1", "nope"},
      {"pub --domain a --listen tcp://:0 /x 1", "excludes"},
      {"pub /x -W", "required"},
      {"sub", "PATH is missing"},
      {"sub /a '/a/*'", "cannot hold"},
      {"sub -W 2parsecs /x", "not a duration"},
      {"sub --idle -1 /x", "not a duration"},
      {"sub -C 1.5 /x", "not a whole number"},
      {"sub -N --json /x", "excludes"},
      {"sub --stats --get /x", "excludes"},
      {"sub -c '' /x", "empty"},
      {"sub -W $'\\e[2J\\n' /x", "\\x1b[2J\\x0a"},
  };
  for (size_t i = 0; i < COUNT_OF(mistakes); ++i) {
    expect(expect_error(run("tracer-%s", mistakes[i][0]), 2, mistakes[i][1]), 2, "");
  }
}

TEST(a_message_may_look_like_an_option) {
  job_t* sub = subscribe("-C 10 /x");
  expect_ok(
      run("for m in -5 -0.5 -.5 -1e3 -inf -1,-2 '[a,b]' ++ ''; do "
          "tracer-pub /x \"$m\" || exit; done; tracer-pub -- /x --hold"));
  expect(sub, 0, "-5\n-0.5\n-.5\n-1e3\n-inf\n-1,-2\n[a,b]\n++\n\n--hold\n");
}

TEST(unreadable_input_names_the_file_and_the_cause) {
  expect_error(run("tracer-pub -f missing /x"), 1, "missing: No such file");
  expect_error(run("tracer-pub -f . /x"), 1, "Is a directory");
  expect_error(run("tracer-pub /x <&-"), 1, "cannot read stdin");
}

TEST(an_mqtt_wildcard_is_pointed_out) { await_err(subscribe("'/sensor/#'"), "not wildcards"); }

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(help_ends_with_examples_and_version_names_the_tool),
      TOOL_TEST(a_mistake_is_one_line_and_status_2),
      TOOL_TEST(a_message_may_look_like_an_option),
      TOOL_TEST(unreadable_input_names_the_file_and_the_cause),
      TOOL_TEST(an_mqtt_wildcard_is_pointed_out),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
