#include "shell.h"

#define WITHOUT_TIMES "sed -E 's/\"time\":\"[^\"]*\",//' "

/* Nine values on three paths, in three bursts with pauses between. */
static void record(void) {
  job_t* recorder = subscribe("--json -C 9 /a /b /c/d > run.jsonl");
  expect_ok(
      run("for pause in 0 0.2 0.6; do sleep $pause; tracer-pub /a \"at $pause\"; "
          "tracer-pub --as hex /b 00ff0a; tracer-pub /c/d/e ''; done"));
  expect_ok(recorder);
}

TEST(a_replay_has_the_recorded_paths_bytes_and_spacing) {
  record();
  job_t* recorder = subscribe("--json -C 10 / > again.jsonl");
  expect_ok(
      run("date +%%s%%N > began; tracer-pub --json --realtime < run.jsonl && tracer-pub /end 1"));
  expect_ok(recorder);
  expect_ok(run("cmp <(" WITHOUT_TIMES "run.jsonl) <(head -n 9 again.jsonl | " WITHOUT_TIMES ")"));
  /* A busy machine can make a value late, and nothing may make one early. */
  expect(
      run("times() { cut -d '\"' -f 8 $1 | head -n 9 | date -f - +%%s%%N; }; "
          "first=$(times run.jsonl | sed -n 1p); paste <(times run.jsonl) <(times again.jsonl) | "
          "while read -r old new; do late=$((new - $(< began) - (old - first))); "
          "((late >= 0 && late < 20000000000)) && echo kept; done | wc -l"),
      0, "9\n");
}

TEST(a_recording_cut_short_replays_up_to_its_last_whole_line) {
  record();
  job_t* recorder = subscribe("--json -C 9 / > again.jsonl");
  expect_error(run("head -c -9 run.jsonl | tracer-pub --json --realtime"), 1, "line 9");
  expect_ok(run("tracer-pub /end 1"));
  expect_ok(recorder);
  expect_ok(run("cmp <(head -n 8 run.jsonl | " WITHOUT_TIMES
                ") <(grep -v /end again.jsonl | " WITHOUT_TIMES ")"));
}

TEST(a_day_that_its_month_lacks_is_not_a_time) {
  const char* replay =
      "echo '{\"path\":\"/a\",\"time\":\"%sT12:00:00Z\",\"text\":\"1\"}' | tracer-pub --json "
      "--realtime";
  expect_error(run(replay, "2026-02-29"), 1, "is not a time");
  expect_error(run(replay, "2026-04-31"), 1, "is not a time");
  expect_ok(run(replay, "2024-02-29"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(a_replay_has_the_recorded_paths_bytes_and_spacing),
      TOOL_TEST(a_recording_cut_short_replays_up_to_its_last_whole_line),
      TOOL_TEST(a_day_that_its_month_lacks_is_not_a_time),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
