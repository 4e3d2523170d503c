#include "arm.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fcntl.h>
#include <stdexcept>

namespace tr::bench {
namespace {

std::vector<arm_t>& registry() {
  static std::vector<arm_t> arms;
  return arms;
}

}  // namespace

void receiver_t::stop() const {
  if (!checker.fault().empty()) fail(checker.fault());
  on_last();
}

void receiver_t::accept_other(const void* data, std::size_t len) {
  checker_t& other = other_sizes[turn - 1];
  if (!other.check(data, len)) fail(other.fault());
  turn = turn == other_sizes.size() ? 0 : turn + 1;
}

std::uint64_t receiver_t::received() const {
  std::uint64_t values = checker.received();
  for (const checker_t& other : other_sizes) values += other.received();
  return values;
}

void setup_t::make_certificate() const {
  std::vector<std::string> words{"openssl",
                                 "req",
                                 "-x509",
                                 "-newkey",
                                 "ec",
                                 "-pkeyopt",
                                 "ec_paramgen_curve:P-256",
                                 "-noenc",
                                 "-subj",
                                 "/CN=bench",
                                 "-addext",
                                 "subjectAltName=IP:" + host,
                                 "-addext",
                                 "basicConstraints=CA:FALSE",
                                 "-keyout",
                                 key(),
                                 "-out",
                                 certificate()};
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t quietly;
  posix_spawn_file_actions_init(&quietly);
  posix_spawn_file_actions_addopen(&quietly, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, arguments[0], &quietly, nullptr, arguments.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  posix_spawn_file_actions_destroy(&quietly);
  if (status != 0) fail("cannot make a certificate; TLS rows need the openssl program");
}

bool add_arms(std::initializer_list<arm_t> arms) {
  registry().insert(registry().end(), arms);
  return true;
}

const std::vector<arm_t>& all_arms() { return registry(); }

const arm_t& find_arm(const std::string& name, const row_t& row) {
  for (const arm_t& arm : registry()) {
    if (arm.name == name && arm.runs(row)) return arm;
  }
  throw std::runtime_error("this build has no such arm; build both sides with the same peers");
}

}  // namespace tr::bench
