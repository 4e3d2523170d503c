/* Usage: soak SECONDS [SEED]. The seed fixes who is killed or stopped in each round, and what is
 * published. Time is counted in rounds, deadlines included, so the soak may itself be paused. */
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "shm/pattern.h"
#include "soak.h"

enum {
  ROUNDS_PER_SECOND = 10,
  ROUNDS_PER_MINUTE = 60 * ROUNDS_PER_SECOND,
  PATIENCE = ROUNDS_PER_MINUTE,
  LONG_STOP = 11 * ROUNDS_PER_SECOND, /* past every lease and deadline */
};

board_t* board;
static int board_file;
static char directory[] = "/tmp/tracer-soak-XXXXXX";
static char who[32] = "conductor";

typedef struct {
  pid_t pid;
  int stopped_for; /* rounds */
} process_t;
static process_t processes[SITES][ROLES];
static unsigned seed;
static long kills, stops;
/* A short soak is all warm-up, and so is held to wider bounds. */
static bool is_long;

#define FOR_EACH(first, end)               \
  for (int site = 0; site < SITES; ++site) \
    for (int role = first; role < (end); ++role)

static int remove_entry(const char* path, const struct stat* file, int type, struct FTW* walk) {
  (void)file, (void)type, (void)walk;
  return remove(path);
}

static void remove_directory(void) { (void)nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

void fail(const char* format, ...) {
  char reason[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  board->has_failed = true;
  (void)fprintf(stderr, "soak: FAILED with seed %u: %s: %s\n", board->seed, who, reason);
  if (board_file != STDIN_FILENO) remove_directory();
  _exit(1);
}

static void launch(int site, int role) {
  actor_t* actor = &board->actors[site][role];
  ++actor->life;
  for (int at = 0; at < MOST_OUTPUTS; ++at) actor->published[at] = 0;
  for (int at = 0; at < MOST_INPUTS; ++at) actor->heard[at].life = 0;
  char part[] = {(char)('0' + site), (char)('0' + role), 0};
  char* arguments[] = {"soak", "--play", part, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, board_file, STDIN_FILENO);
  process_t* process = &processes[site][role];
  *process = (process_t){0};
  const int error =
      posix_spawn(&process->pid, "/proc/self/exe", &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start a process: %s", strerror(error));
}

static void reap(int site, int role, int options, int wanted_status) {
  process_t* process = &processes[site][role];
  int status;
  if (process->pid == 0 || waitpid(process->pid, &status, options) != process->pid) return;
  *process = (process_t){0};
  if (status != wanted_status) {
    fail("%s %s ended with status %#x", site_names[site], cast[role].name, status);
  }
}

static void slay(int site, int role) {
  kill(processes[site][role].pid, SIGKILL);
  reap(site, role, 0, SIGKILL);
  ++kills;
}

static void pass_round(void) {
  usleep(1000000 / ROUNDS_PER_SECOND);
  if (board->has_failed) fail("an actor failed");
  FOR_EACH(0, ROLES) {
    process_t* process = &processes[site][role];
    reap(site, role, WNOHANG, board->phase == OVER ? 0 : -1);
    if (process->stopped_for == 1) kill(process->pid, SIGCONT);
    if (process->stopped_for > 0) --process->stopped_for;
  }
}

static int draw(int count) { return rand_r(&seed) % count; }

static void strike(int site) {
  const int victim = SURVIVORS + draw(ROLES - SURVIVORS);
  /* One that is stopped is mostly left, so that its backlogs fill and its leases end. */
  if (draw(processes[site][victim].stopped_for > 0 ? 40 : 4) == 0) {
    slay(site, victim);
    launch(site, victim);
    /* Some die while they start, join or shake hands. */
    if (draw(4) == 0) {
      usleep(draw(12000));
      slay(site, victim);
      launch(site, victim);
    }
  }
  process_t* process = &processes[site][draw(3) == 0 ? draw(ROLES) : victim];
  if (draw(12) == 0 && process->stopped_for == 0) {
    process->stopped_for = draw(20) == 0 ? LONG_STOP : 1 + draw(2 * ROUNDS_PER_SECOND);
    kill(process->pid, SIGSTOP);
    ++stops;
  }
}

/* Returns the median of the readings in its last third. */
static reading_t storm(long rounds) {
  static long rounds_played;
  reading_t* readings = calloc(rounds, sizeof *readings);
  board->phase = STORM;
  FOR_EACH(SURVIVORS, SERVER) launch(site, role);
  for (long round = 0; round < rounds; ++round) {
    for (int site = 0; site < SITES; ++site) strike(site);
    pass_round();
    readings[round] = read_gauges();
    if (++rounds_played % ROUNDS_PER_MINUTE != 0) continue;
    printf("minute %2ld: %5ld kills, %4ld stops; ", rounds_played / ROUNDS_PER_MINUTE, kills,
           stops);
    const long count = round < ROUNDS_PER_MINUTE ? round + 1 : ROUNDS_PER_MINUTE;
    const reading_t typical = median(readings + round + 1 - count, count);
    print_heaps(&typical);
  }
  const reading_t late = median(readings + (rounds * 2 / 3), rounds - (rounds * 2 / 3));
  free(readings);
  FOR_EACH(SURVIVORS, ROLES) slay(site, role);
  FOR_EACH(0, SURVIVORS) {
    kill(processes[site][role].pid, SIGCONT);
    processes[site][role].stopped_for = 0;
  }
  return late;
}

static bool has_arrived(int site, const input_t* input, const heard_t* heard) {
  if (input->role >= SURVIVORS && board->phase == CALM) {
    return input->role != SERVER || heard->life == board->actors[site][SERVER].life;
  }
  if (input->role >= SURVIVORS) {
    return heard->is_down || heard->life == 0 || (input->flags & RELAYED);
  }
  if (heard->is_down) return board->phase == SILENCE;
  const unsigned published = board->actors[site][input->role].published[input->output];
  return heard->life != 0 && (board->phase == CALM || heard->last == published);
}

/* In silence, each survivor must get every last value, or be told why not. In calm, each stream
 * between survivors must flow again. */
static void enter(phase_t phase) {
  board->phase = phase;
  /* With a server to dial, no survivor is redialling or has values queued. */
  if (phase == CALM) FOR_EACH(SERVER, ROLES) launch(site, role);
  long rounds = 0;
  FOR_EACH(0, SURVIVORS) {
    while (board->actors[site][role].phase_seen != phase) {
      if (++rounds > PATIENCE) fail("%s %s hangs", site_names[site], cast[role].name);
      pass_round();
    }
  }
  FOR_EACH(0, ROLES) {
    for (int at = 0; processes[site][role].pid != 0 && cast[role].inputs[at].path; ++at) {
      const input_t* input = &cast[role].inputs[at];
      const heard_t* heard = &board->actors[site][role].heard[at];
      while (!has_arrived(site, input, heard)) {
        if (++rounds > PATIENCE) {
          fail("%s %s is stuck at value %u of %s", site_names[site], cast[role].name, heard->last,
               input->path);
        }
        pass_round();
      }
    }
  }
}

static bounds_t rest_bounds(void) { return is_long ? AT_REST : WARMING_UP; }

/* Waits until the survivors hold no more descriptors than when `fresh`, and no more memory than
 * when `early`, if that is given. */
static reading_t rest(const reading_t* fresh, const reading_t* early) {
  enter(SILENCE);
  enter(CALM);
  for (long rounds = is_long ? -LONG_STOP : 0;; ++rounds) {
    pass_round();
    if (rounds < 0) continue;
    const reading_t now = read_gauges();
    if (has_settled(fresh, &now) && (!early || is_flat(early, &now, rest_bounds()))) return now;
    if (rounds == PATIENCE) {
      print_comparison("At rest", early ? early : fresh, &now, rest_bounds());
      fail("the survivors hold more than they did");
    }
  }
}

static void print_traffic(void) {
  long received = 0, large = 0, lost = 0, resumed = 0;
  FOR_EACH(0, ROLES) {
    for (int at = 0; cast[role].inputs[at].path; ++at) {
      const heard_t* heard = &board->actors[site][role].heard[at];
      if (is_long && heard->large == 0) {
        fail("%s got no large value on %s", cast[role].name, cast[role].inputs[at].path);
      }
      received += heard->received;
      large += heard->large;
      lost += heard->lost;
      resumed += heard->resumed;
    }
  }
  printf(
      "\n%ld kills, %ld stops; %ld values checked, %ld of them large; %ld counted lost, %ld "
      "outages\n",
      kills, stops, received, large, lost, resumed);
  if (is_long && (lost == 0 || resumed == 0)) fail("the storm made no gaps to check");
}

static void conduct(long rounds) {
  is_long = rounds >= 10 * ROUNDS_PER_MINUTE;
  board->phase = CALM;
  FOR_EACH(0, SURVIVORS) launch(site, role);
  enter(CALM);
  pass_round();
  const reading_t fresh = read_gauges();

  const reading_t early_storm = storm(rounds / 4);
  const reading_t early = rest(&fresh, NULL);
  const reading_t late_storm = storm(rounds - (rounds / 4));

  if (is_long) print_comparison("Early, late in storm", &early_storm, &late_storm, IN_STORM);
  const reading_t late = rest(&fresh, &early);
  print_comparison("Early, late at rest", &early, &late, rest_bounds());
  print_traffic();
  if (is_long && !is_flat(&early_storm, &late_storm, IN_STORM)) fail("the survivors have grown");

  board->phase = OVER;
  FOR_EACH(0, ROLES) {
    for (long waited = 0; processes[site][role].pid != 0; ++waited) {
      if (waited == PATIENCE) fail("%s %s does not end", site_names[site], cast[role].name);
      pass_round();
    }
  }
}

static void reserve_url(char* url, const char* scheme) {
  unsigned port;
  if (reserve_port(&port) < 0) fail("cannot reserve a port");
  (void)snprintf(url, sizeof board->urls[0][0], "%s://127.0.0.1:%u", scheme, port);
}

int main(int argc, char** argv) {
  const bool is_actor = argc == 3 && strcmp(argv[1], "--play") == 0;
  const long rounds = argc > 1 ? (long)(strtod(argv[1], NULL) * ROUNDS_PER_SECOND) : 0;
  if (!is_actor && (argc > 3 || rounds < ROUNDS_PER_SECOND)) {
    (void)fprintf(stderr, "Usage: soak SECONDS [SEED]\n");
    return 2;
  }
  board_file = is_actor ? STDIN_FILENO : memfd_create("soak-board", MFD_CLOEXEC);
  if (ftruncate(board_file, sizeof *board) != 0) return 1;
  board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, board_file, 0);
  if (board == MAP_FAILED) return 1;
  if (is_actor) {
    const int site = argv[2][0] - '0';
    const int role = argv[2][1] - '0';
    (void)snprintf(who, sizeof who, "%s %s", site_names[site], cast[role].name);
    play(site, role);
    return 0;
  }

  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  seed = board->seed = argc > 2 ? strtoul(argv[2], NULL, 10) : (unsigned)time(NULL);
  printf("soak: %ld rounds, seed %u\n", rounds, seed);
  if (!mkdtemp(directory)) fail("cannot make %s", directory);
  setenv("TRACER_RUNTIME_DIR", directory, 1);
  for (int site = 0; site < SITES; ++site) {
    for (int at = 0; at < ADDRESSES; ++at)
      reserve_url(board->urls[site][at], at % 2 ? "ws" : "tcp");
  }
  conduct(rounds);
  remove_directory();
  return 0;
}
