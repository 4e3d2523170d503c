#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/layout.hpp"
#include "common/node.hpp"
#include "common/time.hpp"

// CLI11 takes longer to compile than any tool, so only command_line.cpp includes it.
namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace tr::tools {

class option_t {
 public:
  explicit option_t(CLI::Option* option) noexcept : option_(option) {}

  /// Whether it was given.
  explicit operator bool() const noexcept;
  [[nodiscard]] std::string name() const;

  option_t excludes(std::initializer_list<option_t> others);
  option_t needs(option_t other);
  option_t repeatable();
  /// Given without a value, it takes the empty text.
  option_t value_optional();

 private:
  CLI::Option* option_;
};

inline constexpr const char* kStreamNotes =
    "A DURATION is 250ms, 2s or 1.5 (seconds). A URL is tcp://host[:port] or unix:///path.\n"
    "Exit status: 0 done, 1 failure, 2 usage, 3 values were lost, 124 timed out.";

/// The options that tools share, on CLI11. Each writes to its target during `parse`.
class command_line_t {
 public:
  command_line_t(const std::string& name, const std::string& description, std::string synopsis,
                 const std::string& examples, const std::string& notes = kStreamNotes);
  command_line_t(const command_line_t&) = delete;
  command_line_t& operator=(const command_line_t&) = delete;
  ~command_line_t();

  /// --domain and -c, and with `can_listen` --listen.
  void add_place(place_t& place, bool can_listen = true);
  option_t add_layout(std::optional<layout_t>& layout, const std::string& help);
  option_t add_duration(const std::string& names, std::optional<duration_t>& duration,
                        const std::string& help);
  option_t add_count(const std::string& names, std::optional<std::uint64_t>& count,
                     std::uint64_t least, const std::string& help);
  option_t add_flag(const std::string& names, const std::string& help);

  /// An option whose text goes to `take`, which throws bad_data_t to refuse it.
  option_t add_text(const std::string& names, const std::string& type,
                    std::function<void(const std::string&)> take, const std::string& help);

  /// Gives the operands, negative numbers among them. Ends the tool on --help, --version or a
  /// mistake.
  std::vector<std::string> parse(int argc, char** argv);

  /// A path operand, checked.
  [[nodiscard]] std::string path(const std::string& operand) const;

  [[noreturn]] void refuse(const std::string& mistake) const;

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace tr::tools
