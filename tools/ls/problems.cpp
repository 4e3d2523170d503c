#include "ls/problems.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <utility>

#include "common/path.hpp"
#include "common/size.hpp"

namespace tr::tools::ls {
namespace {

constexpr std::size_t kMostSuggestions = 20;  // each reads the whole tree

/// How many letters must change, case apart. Past `most` it is only known to be larger.
std::size_t distance(std::string_view a, std::string_view b, std::size_t most) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > most) return most + 1;
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t changed = diagonal + (lower(letter) == lower(b[at - 1]) ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({changed, row[at] + 1, row[at - 1] + 1}));
    }
    if (std::ranges::min(row) > most) return most + 1;
  }
  return row.back();
}

/// Nothing is written there: a subscription's own vertex does not count.
bool is_barren(std::string_view path, const std::vector<vertex_t>& vertices) {
  auto at = std::ranges::lower_bound(vertices, path, precedes, &vertex_t::path);
  for (; at != vertices.end() && covers(path, at->path); ++at) {
    if (at->was_written()) return false;
  }
  return true;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string arrears(const subscription_t& subscription) {
  std::string text;
  if (subscription.backlog != 0) {
    text = fmt::format("{} ({}) queued", counted(subscription.backlog, "value"),
                       format_size(subscription.backlog_bytes));
  }
  if (subscription.lost != 0)
    text += fmt::format("{}{} lost", text.empty() ? "" : ", ", subscription.lost);
  return text;
}

void add_absentees(const survey_t& survey, std::vector<problem_t>& problems) {
  for (const absentee_t& absentee : survey.absentees) {
    if (!absentee.cause.empty()) {
      problems.push_back(
          {"unlisted", fmt::format("{} cannot be listed: {}", absentee.name, absentee.cause)});
      continue;
    }
    std::string message = absentee.name + " does not answer: it is stopped or stuck";
    for (const subscription_t& each : survey.subscriptions) {
      if (each.subscriber != absentee.name) continue;
      const std::string owed = arrears(each);
      message +=
          fmt::format("; it subscribes to {}{}{}", each.path, owed.empty() ? "" : ", with ", owed);
    }
    problems.push_back({"stopped", std::move(message)});
  }
}

void add_subscriptions(const survey_t& survey, const whole_tree_t& whole_tree,
                       std::vector<problem_t>& problems) {
  std::size_t suggestions = 0;
  for (const subscription_t& each : survey.subscriptions) {
    const auto add = [&](const char* cause, const std::string& rest) {
      problems.push_back(
          {cause, fmt::format("{} subscribes to {}{}", each.subscriber, each.path, rest)});
    };
    if (each.is_silent) continue;
    if (each.status == TRACER_BACKPRESSURE) {
      add("behind", " and is not keeping up, being slow or stopped: " + arrears(each));
    } else if (each.status == TRACER_LINK_DOWN) {
      add("link_down", ", and the link to it is down");
    } else if (each.status != TRACER_OK) {
      add("refused", fmt::format(" and was refused: {}", tracer_status_name(each.status)));
    } else if (each.lost != 0) {
      add("lost", " and was too slow for a while: " + arrears(each));
    } else if (each.delivered == 0 && !each.is_elsewhere && each.path != "/" &&
               is_barren(each.path, survey.vertices) && is_barren(each.path, whole_tree())) {
      const bool suggests = ++suggestions <= kMostSuggestions;
      add("no_publisher", ", where nothing is published" +
                              (suggests ? suggestion_for(each.path, whole_tree()) : ""));
    }
  }
}

void add_links(const survey_t& survey, std::vector<problem_t>& problems) {
  // A listener's count includes its clients', who are named one by one while they are there.
  std::map<std::string_view, std::uint64_t> named;
  for (const link_t& link : survey.links) {
    named[parent_of(link.path)] += link.counts.refused;
  }
  for (const link_t& link : survey.links) {
    if (link.kind == link_t::kind_t::domain || link.kind == link_t::kind_t::member) continue;
    const auto add = [&](const char* cause, const std::string& rest) {
      problems.push_back({cause, fmt::format("{}: {}", link.owner, rest)});
    };
    const tracer_record_t& counts = link.counts;
    if (link.is_down()) {
      add("link_down", fmt::format("the link {} to {} is down: {} ({})", link.mount, link.address,
                                   link.fault.empty() ? "no answer yet" : link.fault,
                                   counted(counts.redials, "redial")));
    } else if (counts.refused > named[link.path]) {
      add("refused", fmt::format("{} on {} ({}); the last: {}", counted(counts.refused, "refusal"),
                                 link.mount, link.address, link.fault));
    }
  }
}

// tracer-node keeps its bridge's state in a vertex.
void add_bridges(const survey_t& survey, std::vector<problem_t>& problems) {
  constexpr std::string_view kDown = "down: ";
  for (const vertex_t& vertex : survey.vertices) {
    if (!vertex.path.ends_with("/net/mqtt") || !vertex.value.starts_with(kDown)) continue;
    problems.push_back(
        {"link_down", fmt::format("{}: the MQTT broker is {}", vertex.owner, vertex.value)});
  }
}

}  // namespace

std::string suggestion_for(std::string_view path, const std::vector<vertex_t>& vertices) {
  const auto depth = std::ranges::count(path, '/');
  std::size_t most = std::clamp<std::size_t>(path.size() / 4, 1, 3);
  std::string_view best;
  std::string_view tried;
  for (const vertex_t& vertex : vertices) {
    if (!vertex.was_written()) continue;
    // The mistake may also be a missing first part, as in /temp for /sensor/temp.
    if (best.empty() && vertex.path.ends_with(path)) best = vertex.path;
    std::size_t end = 0;
    for (auto level = depth; level > 0 && end != std::string::npos; --level)
      end = vertex.path.find('/', end + 1);
    const std::string_view candidate = std::string_view(vertex.path).substr(0, end);
    if (candidate == std::exchange(tried, candidate)) continue;
    const std::size_t changes = distance(path, candidate, most);
    if (changes > most) continue;
    best = candidate;
    if (changes == 0) break;
    most = changes - 1;
  }
  return best.empty() ? "" : fmt::format("; did you mean {}?", best);
}

std::vector<problem_t> find_problems(const survey_t& survey, const whole_tree_t& whole_tree) {
  std::vector<problem_t> problems;
  add_absentees(survey, problems);
  add_links(survey, problems);
  add_bridges(survey, problems);
  add_subscriptions(survey, whole_tree, problems);
  return problems;
}

}  // namespace tr::tools::ls
