#include "pub/json_line.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/base64.hpp"
#include "common/report.hpp"
#include "common/text.hpp"

namespace tr::tools::pub {
namespace {

enum member_t : std::uint8_t { kPath, kTime, kText, kBase64, kValue, kOther };
constexpr std::array<std::string_view, kOther> kNames{"path", "time", "text", "base64", "value"};

/// Collects the known members of one object as text, building no tree. The numbers of "value" keep
/// their own digits, so that they are rounded once, by the layout.
class members_t final : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::optional<std::string>& operator[](member_t member) noexcept { return found_[member]; }

  bool null() override { return depth_ == 1 || scalar("null"); }
  bool boolean(bool truth) override { return scalar(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) override { return scalar(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return scalar(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return scalar(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool string(std::string& text) override {
    if (depth_ != 1 || member_ == kOther) return scalar(text);
    found_[member_] = text;
    return true;
  }

  bool key(std::string& name) override {
    if (depth_ != 1) return true;
    const auto is_name = [&](std::string_view known) { return same_word(known, name); };
    member_ = static_cast<member_t>(std::ranges::find_if(kNames, is_name) - kNames.begin());
    if (member_ != kOther && found_[member_]) {
      throw bad_data_t(fmt::format("it has \"{}\" twice", kNames[member_]));
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ != 0) scalar("{...}");
    ++depth_;
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    if (depth_ != 1 || member_ != kValue) scalar("[...]");
    ++depth_;
    return true;
  }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t column, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    throw bad_data_t(
        fmt::format("bad JSON at column {} ({:.120}); --json takes one UTF-8 object on each line",
                    column, cause));
  }

 private:
  bool scalar(std::string_view text) {
    if (depth_ == 0) throw bad_data_t("it is not an object; --json takes one on each line");
    if (member_ == kOther) return true;
    if (member_ != kValue) {
      throw bad_data_t(fmt::format("\"{}\" must be a string, in quotes", kNames[member_]));
    }
    std::optional<std::string>& fields = found_[kValue];
    (fields ? fields->append(1, ';') : fields.emplace()).append(text);
    return true;
  }

  std::array<std::optional<std::string>, kOther> found_;
  member_t member_ = kOther;
  std::size_t depth_ = 0;
};

}  // namespace

json_line_t parse_json_line(std::string_view line, const std::optional<layout_t>& layout) {
  // The parser would take a NUL for the end of the line.
  if (line.contains('\0')) throw bad_data_t("it has a NUL byte; --json takes UTF-8, not UTF-16");
  members_t members;
  nlohmann::json::sax_parse(line.begin(), line.end(), &members);

  json_line_t parsed{std::move(members[kPath]), std::move(members[kTime]), {}};
  std::optional<std::string>& text = members[kText];
  const std::optional<std::string>& base64 = members[kBase64];
  const std::optional<std::string>& value = members[kValue];
  if (text && base64) throw bad_data_t(R"(it has both "text" and "base64"; keep one)");
  if (text) {
    parsed.payload = std::move(*text);
  } else if (base64) {
    append_from_base64(parsed.payload, *base64);
  } else if (value && layout) {
    layout->append_bytes(parsed.payload, *value);
  } else {
    throw bad_data_t(R"(it has no payload: give "text", "base64", or "value" with --as)");
  }
  return parsed;
}

}  // namespace tr::tools::pub
