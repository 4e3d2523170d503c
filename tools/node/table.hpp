// Typed reading of a TOML table, where every fault names its line. Only config_file.cpp includes
// it, since toml++ is slow to compile.
#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/report.hpp"
#include "common/text.hpp"
#include "node/config.hpp"

namespace tr::tools::node {

inline std::string where_is(const toml::source_region& source) {
  return fmt::format("{}, line {}", *source.path, source.begin.line);
}

// Each of these throws bad_data_t for a value of another type.

inline std::string as_text(const toml::node& value) {
  const auto* text = value.as_string();
  if (text == nullptr) throw bad_data_t("it must be text in quotes");
  if (text->get().contains('\0')) throw bad_data_t("it has a NUL");
  return text->get();
}

/// For what may be written with a unit or without.
inline std::string as_text_or_number(const toml::node& value) {
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::format("{:#}", number->get());
  return as_text(value);
}

inline bool as_bool(const toml::node& value) {
  if (const auto* truth = value.as_boolean()) return truth->get();
  throw bad_data_t("it must be true or false, without quotes");
}

inline std::uint32_t as_count(const toml::node& value) {
  const std::string text = value.is_integer() || value.is_string() ? as_text_or_number(value) : "";
  const std::string_view digits = trim(text);
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  if (error == std::errc() && end == digits.end() && count != 0) return count;
  throw bad_data_t("it must be a whole number from 1 to 4294967295");
}

/// A list of texts, or one text alone.
inline std::vector<std::string> as_texts(const toml::node& value) {
  const toml::array* list = value.as_array();
  if (list == nullptr) return {as_text(value)};
  if (list->empty()) throw bad_data_t("the list is empty");
  std::vector<std::string> texts;
  for (const toml::node& element : *list) texts.push_back(as_text(element));
  return texts;
}

class table_t {
 public:
  using keys_t = std::vector<std::string_view>;

  /// Refuses any key but `keys`. `name` is the table's, dotted, and empty at the top.
  table_t(const toml::table& table, std::string name, const keys_t& keys)
      : table_(table), name_(std::move(name)) {
    for (const auto& [key, value] : table) {
      if (std::ranges::count(keys, key.str()) != 0) continue;
      refuse_at(
          where_is(key.source()),
          fmt::format("unknown key {} {}; there are: {}", excerpt(key.str()),
                      name_.empty() ? "at the top" : "in [" + name_ + "]", fmt::join(keys, ", ")));
    }
  }

  [[nodiscard]] bool has(std::string_view key) const { return table_.contains(key); }

  /// The line of `key`, or failing that of the table.
  [[nodiscard]] std::string where(std::string_view key = "") const {
    return where_is(has(key) ? table_.get(key)->source() : table_.source());
  }

  /// Gives the key's value, if there is one, to `take`, which throws bad_data_t to refuse it.
  void read(std::string_view key, const std::function<void(const toml::node&)>& take) const {
    try {
      if (has(key)) take(*table_.get(key));
    } catch (const bad_data_t& fault) {
      refuse_at(where(key), fmt::format("{}: {}", key, fault.what()));
    }
  }

  void require(std::string_view key, const std::function<void(const toml::node&)>& take) const {
    if (!has(key)) refuse_at(where(), fmt::format("[{}] needs the key {}", name_, key));
    read(key, take);
  }

  /// The tables written as [key] or [[key]], which may hold `keys`.
  [[nodiscard]] std::vector<table_t> tables(std::string_view key, const keys_t& keys) const {
    const std::string name = fmt::format("{}{}{}", name_, name_.empty() ? "" : ".", key);
    std::vector<table_t> found;
    const auto add = [&](const toml::node& value) {
      if (!value.is_table()) throw bad_data_t("it must be a table, under a line [[" + name + "]]");
      found.emplace_back(*value.as_table(), name, keys);
    };
    read(key, [&](const toml::node& value) {
      if (!value.is_array()) return add(value);
      for (const toml::node& element : *value.as_array()) add(element);
    });
    return found;
  }

  /// The same, for a table that may appear once.
  [[nodiscard]] std::optional<table_t> table(std::string_view key, const keys_t& keys) const {
    const std::vector<table_t> found = tables(key, keys);
    if (found.size() > 1) refuse_at(found[1].where(), fmt::format("a node has one [{}]", key));
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

 private:
  const toml::table& table_;
  std::string name_;
};

}  // namespace tr::tools::node
