#include <fcntl.h>
#include <unistd.h>

#include <cmath>

#include "common/base64.hpp"
#include "common/path.hpp"
#include "common/report.hpp"
#include "common/size.hpp"
#include "common/text.hpp"
#include "common/time.hpp"
#include "fuzz/target.hpp"
#include "node/config.hpp"
#include "node/url.hpp"
#include "pub/json_line.hpp"
#include "pub/reader.hpp"

// What the tools read: --as, recordings, records, times and sizes, and node files. Whatever is
// taken is taken the same after it has been printed, and whatever is not gets an error of the
// tools' own.

// A node file names other files. None of them is looked for: the linker sends the question here.
extern "C" int __wrap_access(const char* path, int /*mode*/) {
  errno = ENOENT;
  return std::string_view(path).ends_with(".pem") ? 0 : -1;
}

namespace tr::fuzz {
namespace {

using namespace tools;

enum class kind_t : std::uint8_t { row, payload, json, records, quantity, node_file, count };

/// Nothing if it was refused, for a cause.
template <class Parse>
auto attempt(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const bad_data_t& fault) {
    CHECK(*fault.what() != 0);
  } catch (const failure_t& fault) {
    CHECK(*fault.what() != 0 && fault.code() == exit_t::usage);
  }
  return std::nullopt;
}

std::optional<layout_t> layout_in(std::string_view& text) {
  return attempt([&] { return layout_t(take_until(text, '\n')); });
}

std::string bytes_of(const layout_t& layout, std::string_view text) {
  std::string bytes;
  layout.append_bytes(bytes, text);
  return bytes;
}

std::string text_of(const layout_t& layout, std::string_view bytes) {
  std::string text;
  layout.append_text(text, bytes);
  return text;
}

void check_printed(const layout_t& layout, std::string_view bytes, const std::string& text) {
  // All NaNs of one sign print alike.
  const std::string again = bytes_of(layout, text);
  CHECK(again == bytes || (text.contains("nan") && text_of(layout, again) == text));
  CHECK(bytes_of(layout, " " + text + "\r") == again);
  std::string line = R"({"value":)";
  layout.append_json(line, bytes);
  CHECK(line.contains("null") || text.contains("-0") ||
        pub::parse_json_line(line + "}", layout).payload == bytes);
}

void check_row(std::string_view text) {
  const std::optional<layout_t> layout = layout_in(text);
  if (!layout) return;
  const auto bytes = attempt([&] { return bytes_of(*layout, text); });
  CHECK(!bytes || !layout->is_empty_row(text));
  if (bytes) check_printed(*layout, *bytes, text_of(*layout, *bytes));
}

void check_payload(std::string_view bytes) {
  if (const std::optional<layout_t> layout = layout_in(bytes)) {
    const auto text = attempt([&] { return text_of(*layout, bytes); });
    if (text) check_printed(*layout, bytes, *text);
  }
  // As a recording has it.
  for (const bool ascii_only : {false, true}) {
    std::string line = is_utf8(bytes) ? R"({"text":)" : R"({"base64":")";
    is_utf8(bytes) ? append_json_string(line, bytes, ascii_only) : append_base64(line, bytes);
    line += is_utf8(bytes) ? "}" : "\"}";
    CHECK(!line.contains('\n') && pub::parse_json_line(line, std::nullopt).payload == bytes);
  }
  std::string shown;
  append_escaped(shown, bytes);
  std::string shown_again;
  append_escaped(shown_again, shown);
  CHECK(shown == shown_again && is_utf8(shown) && !shown.contains('\33'));
}

void check_json(std::string_view text) {
  const std::optional<layout_t> layout = layout_in(text);
  const auto line = attempt([&] { return pub::parse_json_line(text, layout); });
  if (!line) return;
  const pub::json_line_t padded = pub::parse_json_line(
      " " + std::string(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)) +
          "\r",
      layout);
  CHECK(padded.payload == line->payload && padded.path == line->path && padded.time == line->time);
  CHECK(!line->path || is_utf8(*line->path));
}

// The records in `text`, and whether it ends well.
std::pair<std::vector<std::string>, bool> split(std::string_view text, framing_t framing) {
  if (framing == framing_t::none) return {{std::string(text)}, true};
  std::vector<std::string> records;
  while (!text.empty() && framing == framing_t::length) {
    const std::size_t length = input_t(text).number<std::uint32_t>();
    if (text.size() < 4 + length) return {records, false};
    records.emplace_back(text.substr(4, length));
    text.remove_prefix(4 + length);
  }
  while (!text.empty()) {
    const bool has_line_feed = framing == framing_t::line && text.contains('\n');
    std::string& record =
        records.emplace_back(take_until(text, framing == framing_t::line ? '\n' : '\0'));
    if (has_line_feed && record.ends_with('\r')) record.pop_back();
  }
  return {records, true};
}

void check_records(input_t input) {
  const auto framing = static_cast<framing_t>(input.byte() % 4);
  cuts_t cuts(input.byte());
  const std::string_view text = input.rest();
  std::array<int, 2> pipe{};
  CHECK(pipe2(pipe.data(), O_CLOEXEC) == 0 && dup2(pipe[0], STDIN_FILENO) == STDIN_FILENO);
  close(pipe[0]);

  pub::reader_t reader(std::nullopt, framing);
  std::vector<std::string> records;
  input_t rest(text);
  const auto has_ended = attempt([&] {
    while (!reader.ended()) {
      const std::string_view piece = rest.take(cuts() + (text.size() / 32));
      CHECK(piece.empty() ? close(std::exchange(pipe[1], -1)) == 0
                          : write(pipe[1], piece.data(), piece.size()) > 0);
      CHECK(reader.fill());
      while (const auto record = reader.next()) records.emplace_back(*record);
    }
    return true;
  });
  if (pipe[1] >= 0) close(pipe[1]);
  CHECK(split(text, framing) == std::pair(records, has_ended.has_value()));
  CHECK(reader.count() == records.size() + (has_ended ? 0 : 1));
}

void check_quantity(std::string_view text) {
  if (const auto time = parse_time(std::string(text))) {
    const std::string printed = format_time(*time);
    // An offset can carry it out of the years that are read.
    CHECK(parse_time(printed) == time || printed < "1969" || printed > "2201");
  }
  if (const auto duration = parse_duration(text)) {
    CHECK(duration->count() > 0 &&
          parse_duration(fmt::format("{}ns", duration->count())) == duration);
  }
  if (const auto size = attempt([&] { return parse_size(text); })) {
    const auto rounded = static_cast<double>(parse_size(format_size(*size)));
    CHECK(*size > 0 && std::abs((rounded / static_cast<double>(*size)) - 1) < 0.051);
  }
}

std::optional<std::string> describe_file(std::string_view text) {
  return attempt([&] {
    node::config_t config;
    node::read_config(text, "node.toml", config);
    node::complete(config);
    for (const node::link_t& link : node::mounts_of(config)) {
      CHECK(checked_path(link.mount) == link.mount);
      CHECK(node::url_t(link.url).text() == link.url);
    }
    return node::describe(config);
  });
}

void check_node_file(std::string_view text) {
  const std::optional<std::string> description = describe_file(text);
  if (!description) return;
  CHECK(is_utf8(*description) && !description->contains('\33'));
  if (text.contains('\r') || text.starts_with(kByteOrderMark)) return;
  // As another editor would save it.
  std::string saved(kByteOrderMark);
  while (!text.empty()) saved.append(take_until(text, '\n')).append("\r\n");
  CHECK(describe_file(saved) == description);
}

}  // namespace

void run(input_t input) {
  const auto kind = input.choice<kind_t>();
  if (kind == kind_t::row) check_row(input.rest());
  if (kind == kind_t::payload) check_payload(input.rest());
  if (kind == kind_t::json) check_json(input.rest());
  if (kind == kind_t::records) check_records(input);
  if (kind == kind_t::quantity) check_quantity(input.rest());
  if (kind == kind_t::node_file) check_node_file(input.rest());
}

std::vector<std::string> seeds() {
  using enum kind_t;
  return {
      script(row, "u8,i16,u32,i64,f32,f64\n0xff; -7.0; \"9\"; -1; +1.5e-50; inf"),
      script(row, "hex\n0x01:02, ff"),
      script(row, "base64\nAA-_ /w=="),
      script(payload, "i8 u16 i32 u64 f32 f64\n", pattern(27, 0)),
      script(payload, "hex\né€𝄞\t\"\\"),
      script(json, "f32,u8\n", R"({"Path":"/a","time":"t","value":[1.5,2],"x":{"y":[null,true]}})"),
      script(json, "\n", R"({"text":"\u00e9\ud834\udd1e","base64":null})"),
      script(records, framing_t::line, 1, "one\r\n\ntwo"),
      script(records, framing_t::length, 2, v1::record("one"), v1::record("")),
      script(quantity, format_time(wall_time_t(std::chrono::hours(500'000)))),
      script(quantity, "2026-01-31 12:00:00.5+01:30"),
      script(quantity, "1.5 MiB"),
      script(quantity, "250ms"),
      script(node_file,
             "version = 1\nname = 'n'\ndomain = 'd'\ngateway = true\n[[listen]]\n"
             "url = 'tls://:1?allow=READ&cert=a%20b.pem'\nkey = 'k.pem'\n[[connect]]\n"
             "url = 'tcp://h'\nmount = '/m'\n[web]\nurl = 'ws://:2'\norigin = ['a', 'b']\n"),
      script(node_file,
             "[web]\n[[hub]]\npath = '/h'\n[[acl]]\npath = '/h'\nsubject = '*'\n"
             "deny = ['read', 'write_acl']\ninherit = false\nexpires = 2030-01-31T12:00:00Z\n"),
      script(node_file,
             "[web]\n[limits]\nmax_vertices = 9\nmax_peers = '9'\nmax_frame = '1MiB'\n"
             "backlog = 4096\nhandshake_timeout = 0.5\nrequest_timeout = '2s'\n"),
      script(node_file,
             "[mqtt]\nurl = 'mqtts://[::1]:9?qos=0'\nusername = 'u'\npassword_file = 'p.pem'\n"
             "keepalive = 9\nprotocol = '3.1.1'\n[[mqtt.out]]\npath = '/a'\ntopic = 't/u'\n"
             "retain = true\n[[mqtt.in]]\ntopic = 'v/+/#'\npath = '/b'\n"),
  };
}

}  // namespace tr::fuzz
