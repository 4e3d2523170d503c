#include "shell.h"

/* Pipes printf's `input` through both tools. Gives the subscriber, once it has `count` values. */
static job_t* through(const char* input, const char* pub, const char* sub, int count) {
  job_t* subscriber = subscribe("-C %d %s /x", count, sub);
  expect_ok(run("printf -- '%s' | tracer-pub %s /x", input, pub));
  return subscriber;
}

TEST(lines_arrive_byte_for_byte) {
  expect_ok(
      run("{ printf '\\na\\0b\\n\\xff\\xfe\\n\\xef\\xbb\\xbf \\rx\\n\\n'; "
          "head -c 10485760 /dev/zero | tr '\\0' y; printf '\\nlast\\r'; } > in"));
  job_t* sub = subscribe("-C 7 /x > out");
  expect_ok(run("tracer-pub /x < in"));
  expect(sub, 0, "");
  expect_ok(run("echo >> in; cmp in out"));
}

TEST(crlf_equals_lf_even_when_split_across_reads) {
  expect(through("a\\r\\n\\r\\nb\\r\\r\\n", "", "", 3), 0, "a\n\nb\r\n");
  job_t* sub = subscribe("-C 2 /x");
  job_t* pub = start("tracer-pub /x");
  feed(pub, "one\r\ntwo\r");
  await_out(sub, "one\n");
  feed(pub, "\n");
  expect(sub, 0, "one\ntwo\n");
}

TEST(a_file_or_all_of_stdin_is_one_value) {
  expect(through("a\\r\\nb\\n", "-s", "-N", 1), 0, "a\r\nb\n");
  expect(through("", "-s", "-v", 1), 0, "/x \n");
  job_t* sub = subscribe("-N -C 1 /x > out");
  expect_ok(run("seq 400000 > in; tracer-pub -f in /x"));
  expect_ok(sub);
  expect_ok(run("cmp in out"));
}

TEST(values_may_end_in_nul_or_follow_a_length) {
  expect(through("a\\r\\n\\0\\0b", "-0", "--as hex", 3), 0, "610d0a\n\n62\n");
  expect(through("\\2\\0\\0\\0\\n\\0\\0\\0\\0\\0", "--framed", "--as hex", 2), 0, "0a00\n\n");
  assert_memory_equal(expect_ok(through("a\\n\\n", "", "-0", 2))->out.text, "a\0\0", 4);
  job_t* framed = expect_ok(through("ab\\n\\n", "", "--framed -v", 2));
  assert_int_equal(framed->out.size, 16);
  assert_memory_equal(framed->out.text, "\5\0\0\0/x ab\3\0\0\0/x ", 16);
}

TEST(as_turns_text_into_little_endian_bytes_and_back) {
  static const char* const cases[][4] = {
      /* types, input, bytes, output */
      {"f32", "21.5", "0000ac41\n", "21.5\n"},
      {"f32", "1e-60", "00000000\n", "0\n"},
      {"F64", " +0.1 ", "9a9999999999b93f\n", "0.1\n"},
      {"f32,f32", "-inf;0.1", "000080ffcdcccc3d\n", "-inf 0.1\n"},
      {"i16,i16,u8", "-2, 0x102, 255", "feff0201ff\n", "-2 258 255\n"},
      {"i8,u16,i32,u32", "-128\\t1  7.0 010", "800100070000000a000000\n", "-128 1 7 10\n"},
      {"u64", "18446744073709551615", "ffffffffffffffff\n", "18446744073709551615\n"},
      {"i64", "-9223372036854775808", "0000000000000080\n", "-9223372036854775808\n"},
      {"u8", "\\xef\\xbb\\xbf\\r\\n \\r\\n9\\r\\n", "09\n", "9\n"},
      {"u8,u8", ",,\\n\"1\",\"2\",", "0102\n", "1 2\n"},
      {"hex", "0xDE ad:00", "dead00\n", "dead00\n"},
      {"base64", "/+8=", "ffef\n", "/+8=\n"},
      {"base64", "_-8AAQ", "ffef0001\n", "/+8AAQ==\n"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    char as[32];
    snprintf(as, sizeof as, "--as %s", cases[i][0]);
    job_t* bytes = subscribe("-C 1 --as hex /x");
    expect(through(cases[i][1], as, as, 1), 0, cases[i][3]);
    expect(bytes, 0, cases[i][2]);
  }
}

TEST(bad_input_names_its_line_and_what_came_before_is_delivered) {
  static const char* const cases[][3] = {
      {"--as u8", "65\\n\\n256\\n66", "line 3: \"256\" does not fit u8"},
      {"--as u8", "65\\n-1", "line 2: \"-1\" does not fit u8"},
      {"--as i8", "65\\n1.5", "line 2: \"1.5\" does not fit i8"},
      {"--as u8", "65\\n1,5", "line 2: \"1,5\" has 2 fields"},
      {"--as hex", "41\\n414", "line 2: \"4\" is not hex"},
      {"--as base64", "QQ==\\nQ!", "line 2: \"Q!\" is not base64"},
      {"--framed", "\\1\\0\\0\\0A\\5\\0\\0\\0ab", "value 2: the input ends after 2 of its 5"},
      {"--framed", "\\1\\0\\0\\0A\\5", "value 2: the input ends inside its length"},
      {"--framed", "\\1\\0\\0\\0Atext", "value 2: its length, 1954047348, is over the limit"},
      {"--json", "{\"text\":\"A\"}\\n{\"text\":", "line 2: bad JSON"},
      {"--json", "{\"text\":\"A\"}\\n[]", "line 2: it is not an object"},
      {"--json", "{\"text\":\"A\"}\\n{\"text\":1}", "line 2: \"text\" must be a string"},
      {"--json", "{\"text\":\"A\"}\\n{\"value\":1}", "line 2: it has no payload"},
      {"--json", "{\"text\":\"A\"}\\n{\"text\":\"\",\"base64\":\"\"}", "line 2: it has both"},
      {"--json", "{\"text\":\"A\"}\\n{\"text\":\"\",\"text\":\"\"}",
       "line 2: it has \"text\" twice"},
      {"--json", "{\"text\":\"A\"}\\n{\"text\":\"\",\"path\":\"/x/a.b\"}", "line 2: "},
      {"--json", "{\"text\":\"A\"}\\n{\"text\":\"\",\"path\":\"/x/a\\\\u0000\"}",
       "line 2: the path"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    job_t* sub = subscribe("/x");
    expect_error(run("printf '%s' | tracer-pub %s /x", cases[i][1], cases[i][0]), 1, cases[i][2]);
    expect(signalled(sub, SIGTERM), 0, "A\n");
  }
  expect_error(run("tracer-pub --wait-for 1 --as f32 /x 1e39"), 1,
               "MESSAGE: \"1e39\" does not fit");
  expect_error(run("tracer-pub --as f32,f32,f32 /x '1,5 2'"), 1, "\"5 2\" does not fit");
  expect_error(run("echo '{\"text\":\"\"}' | tracer-pub --json"), 1, "line 1: it has no \"path\"");
  expect_error(run("echo '{\"text\":\"\"}' | tracer-pub --json --realtime /x"), 1, "no \"time\"");
}

TEST(a_value_that_does_not_fit_as_fails_the_subscriber) {
  job_t* sub = subscribe("--as u8 /x");
  run("printf 'A\\nBC\\n' | tracer-pub /x");
  expect(expect_error(sub, 1, "/x: it has 2 bytes, but --as u8 takes 1"), 1, "65\n");
}

#define WITHOUT_TIME \
  "sed -E 's/,\"time\":\"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}[.][0-9]{9}Z\"//' out"

TEST(json_has_text_for_utf8_and_base64_otherwise_and_replays_exactly) {
  const char* lines =
      "{\"path\":\"/x\",\"text\":\"\"}\n"
      "{\"path\":\"/x\",\"text\":\"\\\"\\u0000é\"}\n"
      "{\"path\":\"/x\",\"base64\":\"/w==\"}\n"
      "{\"path\":\"/x\",\"base64\":\"7aCA\"}\n"
      "{\"path\":\"/x\",\"base64\":\"wIA=\"}\n";
  expect_ok(through("\\n\"\\0é\\n\\xff\\n\\xed\\xa0\\x80\\n\\xc0\\x80", "", "--json > out", 5));
  expect(run(WITHOUT_TIME "; mv out in"), 0, lines);
  job_t* sub = subscribe("-C 5 --json / > out");
  expect_ok(run("tracer-pub --json < in"));
  expect_ok(sub);
  expect(run(WITHOUT_TIME), 0, lines);
}

TEST(json_with_as_has_a_value) {
  expect_ok(
      through("{\"value\":[-1,\"nan\"]}", "--json --as i8,f32", "--json --as i8,f32 > out", 1));
  expect(run(WITHOUT_TIME), 0, "{\"path\":\"/x\",\"base64\":\"/wAAwH8=\",\"value\":[-1,null]}\n");
  expect_ok(through("{\"value\":65}", "--json --as u8", "--json --as u8 > out", 1));
  expect(run(WITHOUT_TIME), 0, "{\"path\":\"/x\",\"text\":\"A\",\"value\":65}\n");
}

TEST(json_input_may_be_untidy_and_stays_at_or_below_a_given_path) {
  expect(through("\\xef\\xbb\\xbf{\"Path\":\"/x/a\", \"TEXT\":\"1\",\"more\":{\"text\":[2]}}\\r\\n"
                 " \\r\\n{\"path\":\"/xy\",\"text\":\"2\",\"base64\":null}",
                 "--json", "-v", 2),
         0, "/x/a 1\n/x 2\n");
}

TEST(control_bytes_are_escaped_on_a_terminal) {
  job_t* plain = start_on_terminal("tracer-sub -v -C 1 /x");
  job_t* json = start_on_terminal("tracer-sub --json -C 1 /x");
  expect_ok(run("tracer-pub --wait-for 2 $'/x/\\a' $'\\e[2J\\xc2\\x9b\\xffé\\x7f'"));
  expect(plain, 0, "/x/\\x07 \\x1b[2J\\xc2\\x9b\\xffé\\x7f\r\n");
  await_out(json, "\"/x/\\u0007\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(lines_arrive_byte_for_byte),
      TOOL_TEST(crlf_equals_lf_even_when_split_across_reads),
      TOOL_TEST(a_file_or_all_of_stdin_is_one_value),
      TOOL_TEST(values_may_end_in_nul_or_follow_a_length),
      TOOL_TEST(as_turns_text_into_little_endian_bytes_and_back),
      TOOL_TEST(bad_input_names_its_line_and_what_came_before_is_delivered),
      TOOL_TEST(a_value_that_does_not_fit_as_fails_the_subscriber),
      TOOL_TEST(json_has_text_for_utf8_and_base64_otherwise_and_replays_exactly),
      TOOL_TEST(json_with_as_has_a_value),
      TOOL_TEST(json_input_may_be_untidy_and_stays_at_or_below_a_given_path),
      TOOL_TEST(control_bytes_are_escaped_on_a_terminal),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
