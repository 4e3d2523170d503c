#include <tracer/wire/path.hpp>

#include "fuzz/target.hpp"
#include "links/can/settings.hpp"
#include "links/place.hpp"
#include "links/text.hpp"
#include "links/ws/origins.hpp"

// Paths, keys, URLs and origins. The text is only parsed: nothing here dials or looks up any of it.
namespace tr::fuzz {
namespace {

using links::url_t;
using wire::path_fault_t;

enum class kind_t : std::uint8_t { path, key, url, origin, count };

// By the Unicode standard's table of well-formed byte sequences.
bool is_unicode(std::string_view text) {
  for (input_t input(text); !input.empty();) {
    const unsigned lead = input.byte();
    if (lead < 0x80) continue;
    if (lead < 0xC2 || lead > 0xF4) return false;
    unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3; more != 0; --more) {
      const unsigned next = input.byte();
      if (next < std::exchange(least, 0x80) || next > std::exchange(most, 0xBF)) return false;
    }
  }
  return true;
}

bool is_path(std::string_view text) {
  if (!text.starts_with('/') || text.starts_with("//")) return false;
  text = text.substr(0, text.find_last_not_of('/') + 1);
  if (text.size() > 1024 || std::ranges::count(text, '/') > 255 || !is_unicode(text)) return false;
  if (text.find_first_of(std::string_view(":.[]*?\0", 7)) != std::string_view::npos) return false;
  for (auto rest = text.substr(text.empty() ? 0 : 1); !rest.empty();) {
    const std::size_t size = links::take_until(rest, "/").size();
    if (size == 0 || size > 64) return false;
  }
  return true;
}

void check_key(bytes_t bytes) {
  const bytes_t last = wire::last_segment(bytes);
  CHECK(last.empty() || last.end() == bytes.end());
  wire::key_t key;
  const path_fault_t fault = wire::check_key(bytes);
  CHECK(key.append(bytes) == fault);
  if (fault != path_fault_t::none) return;
  CHECK(same_bytes(key.bytes(), bytes));

  std::vector<char> text(wire::text_size(bytes));
  wire::write_text(bytes, text.data());
  const std::string_view written = text.data();
  CHECK(written.size() + 1 == text.size() && is_path(written));
  CHECK(written.substr(written.rfind('/') + 1) == as_text(last));
  CHECK(key.parse(written) == path_fault_t::none && same_bytes(key.bytes(), bytes));
  // Joined to itself it is twice as long, or too long.
  const bool fits = 2 * bytes.size() <= 1024 && 2 * std::ranges::count(written, '/') <= 255;
  CHECK(key.append(bytes) == (fits ? path_fault_t::none : path_fault_t::too_long));
}

void check_path(std::string_view text) {
  wire::key_t key;
  const path_fault_t fault = key.parse(text);
  CHECK((fault == path_fault_t::none) == is_path(text) && *wire::describe(fault) != 0);
  if (fault != path_fault_t::none) return;
  CHECK(as_text(key.bytes()) == v1::key(text.substr(0, text.find_last_not_of('/') + 1)));
  check_key(key.bytes());
}

// A refusal is one line that says why.
template <class T>
bool is_accepted(const result_t<T>& result) {
  if (result) return true;
  const std::string_view message = os::last_error();
  CHECK(result.error() == status_t::invalid_argument && message.starts_with("bad URL \""));
  CHECK(std::ranges::none_of(message, [](unsigned char c) { return c < ' ' || c == 0x7F; }));
  return false;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  for (input_t input(text); !input.empty();) {
    const char c = input.number<char>();
    plain += c != '%' ? c : test::hex(input.take(2)).front();
  }
  return plain;
}

void check_place(const url_t& url) {
  const result_t<links::place_t> place = links::parse_place(url);
  if (!is_accepted(place)) return;
  CHECK(std::string_view(url.place()).contains(place->host.data()));
  const url_t bound = links::with_port(url, *place, UINT16_MAX);
  const result_t<links::place_t> again = links::parse_place(bound);
  CHECK(again && again->host == place->host && again->port == UINT16_MAX);
}

void check_can(const url_t& url) {
  const auto settings = links::can::settings_t::read(url);
  if (!is_accepted(settings)) return;
  CHECK(settings->self.node == std::strtoull(url.option("node"), nullptr, 10));
  CHECK(settings->self.node <= net::can::kLastNode && settings->limits.timeout > 0);
  CHECK(settings->interface.back() == 0 && settings->name.back() == 0);
  const auto peer = links::can::read_peer(url, *settings);
  CHECK(!is_accepted(peer) || (*peer != settings->self.node && *peer <= net::can::kLastNode));
}

void check_url(std::string_view text) {
  const result_t<url_t> url = url_t::parse(text);
  if (!is_accepted(url)) return;
  std::string_view query = text;
  const std::string_view front = links::take_until(query, "?");
  CHECK(links::same_word(url->text.data(), front) && front.ends_with(url->place()));
  CHECK(url->scheme().size() + 3 + std::strlen(url->place()) == front.size());

  bool has_others = false;
  while (!query.empty()) {
    std::string_view value = links::take_until(query, "&");
    std::string name(links::take_until(value, "="));
    std::ranges::transform(name, name.begin(), links::to_lower);
    CHECK(url->option(name) && url->option(name) == unescaped(value));
    has_others = has_others || (name != "allow" && name != "node" && name != "fd");
  }
  CHECK(failed(url->check_options("node fd")) == has_others);
  CHECK(url->allow.has_value() == (url->option("allow") != nullptr));
  check_place(*url);
  check_can(*url);
}

// A page gets in only from the listener's own host or from a listed one.
void check_origin(std::string_view listed, std::string_view host, std::string_view origin) {
  // Loading resolves the place, which is therefore a fixed number.
  const auto url = url_t::parse("ws://127.0.0.1:8080?origin=" + std::string(listed));
  links::ws::origins_t origins;
  if (!url || failed(origins.load(*url)) || origins.check(host, origin)) return;
  const auto holds = [](std::string_view text, std::string_view word) {
    return !std::ranges::search(text, word, {}, links::to_lower, links::to_lower).empty();
  };
  const std::string_view list = url->option("origin");
  std::string_view rest = host;
  const std::string_view name = links::take_until(rest, ":");
  CHECK(name.starts_with("127.") || host.starts_with("[::1]") ||
        links::same_word(name, "localhost") || holds(list, name));
  if (origin.empty()) return;
  CHECK(origin.contains("://"));
  rest = origin.substr(origin.find("://") + 3);
  const std::string_view site = links::take_until(rest, ":/");
  CHECK(site.empty() || links::same_word(site, name) || holds(list, site));
}

// These come as C strings.
std::string_view up_to_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

}  // namespace

void run(input_t input) {
  const auto kind = input.choice<kind_t>();
  if (kind == kind_t::path) check_path(input.rest());
  if (kind == kind_t::key) check_key(as_bytes(input.rest()));
  if (kind == kind_t::url) check_url(up_to_nul(input.rest()));
  if (kind == kind_t::origin) {
    std::string_view rest = up_to_nul(input.rest());
    const std::string_view listed = links::take_until(rest, "\n");
    const std::string_view host = links::take_until(rest, "\n");
    check_origin(listed, host, rest);
  }
}

std::vector<std::string> seeds() {
  std::string many;
  std::string wide;
  for (int n = 0; n < 255; ++n) many += "/a";
  for (int n = 0; n < 16; ++n) wide += "/" + std::string(63, 'w');
  std::vector<std::string> inputs;
  for (const std::string& path : {script("/"), script("/é/€/𝄞/"), many, wide}) {
    inputs.push_back(script(kind_t::path, path));
    inputs.push_back(script(kind_t::key, v1::key(path)));
  }
  for (const std::string& url : {
           script("TCP://localhost:7470/?allow=read"),
           script("wss://[fe80::1%lo]:1?cert=%2Fa%20b&Key=k"),
           script("can://can0?node=5&peer=6&version=1&fd=1&brs=1&path=/n&peer_ttl_ms=9"),
           script("can://c?node=0&rx_ttl_ms=1&max_groups=2&max_pending=3"),
           "udp://" + std::string(305, 'h'),
           "can://c?node=1&path=" + std::string(1024, 'p') + "&a=" + std::string(1005, 'a'),
       }) {
    inputs.push_back(script(kind_t::url, url));
  }
  for (const char* lines : {"https://a.test,http://b.test:81/\nlocalhost:80\nhttp://LOCALHOST",
                            "https://a.test:443\na.test\nhttps://a.test", "http://b\n[::1]:1\n"}) {
    inputs.push_back(script(kind_t::origin, lines));
  }
  return inputs;
}

}  // namespace tr::fuzz
