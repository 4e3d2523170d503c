#define _GNU_SOURCE
#include "shell.h"

#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <regex.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kMostJobs = 512, kDeadlineMs = 180000, kReadBytes = 65536 };

static job_t jobs[kMostJobs];
static size_t job_count;
static char scratch[64];

static void close_once(int* fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

static job_t* spawn(char* command, const int out[2]) {
  int in[2];
  int err[2];
  assert_true(job_count < kMostJobs);
  assert_int_equal(pipe2(in, O_CLOEXEC), 0);
  assert_int_equal(pipe2(err, O_CLOEXEC), 0);
  const pid_t pid = fork();
  assert_true(pid >= 0);
  setpgid(pid, 0);
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(err[1], STDERR_FILENO);
    execlp("bash", "bash", "-o", "pipefail", "-c", command, NULL);
    _exit(127);
  }
  close(in[0]);
  close(out[1]);
  close(err[1]);
  jobs[job_count] =
      (job_t){command, pid, in[1], {out[0], strdup(""), 0}, {err[0], strdup(""), 0}, 0, 0};
  return &jobs[job_count++];
}

static job_t* spawn_formatted(const char* prefix, const char* format, va_list arguments) {
  char* rest = NULL;
  char* command = NULL;
  int out[2];
  assert_true(vasprintf(&rest, format, arguments) >= 0);
  assert_true(asprintf(&command, "%s%s", prefix, rest) >= 0);
  free(rest);
  assert_int_equal(pipe2(out, O_CLOEXEC), 0);
  return spawn(command, out);
}

job_t* start(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  job_t* job = spawn_formatted("", format, arguments);
  va_end(arguments);
  return job;
}

job_t* run(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  job_t* job = spawn_formatted("", format, arguments);
  va_end(arguments);
  return finish(job);
}

job_t* subscribe(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  job_t* job = spawn_formatted("exec tracer-sub --ready ", format, arguments);
  va_end(arguments);
  await_err(job, "ready\n");
  return job;
}

job_t* serve(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  job_t* job = spawn_formatted("exec tracer-node ", format, arguments);
  va_end(arguments);
  await_err(job, "listening on ");
  return job;
}

job_t* run_until(const char* text, const char* format, ...) {
  char* command = NULL;
  va_list arguments;
  va_start(arguments, format);
  assert_true(vasprintf(&command, format, arguments) >= 0);
  va_end(arguments);
  setenv("AWAITED", text, 1);
  job_t* job =
      run("until out=$(%s); [[ $out$'\\n' == *\"$AWAITED\"* ]]; do "
          "((SECONDS < 60)) || { echo \"$out\"; exit 1; }; sleep 0.05; done; echo \"$out\"",
          command);
  free(command);
  return expect_ok(job);
}

job_t* start_on_terminal(const char* command) {
  const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  assert_true(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
  const int ends[2] = {master, open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC)};
  return spawn(strdup(command), ends);
}

static void report(const job_t* job, const char* problem) {
  print_error("$ %.900s\nstatus %d\n", job->command, job->status);
  print_error("stdout: %.900s\n", job->out.text);
  print_error("stderr: %.900s\n", job->err.text);
  fail_msg("expected: %.400s", problem);
}

/* Reads what any job has written, so that none waits for the test. */
static void pump(const job_t* awaited) {
  struct pollfd fds[2 * kMostJobs];
  capture_t* captures[2 * kMostJobs];
  nfds_t count = 0;
  for (size_t i = 0; i < 2 * job_count; ++i) {
    captures[count] = i % 2 == 0 ? &jobs[i / 2].out : &jobs[i / 2].err;
    fds[count] = (struct pollfd){captures[count]->fd, POLLIN, 0};
    if (fds[count].fd >= 0) ++count;
  }
  if (poll(fds, count, kDeadlineMs) == 0) report(awaited, "progress");
  for (nfds_t i = 0; i < count; ++i) {
    if (fds[i].revents == 0) continue;
    capture_t* capture = captures[i];
    char* grown = realloc(capture->text, capture->size + kReadBytes + 1);
    if (grown == NULL) abort();
    capture->text = grown;
    const ssize_t got = read(capture->fd, capture->text + capture->size, kReadBytes);
    if (got <= 0) close_once(&capture->fd);
    if (got > 0) capture->size += (size_t)got;
    capture->text[capture->size] = 0;
  }
}

static void await_text(job_t* job, const capture_t* capture, const char* text) {
  while (memmem(capture->text, capture->size, text, strlen(text)) == NULL) {
    if (capture->fd < 0) report(job, text);
    pump(job);
  }
}

void await_out(job_t* job, const char* text) { await_text(job, &job->out, text); }
void await_err(job_t* job, const char* text) { await_text(job, &job->err, text); }

const char* await_url(job_t* job) {
  static char url[320];
  await_err(job, "listening on ");
  assert_int_equal(sscanf(strstr(job->err.text, "listening on "), "listening on %319[^?\n]", url),
                   1);
  return url;
}

#define SCRAPE                                                                  \
  "exec 3<> /dev/tcp/127.0.0.1/%d && printf 'GET /metrics HTTP/1.1\\r\\nHost: " \
  "localhost\\r\\n\\r\\n' >&3 && cat <&3"

static int web_port(job_t* node) {
  static const char kLead[] = "console at http://127.0.0.1:";
  await_err(node, kLead);
  return atoi(strstr(node->err.text, kLead) + strlen(kLead));
}

long metric(job_t* node, const char* name) {
  char lead[128];
  job_t* scrape = expect_ok(run(SCRAPE, web_port(node)));
  snprintf(lead, sizeof lead, "\n%s ", name);
  const char* line = strstr(scrape->out.text, lead);
  if (line == NULL) report(scrape, name);
  return line != NULL ? atol(line + strlen(lead)) : -1;
}

void await_metric(job_t* node, const char* name, long value) {
  char line[128];
  snprintf(line, sizeof line, "\n%s %ld\n", name, value);
  run_until(line, SCRAPE " | grep -v '^#'", web_port(node));
}

void write_file(const char* name, const char* text) {
  FILE* file = fopen(name, "we");
  assert_true(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

void feed(job_t* job, const char* text) {
  assert_int_equal(write(job->input, text, strlen(text)), strlen(text));
}

void end_input(job_t* job) { close_once(&job->input); }

job_t* signalled(job_t* job, int number) {
  assert_true(job->pid > 0);
  assert_int_equal(kill(job->pid, number), 0);
  return job;
}

job_t* freeze(job_t* job) {
  int status = 0;
  waitpid(signalled(job, SIGSTOP)->pid, &status, WUNTRACED);
  assert_true(WIFSTOPPED(status));
  return job;
}

job_t* finish(job_t* job) {
  if (job->pid == 0) return job;
  close_once(&job->input);
  while (job->out.fd >= 0 || job->err.fd >= 0) pump(job);
  int status = 0;
  struct rusage usage;
  assert_int_equal(wait4(job->pid, &status, 0, &usage), job->pid);
  job->pid = 0;
  job->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  job->peak_kib = usage.ru_maxrss;
  if (strstr(job->err.text, "Sanitizer") || strstr(job->err.text, "runtime error")) {
    report(job, "no sanitizer report");
  }
  return job;
}

job_t* expect(job_t* job, int status, const char* out) {
  if (finish(job)->status != status) report(job, "another status");
  if (out && (job->out.size != strlen(out) || strcmp(job->out.text, out) != 0)) report(job, out);
  return job;
}

job_t* expect_ok(job_t* job) { return expect(job, 0, NULL); }

static int has_line(job_t* job, const char* pattern) {
  regex_t compiled;
  assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
  const int found = regexec(&compiled, finish(job)->out.text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return found;
}

job_t* expect_line(job_t* job, const char* pattern) {
  if (!has_line(job, pattern)) report(job, pattern);
  return job;
}

job_t* expect_no_line(job_t* job, const char* pattern) {
  if (has_line(job, pattern)) report(job, "no line that matches");
  return job;
}

job_t* expect_error(job_t* job, int status, const char* part_of_one_line) {
  const char* line = expect(job, status, NULL)->err.text;
  if (strncmp(line, "ready\n", 6) == 0) line += 6;
  if (!strstr(line, part_of_one_line)) report(job, part_of_one_line);
  if (strchr(line, '\n') != line + strlen(line) - 1) report(job, "one line on stderr");
  return job;
}

int enter_scratch(void** state) {
  (void)state;
  signal(SIGPIPE, SIG_IGN);
  /* Not under TMPDIR, which may be too long for a socket's address. */
  snprintf(scratch, sizeof scratch, "/tmp/tracer-tools-XXXXXX");
  if (mkdtemp(scratch) == NULL || chdir(scratch) != 0) return -1;
  return unsetenv("TRACER_DOMAIN") + setenv("TRACER_RUNTIME_DIR", scratch, 1);
}

static int remove_entry(const char* path, const struct stat* info, int kind, struct FTW* walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path);
}

int leave_scratch(void** state) {
  (void)state;
  for (; job_count > 0; --job_count) {
    job_t* job = &jobs[job_count - 1];
    if (job->pid > 0 && kill(-job->pid, SIGKILL) == 0) waitpid(job->pid, NULL, 0);
    close_once(&job->input);
    close_once(&job->out.fd);
    close_once(&job->err.fd);
    free(job->command);
    free(job->out.text);
    free(job->err.text);
  }
  return chdir("/") + nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
