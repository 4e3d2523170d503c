/* Runs the tools as a user does, from bash, in a scratch directory with a domain of its own.
 * Every wait is for an event, and fails the test after a generous deadline. */
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
/* After the headers that it needs. */
#include <cmocka.h>

typedef struct {
  int fd;
  char* text;
  size_t size;
} capture_t;

typedef struct {
  char* command;
  pid_t pid;
  int input;
  capture_t out, err;
  int status; /* the exit status, or minus the signal */
  long peak_kib;
} job_t;

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Starts a command. Begin it with "exec" to signal the tool itself. */
PRINTF_LIKE job_t* start(const char* format, ...);
/* Runs a command to its end, with empty input. */
PRINTF_LIKE job_t* run(const char* format, ...);
/* Starts tracer-sub with these arguments, and waits until it is ready. */
PRINTF_LIKE job_t* subscribe(const char* format, ...);
/* Starts tracer-node with these arguments, which must open a listener, and waits for that. */
PRINTF_LIKE job_t* serve(const char* format, ...);
/* Runs a command again and again, until what it prints has `text`. */
__attribute__((format(printf, 2, 3))) job_t* run_until(const char* text, const char* format, ...);
/* Starts a command whose stdout is a terminal. */
job_t* start_on_terminal(const char* command);

void feed(job_t* job, const char* text);
void end_input(job_t* job);
void await_out(job_t* job, const char* text);
void await_err(job_t* job, const char* text);
/* The URL that a job listening on port 0 was given. */
const char* await_url(job_t* job);
/* The value of a metric, such as "tracer_vertices", of a tracer-node with --web. */
long metric(job_t* node, const char* name);
void await_metric(job_t* node, const char* name, long value);
void write_file(const char* name, const char* text);
/* Stops the job with SIGSTOP, and returns once it has stopped. */
job_t* freeze(job_t* job);
job_t* signalled(job_t* job, int number);
/* Closes the job's input and waits for its end. */
job_t* finish(job_t* job);

/* These finish the job. NULL is any output. */
job_t* expect(job_t* job, int status, const char* out);
job_t* expect_error(job_t* job, int status, const char* part_of_one_line);
job_t* expect_ok(job_t* job);
/* Some line of stdout matches the extended regular expression; or none does. */
job_t* expect_line(job_t* job, const char* pattern);
job_t* expect_no_line(job_t* job, const char* pattern);

int enter_scratch(void** state);
int leave_scratch(void** state);
#define TOOL_TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)
#define TEST(name) static void name(void** state __attribute__((unused)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
