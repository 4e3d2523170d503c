#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace tr::bench {

/// What `run` returns in a process of its own, so that no run finds memory that another has freed.
template <class Run>
auto run_apart(Run run) {
  using result_t = decltype(run());
  void* shared =
      mmap(nullptr, sizeof(result_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = shared != MAP_FAILED ? fork() : -1;
  if (child == 0) {
    try {
      *static_cast<result_t*>(shared) = run();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "tracer-bench: %s\n", error.what());
      _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error("a run failed");
  const result_t result = *static_cast<result_t*>(shared);
  munmap(shared, sizeof(result_t));
  return result;
}

}  // namespace tr::bench
