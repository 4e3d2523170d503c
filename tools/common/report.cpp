#include "common/report.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "common/stop.hpp"
#include "common/text.hpp"

namespace tr::tools {
namespace {

const char* tool_name = "";

// A closed standard descriptor would be reused for a socket. Opened the wrong way round, it stays
// taken and still fails when used.
void reserve_standard_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

void fail_with_errno(std::string_view what) {
  const std::string cause = std::generic_category().message(errno);
  throw failure_t(exit_t::failure, fmt::format("{}: {}", what, cause));
}

void say(std::string_view message) {
  std::string line = fmt::format("{}: ", tool_name);
  append_escaped(line, message);
  line += '\n';
  std::fputs(line.c_str(), stderr);
}

int run_tool(const char* name, exit_t (*body)(int, char**), int argc, char** argv) noexcept {
  tool_name = name;
  reserve_standard_descriptors();
  try {
    catch_stop_signals();
    return static_cast<int>(body(argc, argv));
  } catch (const failure_t& failure) {
    if (*failure.what() != 0) say(failure.what());
    return static_cast<int>(failure.code());
  } catch (const interrupted_t&) {
    die_by_stop_signal();
  } catch (const std::bad_alloc&) {
    say("out of memory");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return static_cast<int>(exit_t::failure);
}

}  // namespace tr::tools
