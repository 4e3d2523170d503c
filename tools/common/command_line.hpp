#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/layout.hpp"
#include "common/node.hpp"
#include "common/time.hpp"

namespace tr::tools {

/// The options that tools share, on CLI11. Each writes to its target during `parse`.
class command_line_t {
 public:
  command_line_t(const std::string& name, const std::string& description, std::string synopsis,
                 const std::string& examples);
  command_line_t(const command_line_t&) = delete;
  command_line_t& operator=(const command_line_t&) = delete;
  ~command_line_t();

  CLI::App& app() noexcept { return *app_; }

  void add_place(place_t& place);
  CLI::Option* add_layout(std::optional<layout_t>& layout, const std::string& help);
  CLI::Option* add_duration(const std::string& names, std::optional<duration_t>& duration,
                            const std::string& help);
  CLI::Option* add_count(const std::string& names, std::optional<std::uint64_t>& count,
                         std::uint64_t least, const std::string& help);
  CLI::Option* add_flag(const std::string& names, const std::string& help);

  /// An option whose text goes to `take`, which throws bad_data_t to refuse it.
  CLI::Option* add_text(const std::string& names, const std::string& type,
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
