// Command-line tools from the PATH: Tracer's, and mosquitto's with QoS 0 and a broker. A subscriber
// runs throughout, and each line that it prints is checked. Each batch starts a publisher.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/os.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <list>
#include <thread>

#include "arm.hpp"
#include "socket.hpp"

namespace tr::bench {
namespace {

using words_t = std::vector<std::string>;

/// A program, which dies with this object and with this process.
class program_t {
 public:
  program_t(words_t words, int in, int out) : name_(words[0]) {
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    pid_ = static_cast<pid_t>(check_errno(start(arguments.data(), in, out), "vfork"));
  }
  program_t(const program_t&) = delete;
  ~program_t() {
    if (pid_ != 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }

  bool succeeds() {
    int status = -1;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return status == 0;
  }
  void finish() {
    if (!succeeds()) fail(name_ + " failed");
  }

 private:
  // With vfork, since copying this process's many libraries would count against a short program.
  static pid_t start(char** arguments, int in, int out) {
    const pid_t pid = vfork();
    if (pid != 0) return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(out, STDERR_FILENO);
    execvp(arguments[0], arguments);
    _exit(EXIT_FAILURE);
  }

  std::string name_;
  pid_t pid_;
};

struct pipe_t {
  pipe_t() {
    std::array<int, 2> ends{};
    check_errno(pipe2(ends.data(), O_CLOEXEC), "pipe");
    out = ends[0];
    in = ends[1];
  }
  pipe_t(const pipe_t&) = delete;
  ~pipe_t() {
    close(out);
    close(in);
  }
  int out;
  int in;
};

/// Publishes the numbers from 1, as `seq` prints them or from a file in another form.
class tools_t : public endpoint_t {
 public:
  explicit tools_t(const setup_t& setup) : lines_(setup.row.lines) {}

  std::size_t batch() const override { return lines_; }

  void send(source_t&, std::size_t count) override {
    std::list<program_t> programs;
    if (count == 1) {
      programs.emplace_back(one_shot_, STDIN_FILENO, publisher_output_);
    } else if (input_.empty()) {
      const pipe_t numbers;
      programs.emplace_back(words_t{"seq", std::to_string(count)}, STDIN_FILENO, numbers.in);
      programs.emplace_back(publisher_, numbers.out, publisher_output_);
    } else {
      const fmt::file file(input_, fmt::file::RDONLY);
      programs.emplace_back(publisher_, file.descriptor(), publisher_output_);
    }
    for (std::size_t number = 1; number <= count; ++number) {
      const fmt::format_int digits(number);
      std::string_view line = next_line();
      const bool has_suffix = line.ends_with(suffix_);
      if (has_suffix) line.remove_suffix(suffix_.size());
      if (has_prefix_) line.remove_prefix(line.rfind('"') + 1);
      if (!has_suffix || line != std::string_view(digits.data(), digits.size())) {
        fail(fmt::format("line {} is {}", number, line));
      }
    }
    for (program_t& program : programs) program.finish();
  }

 protected:
  void subscribe(words_t words) {
    running_.emplace_back(std::move(words), STDIN_FILENO, printed_.in);
    if (const std::string_view line = next_line(); line != "ready") fail(line);
  }

  void write_input(const std::string& path, std::string_view before, std::string_view after) {
    auto file = fmt::output_file(input_ = path);
    for (std::size_t number = 1; number <= lines_; ++number) {
      file.print("{}{}{}\n", before, number, after);
    }
  }

  words_t publisher_;  // of the lines on its input
  words_t one_shot_;
  int publisher_output_ = STDERR_FILENO;
  bool has_prefix_ = false;  // of a printed line, up to a quote
  std::string_view suffix_;
  pipe_t printed_;
  std::list<program_t> running_;

 private:
  std::string_view next_line() {
    std::size_t end;
    while ((end = unread_.find('\n')) == std::string_view::npos) {
      const std::size_t kept = unread_.size();
      std::memmove(buffer_.data(), unread_.data(), kept);
      const long got =
          check_errno(read(printed_.out, &buffer_[kept], buffer_.size() - kept), "read");
      unread_ = {buffer_.data(), kept + static_cast<std::size_t>(got)};
    }
    return std::exchange(unread_, unread_.substr(end + 1)).substr(0, end);
  }

  std::size_t lines_;
  std::string input_;
  std::array<char, 65536> buffer_{};
  std::string_view unread_{buffer_.data(), 0};
};

class tracer_tools_t : public tools_t {
 public:
  explicit tracer_tools_t(const setup_t& setup) : tools_t(setup) {
    setenv("TRACER_RUNTIME_DIR", setup.directory.c_str(), 1);
    words_t subscriber{"tracer-sub", "--ready", "/bench"};
    publisher_ = {"tracer-pub", "/bench"};
    one_shot_ = {"tracer-pub", "/bench", "1"};
    const std::string& series = setup.row.series;
    const std::string input = setup.directory + "/input";
    if (series == "shell/pub-json") {
      write_input(input, R"({"path":"/bench","time":"2027-01-04T12:00:00.123456789Z","text":")",
                  "\"}");
      publisher_.emplace_back("--json");
    } else if (series == "shell/as-f64") {
      write_input(input, "", suffix_ = ".5");
      publisher_.emplace_back("--as=f64");
      subscriber.emplace_back("--as=f64");
    } else if (!series.empty()) {
      write_input(input, "", "");
    }
    if (series == "shell/sub-json") {
      subscriber.emplace_back("--json");
      has_prefix_ = true;
      suffix_ = "\"}";
    }
    subscribe(subscriber);
  }
};

class mosquitto_t : public tools_t {
 public:
  explicit mosquitto_t(const setup_t& setup) : tools_t(setup) {
    const std::string port = socket_t::listen_tcp("127.0.0.1", "0").local_address().second;
    const std::string config = setup.directory + "/mosquitto.conf";
    // As root it would change user, which would spare it from dying with this process.
    fmt::output_file(config).print(
        "listener {} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\nlog_dest none\n"
        "user root\n",
        port);
    const fmt::file quiet("/dev/null", fmt::file::WRONLY);
    running_.emplace_back(words_t{"mosquitto", "-c", config}, STDIN_FILENO, quiet.descriptor());
    const auto client = [&](const char* name, words_t words) {
      words.insert(words.begin(), {name, "-h", "127.0.0.1", "-p", port, "-t", "bench"});
      return words;
    };
    publisher_ = client("mosquitto_pub", {"-l"});
    one_shot_ = client("mosquitto_pub", {"-m", "1"});
    // The subscriber prints a retained value as soon as it has subscribed.
    const words_t retain = client("mosquitto_pub", {"--quiet", "-q", "1", "-r", "-m", "ready"});
    while (!program_t(retain, STDIN_FILENO, STDERR_FILENO).succeeds()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    subscribe(client("mosquitto_sub", {}));
  }
};

/// The floor: programs that only pass the lines on.
class no_library_t : public tools_t {
 public:
  explicit no_library_t(const setup_t& setup) : tools_t(setup) {
    publisher_ = {"cat"};
    one_shot_ = {"echo", "1"};
    publisher_output_ = printed_.in;
  }
};

bool runs(const row_t& row) { return row.work == work_t::shell; }

[[maybe_unused]] const bool added = add_arms({
    {.name = "tracer", .runs = runs, .open = open_as<tracer_tools_t>},
    {.name = "mosquitto", .runs = runs, .open = open_as<mosquitto_t>},
    {.name = "no-library", .runs = runs, .open = open_as<no_library_t>, .is_floor = true},
});

}  // namespace
}  // namespace tr::bench
