/* What the survivors hold, and how much more they may hold late than early. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shm/pattern.h"
#include "soak.h"

static const char* const gauge_names[GAUGES] = {"heap KiB",    "RSS KiB", "shared KiB", "mappings",
                                                "descriptors", "threads", "files"};

/* At rest no victim is alive. In the storm, medians are compared. */
static const long growth_allowed[][SITES][GAUGES] = {
    [AT_REST][CACHED] = {4096, 6144, 256, 4, 0, 0, 0},
    [AT_REST][UNCACHED] = {64, 4096, 256, 4, 0, 0, 0},
    [IN_STORM][CACHED] = {4096, 8192, 4096, 8, 6, 0, 2},
    [IN_STORM][UNCACHED] = {1024, 6144, 1024, 8, 2, 0, 2},
    [WARMING_UP][CACHED] = {16384, 20480, 256, 16, 0, 0, 0},
    [WARMING_UP][UNCACHED] = {1024, 16384, 256, 16, 0, 0, 0},
};

/* A sanitizer's runtime maps and touches memory of its own as it goes. */
static bool is_judged(int gauge) { return !SANITIZED || (gauge != RSS && gauge != MAPPINGS); }

static long count_files(int site) {
  char path[256];
  (void)snprintf(path, sizeof path, "%s/%s", getenv("TRACER_RUNTIME_DIR"), site_names[site]);
  DIR* directory = opendir(path);
  if (!directory) fail("cannot list %s", path);
  long count = -2; /* . and .. */
  while (readdir(directory)) ++count;
  closedir(directory);
  return count;
}

void measure(actor_t* self, int site) {
  self->gauges[HEAP] = heap_kib();
  self->gauges[RSS] = memory_kib(getpid(), "VmRSS:");
  self->gauges[SHARED] = memory_kib(getpid(), "RssShmem:");
  self->gauges[MAPPINGS] = count_mappings("");
  self->gauges[DESCRIPTORS] = count_descriptors();
  self->gauges[THREADS] = memory_kib(getpid(), "Threads:");
  self->gauges[FILES] = count_files(site);
}

#define FOR_EACH_SURVIVOR                  \
  for (int site = 0; site < SITES; ++site) \
    for (int role = 0; role < SURVIVORS; ++role)
#define FOR_EACH_GAUGE FOR_EACH_SURVIVOR for (int gauge = 0; gauge < GAUGES; ++gauge)

reading_t read_gauges(void) {
  reading_t reading;
  FOR_EACH_GAUGE reading.of[site][role][gauge] = board->actors[site][role].gauges[gauge];
  return reading;
}

static int ascending(const void* left, const void* right) {
  return (*(const long*)left > *(const long*)right) - (*(const long*)left < *(const long*)right);
}

reading_t median(const reading_t* readings, size_t count) {
  reading_t middle;
  long* column = calloc(count, sizeof *column);
  FOR_EACH_GAUGE {
    for (size_t at = 0; at < count; ++at) column[at] = readings[at].of[site][role][gauge];
    qsort(column, count, sizeof *column, ascending);
    middle.of[site][role][gauge] = column[count / 2];
  }
  free(column);
  return middle;
}

static bool has_grown(const reading_t* early, const reading_t* late, bounds_t bounds, int site,
                      int role, int gauge) {
  const long growth = late->of[site][role][gauge] - early->of[site][role][gauge];
  return is_judged(gauge) && growth > growth_allowed[bounds][site][gauge];
}

bool is_flat(const reading_t* early, const reading_t* late, bounds_t bounds) {
  FOR_EACH_GAUGE if (has_grown(early, late, bounds, site, role, gauge)) return false;
  return true;
}

bool has_settled(const reading_t* fresh, const reading_t* now) {
  FOR_EACH_GAUGE {
    if (gauge >= DESCRIPTORS && has_grown(fresh, now, AT_REST, site, role, gauge)) return false;
  }
  return true;
}

void print_comparison(const char* title, const reading_t* early, const reading_t* late,
                      bounds_t bounds) {
  printf("\n%-20s", title);
  for (int gauge = 0; gauge < GAUGES; ++gauge) printf(" %13s ", gauge_names[gauge]);
  FOR_EACH_SURVIVOR {
    printf("\n%-8s %-11s", site_names[site], cast[role].name);
    for (int gauge = 0; gauge < GAUGES; ++gauge) {
      printf(" %6ld %6ld%c", early->of[site][role][gauge], late->of[site][role][gauge],
             has_grown(early, late, bounds, site, role, gauge) ? '!' : ' ');
    }
    if (role != SURVIVORS - 1) continue;
    printf("\n%-20s", "  may grow by");
    for (int gauge = 0; gauge < GAUGES; ++gauge) {
      printf(is_judged(gauge) ? " %13ld " : "           any ", growth_allowed[bounds][site][gauge]);
    }
  }
  printf("\n");
}

void print_heaps(const reading_t* reading) {
  printf("heaps in KiB:");
  FOR_EACH_SURVIVOR printf(" %6ld", reading->of[site][role][HEAP]);
  printf("\n");
}
