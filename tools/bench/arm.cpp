#include "arm.hpp"

#include <stdexcept>

namespace tr::bench {
namespace {

std::vector<arm_t>& registry() {
  static std::vector<arm_t> arms;
  return arms;
}

}  // namespace

void receiver_t::stop() const {
  if (!checker.fault().empty()) fail(checker.fault());
  on_last();
}

bool add_arms(std::initializer_list<arm_t> arms) {
  registry().insert(registry().end(), arms);
  return true;
}

const std::vector<arm_t>& all_arms() { return registry(); }

const arm_t& find_arm(const std::string& name, const row_t& row) {
  for (const arm_t& arm : registry()) {
    if (arm.name == name && arm.runs(row)) return arm;
  }
  throw std::runtime_error("this build has no such arm; build both sides with the same peers");
}

}  // namespace tr::bench
