#include "common/command_line.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <utility>

#include "common/output.hpp"
#include "common/path.hpp"
#include "common/report.hpp"
#include "common/text.hpp"

namespace tr::tools {
namespace {

// No argument can hold a NUL, so one in front hides a word from CLI11's own syntax.
constexpr char kShield = '\0';

/// Whether `word` starts with a negative number, unlike the option -0 alone or in "-0v".
bool is_negative_number(std::string_view word) {
  if (!word.starts_with('-') || word == "-0") return false;
  double number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error == std::errc::invalid_argument) return false;
  return end == word.end() || *end == 'x' || std::isalpha(static_cast<unsigned char>(*end)) == 0;
}

std::string unshielded(std::string text) {
  std::erase(text, kShield);
  return text;
}

class help_t : public CLI::Formatter {
 public:
  explicit help_t(std::string synopsis) : synopsis_(std::move(synopsis)) { column_width(26); }

  std::string make_usage(const CLI::App* app, std::string /*name*/) const override {
    return fmt::format("\nUsage: {} [options]{}{}\n", app->get_name(), synopsis_.empty() ? "" : " ",
                       synopsis_);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_expected_max() == 0) return "";
    const std::string type = option->get_type_name();
    return option->get_expected_min() == 0 ? " [" + type + "]" : " " + type;
  }

 private:
  std::string synopsis_;
};

[[noreturn]] void print_and_exit(std::string_view text) {
  output_t output;
  output.write(text.substr(0, text.find_last_not_of('\n') + 1));
  output.write("\n");
  output.flush();
  throw failure_t(exit_t::done, "");
}

}  // namespace

option_t::operator bool() const noexcept { return option_->count() > 0; }

std::string option_t::name() const { return option_->get_name(); }

option_t option_t::excludes(std::initializer_list<option_t> others) {
  for (const option_t other : others) option_->excludes(other.option_);
  return *this;
}

option_t option_t::needs(option_t other) { return option_t(option_->needs(other.option_)); }

option_t option_t::repeatable() { return option_t(option_->take_all()); }

option_t option_t::value_optional() { return option_t(option_->expected(0, 1)); }

command_line_t::command_line_t(const std::string& name, const std::string& description,
                               std::string synopsis, const std::string& examples,
                               const std::string& notes)
    : app_(std::make_unique<CLI::App>(description, name)) {
  app_->formatter(std::make_shared<help_t>(std::move(synopsis)));
  app_->set_help_flag("-h,--help", "Print this help");
  app_->set_version_flag("--version", name + " " + tracer_version(), "Print the version");
  app_->footer(notes + "\n\nExamples:\n" + examples);
}

command_line_t::~command_line_t() = default;

void command_line_t::add_place(place_t& place, bool can_listen) {
  const auto add = [&](const char* names, const char* type, place_t::kind_t kind,
                       const char* help) {
    const auto take = [&place, kind](const std::string& name) {
      if (name.empty()) throw bad_data_t("it is empty");
      place = {kind, name};
    };
    return add_text(names, type, take, help);
  };
  using enum place_t::kind_t;
  const option_t in_domain =
      add("--domain", "NAME", domain, "PATH is in this domain of this machine");
  option_t remote = add("-c,--connect", "URL", connect, "PATH is on the node at URL");
  remote.excludes({in_domain});
  if (!can_listen) return;
  add("--listen", "URL", listen, "PATH is here, served at URL").excludes({in_domain, remote});
}

option_t command_line_t::add_layout(std::optional<layout_t>& layout, const std::string& help) {
  const auto take = [&layout](const std::string& types) { layout.emplace(types); };
  return add_text("--as", "TYPES", take, help + ": hex, base64, or fields such as i16,i16,f32");
}

option_t command_line_t::add_duration(const std::string& names, std::optional<duration_t>& duration,
                                      const std::string& help) {
  const auto take = [&duration](const std::string& text) {
    duration = parse_duration(text);
    if (duration) return;
    throw bad_data_t(excerpt(text) + " is not a duration above zero, such as 250ms, 2s or 1.5");
  };
  return add_text(names, "DURATION", take, help);
}

option_t command_line_t::add_count(const std::string& names, std::optional<std::uint64_t>& count,
                                   std::uint64_t least, const std::string& help) {
  const auto take = [&count, least](std::string_view text) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count.emplace());
    if (error == std::errc() && end == text.end() && *count >= least) return;
    throw bad_data_t(fmt::format("{} is not a whole number from {} up", excerpt(text), least));
  };
  return add_text(names, "N", take, help);
}

option_t command_line_t::add_flag(const std::string& names, const std::string& help) {
  return option_t(app_->add_flag(names, help)->disable_flag_override());
}

option_t command_line_t::add_text(const std::string& names, const std::string& type,
                                  std::function<void(const std::string&)> take,
                                  const std::string& help) {
  auto convert = [this, names, take = std::move(take)](const CLI::results_t& words) {
    try {
      for (const std::string& word : words) take(unshielded(word));
    } catch (const bad_data_t& fault) {
      refuse(fmt::format("{}: {}", names.substr(0, names.find(',')), fault.what()));
    }
    return true;
  };
  return option_t(
      app_->add_option(names, CLI::callback_t(std::move(convert)), help)->type_name(type));
}

std::vector<std::string> command_line_t::parse(int argc, char** argv) {
  std::vector<std::string> words;  // CLI11 takes them last first
  for (int at = argc - 1; at > 0; --at) {
    const std::string word = argv[at];
    const bool is_option = word.starts_with('-') && !is_negative_number(word);
    words.push_back(is_option ? word : kShield + word);
  }
  std::vector<std::string> operands;
  app_->add_option("operands", operands)->group("");
  app_->allow_extras();
  try {
    app_->parse(words);
  } catch (const CLI::CallForHelp&) {
    print_and_exit(app_->help());
  } catch (const CLI::CallForVersion& version) {
    print_and_exit(version.what());
  } catch (const CLI::ParseError& mistake) {
    refuse(mistake.what());
  }
  for (const std::string& word : app_->remaining()) {
    if (word == "--") continue;
    refuse(fmt::format("{} is not an option (put -- before operands that start with -)",
                       excerpt(word)));
  }
  for (std::string& operand : operands) operand = unshielded(std::move(operand));
  return operands;
}

std::string command_line_t::path(const std::string& operand) const {
  try {
    return checked_path(operand);
  } catch (const bad_data_t& fault) {
    refuse(fault.what());
  }
}

void command_line_t::refuse(const std::string& mistake) const {
  throw failure_t(exit_t::usage, fmt::format("{}; see {} --help", mistake, app_->get_name()));
}

}  // namespace tr::tools
