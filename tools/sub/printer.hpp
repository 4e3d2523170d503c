#pragma once

#include <tracer.h>

#include <span>
#include <string>
#include <string_view>

#include "common/node.hpp"
#include "common/output.hpp"
#include "sub/options.hpp"

namespace tr::tools::sub {

/// Writes samples in the form that the options ask for.
class printer_t {
 public:
  printer_t(const options_t& options, const node_t& node, output_t& output);

  /// Prints samples that were received just now. Fails the tool at one that does not fit --as.
  void print(std::span<const tracer_sample_t> samples);

 private:
  void print_plain(const tracer_sample_t& sample);
  void print_json(const tracer_sample_t& sample);
  void put(std::string_view bytes);
  [[nodiscard]] std::string_view path_of(const tracer_sample_t& sample) const noexcept;

  const options_t& options_;
  const node_t& node_;
  output_t& output_;
  bool to_terminal_;
  std::string time_;
  std::string converted_;
};

}  // namespace tr::tools::sub
