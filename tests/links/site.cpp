#include "links/site.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

namespace tr::test {
namespace {

std::string url_of(const std::string& scheme, std::uint16_t port, const std::string& for_tls,
                   std::string options) {
  if (scheme == "tls" || scheme == "wss")
    options = for_tls + (options.empty() ? "" : "&") + options;
  return scheme + "://127.0.0.1:" + std::to_string(port) + (options.empty() ? "" : "?") + options;
}

}  // namespace

void check_contains(const std::string& text, const std::string& part, const char* file, int line) {
  if (!text.contains(part)) fail_at(file, line, ("'" + text + "' lacks '" + part + "'").c_str());
}

bool comes_true(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kDeadline;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::string pki(const std::string& file) {
  const char* folder = std::getenv("TRACER_TEST_CERTIFICATES");
  assert_non_null(folder);
  std::string escaped;
  for (const char c : std::string(folder)) {
    escaped += c == '%' || c == '&' ? "%" + to_hex({&c, 1}) : std::string(1, c);
  }
  return escaped + "/" + file;
}

std::string identity(const std::string& name) {
  return "cert=" + pki(name + ".pem") + "&key=" + pki(name + ".key");
}

std::string temporary_folder() {
  struct folder_t {
    ~folder_t() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
    std::string path = std::filesystem::temp_directory_path() / "tracer-test-XXXXXX";
  };
  std::string& path = own<folder_t>().path;
  assert_non_null(mkdtemp(path.data()));
  return path;
}

std::string file_holding(const std::string& text) {
  const std::string path = temporary_folder() + "/file";
  std::ofstream(path) << text;
  return path;
}

std::string listen_url(const std::string& scheme, const std::string& options) {
  return url_of(scheme, 0, scheme == "ws" ? "" : identity("server"), options);
}

std::string dial_url(const std::string& scheme, std::uint16_t port, const std::string& options) {
  return url_of(scheme, port, "ca=" + pki("ca.pem"), options);
}

std::size_t log_t::count(const std::string& part) {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(lines_,
                               [&](const std::string& line) { return line.contains(part); });
}

tracer_node_options_t log_t::with_log(tracer_node_options_t options) {
  options.request_timeout_ns = kDeadlineNs;
  if (options.handshake_timeout_ns == 0) options.handshake_timeout_ns = kDeadlineNs;
  options.log_ctx = this;
  options.log = [](void* ctx, int, const char* message) {
    auto& log = *static_cast<log_t*>(ctx);
    const std::lock_guard lock(log.mutex_);
    log.lines_.emplace_back(message);
  };
  return options;
}

std::uint16_t site_t::serve(const std::string& url, const std::string& mount) {
  assert_ok(tracer_listen(get(), mount.c_str(), url.c_str()));
  char bound[TRACER_URL_MAX];
  assert_ok(tracer_link_url(get(), mount.c_str(), bound, sizeof bound));
  return static_cast<std::uint16_t>(std::stoi(std::strrchr(bound, ':') + 1));
}

std::string site_t::fetch(const std::string& path) {
  const tracer_value_t* value = nullptr;
  assert_ok(tracer_read(vertex(path), kDeadlineNs, &value));
  return consume(value);
}

void site_t::expect_refusal(const std::string& url, const std::string& cause) {
  const std::string mount = "/refused" + std::to_string(dials_++);
  const std::size_t connections = count("connected to");
  assert_ok(tracer_connect(get(), mount.c_str(), url.c_str()));
  comes_true([&] {
    assert_status(tracer_wait_link(get(), mount.c_str(), 0), TRACER_LINK_DOWN);
    return std::strstr(tracer_last_error(), cause.c_str()) != nullptr;
  });
  assert_contains(tracer_last_error(), cause);
  assert_int_equal(count("connected to"), connections);
}

}  // namespace tr::test
