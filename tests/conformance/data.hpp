#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <vector>

#include "support/test.hpp"

namespace tr::test {

using json_t = nlohmann::ordered_json;

inline json_t read_json(const std::filesystem::path& file) {
  return json_t::parse(std::ifstream(file));
}

/// The `main` of a program with one test for each JSON file under `folder` of the conformance data.
inline int run_on_each_file(int argc, char** argv, const char* folder,
                            void (*check)(const std::filesystem::path&)) {
  const char* data = std::getenv("TRACER_CONFORMANCE_DATA");
  const std::filesystem::path root = std::filesystem::path(data ? data : "../shared") / folder;
  if (!std::filesystem::is_directory(root)) {
    std::printf("skipped: there is no %s\n", root.c_str());
    return kSkipped;
  }

  struct case_t {
    std::string name;
    std::filesystem::path file;
    decltype(check) run;
  };
  std::vector<case_t> cases;
  for (const std::filesystem::path& file : std::filesystem::recursive_directory_iterator(root)) {
    if (file.extension() != ".json") continue;
    cases.push_back({file.lexically_relative(root).replace_extension(), file, check});
  }
  std::ranges::sort(cases, {}, &case_t::name);
  const auto run_case = [](void** state) {
    const auto& one = *static_cast<const case_t*>(*state);
    one.run(one.file);
  };
  for (const case_t& one : cases) register_test(one.name.c_str(), run_case, &one);
  return run_registered(argc, argv);
}

}  // namespace tr::test
