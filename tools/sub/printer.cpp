#include "sub/printer.hpp"

#include <endian.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "common/base64.hpp"
#include "common/text.hpp"

namespace tr::tools::sub {
namespace {

std::string_view payload_of(const tracer_sample_t& sample) noexcept {
  return {static_cast<const char*>(sample.data), sample.len};
}

}  // namespace

printer_t::printer_t(const options_t& options, const node_t& node, output_t& output)
    : options_(options), node_(node), output_(output), to_terminal_(isatty(STDOUT_FILENO) != 0) {}

void printer_t::print(std::span<const tracer_sample_t> samples) {
  if (options_.json) time_ = format_time(std::chrono::system_clock::now());
  for (const tracer_sample_t& sample : samples) {
    try {
      options_.json ? print_json(sample) : print_plain(sample);
    } catch (const bad_data_t& fault) {
      output_.flush();
      throw failure_t(exit_t::failure,
                      fmt::format("a value at {}: {}", path_of(sample), fault.what()));
    }
    output_.flush_if_full();
  }
}

void printer_t::print_plain(const tracer_sample_t& sample) {
  std::string_view payload = payload_of(sample);
  if (options_.layout) {
    converted_.clear();
    options_.layout->append_text(converted_, payload);
    payload = converted_;
  }
  const std::string_view path = options_.verbose ? path_of(sample) : "";
  if (options_.framing == framing_t::length) {
    const std::size_t size = payload.size() + (options_.verbose ? path.size() + 1 : 0);
    if (size > std::numeric_limits<std::uint32_t>::max()) throw bad_data_t("it is over 4 GiB");
    const auto length = std::bit_cast<std::array<char, 4>>(htole32(size));
    put({length.data(), length.size()});
  }
  if (options_.verbose) {
    put(path);
    output_.buffer() += ' ';
  }
  put(payload);
  if (options_.framing == framing_t::line) output_.buffer() += '\n';
  if (options_.framing == framing_t::nul) output_.buffer() += '\0';
}

void printer_t::print_json(const tracer_sample_t& sample) {
  const std::string_view payload = payload_of(sample);
  // First, so that a value that does not fit leaves no half line.
  if (options_.layout) {
    converted_ = R"(,"value":)";
    options_.layout->append_json(converted_, payload);
  }
  std::string& line = output_.buffer();
  line += R"({"path":)";
  append_json_string(line, path_of(sample), to_terminal_);
  line.append(R"(,"time":")").append(time_);
  if (is_utf8(payload)) {
    line += R"(","text":)";
    append_json_string(line, payload, to_terminal_);
  } else {
    line += R"(","base64":")";
    append_base64(line, payload);
    line += '"';
  }
  line += converted_;
  if (sample.lost != 0) line += fmt::format(R"(,"lost":{})", sample.lost);
  line += "}\n";
}

void printer_t::put(std::string_view bytes) {
  if (to_terminal_) {
    append_escaped(output_.buffer(), bytes);
  } else {
    output_.write(bytes);
  }
}

std::string_view printer_t::path_of(const tracer_sample_t& sample) const noexcept {
  return node_.unmounted(tracer_sample_path(&sample));
}

}  // namespace tr::tools::sub
