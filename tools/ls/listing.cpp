#include "ls/listing.hpp"

#include <algorithm>
#include <span>

#include "common/path.hpp"
#include "common/size.hpp"
#include "common/text.hpp"

namespace tr::tools::ls {
namespace {

using enum tone_t;

std::string value_of(const vertex_t& vertex, const view_t& view) {
  constexpr std::size_t kHexBytes = 16;
  const std::string size = format_size(vertex.size);
  if (vertex.type != TRACER_TLV_VALUE)
    return fmt::format("(TLV type {:#04x}, {})", vertex.type, size);
  if (vertex.value.empty()) return vertex.size == 0 ? "(empty)" : fmt::format("({})", size);
  const bool is_whole = vertex.value.size() == vertex.size;
  std::string shown;
  try {
    if (view.layout && is_whole) view.layout->append_text(shown, vertex.value);
    if (!shown.empty()) return shown;
  } catch (const bad_data_t&) {
    shown.clear();  // of another size, so it is shown as if there were no --as
  }
  const std::optional<std::string_view> text = text_of(vertex);
  if (text && std::ranges::none_of(*text, [](unsigned char c) { return c < '\a'; })) {
    return is_whole ? vertex.value : fmt::format("{}… ({})", *text, size);
  }
  const std::span bytes(reinterpret_cast<const unsigned char*>(vertex.value.data()),
                        std::min(vertex.value.size(), kHexBytes));
  return fmt::format("{:02x}{} ({})", fmt::join(bytes, " "), bytes.size() < vertex.size ? "…" : "",
                     size);
}

std::string rate_of(const vertex_t& vertex) {
  if (!vertex.rate) return "";
  if (*vertex.rate >= 1e6) return fmt::format("{:.1f} MHz", *vertex.rate / 1e6);
  if (*vertex.rate >= 1e3) return fmt::format("{:.1f} kHz", *vertex.rate / 1e3);
  return fmt::format("{:.0f} Hz", *vertex.rate);
}

/// A line of the first table: a vertex, a mount, or in a tree a step on the way to them.
struct row_t {
  std::string_view path;
  const vertex_t* vertex = nullptr;
  const link_t* link = nullptr;
};

std::vector<row_t> rows_of(const survey_t& survey, const view_t& view) {
  std::vector<row_t> rows;
  for (std::size_t at = 0; at < survey.vertices.size(); ++at) {
    if (is_listed(survey.vertices, at))
      rows.push_back({survey.vertices[at].path, &survey.vertices[at]});
  }
  std::vector<row_t> mounts;
  for (const link_t& link : survey.links) {
    if (link.kind == link_t::kind_t::dialled && covers(view.path, link.path)) {
      mounts.push_back({link.path, nullptr, &link});
    }
  }
  std::vector<row_t> all(rows.size() + mounts.size());
  std::ranges::merge(rows, mounts, all.begin(), precedes, &row_t::path, &row_t::path);
  return all;
}

std::vector<row_t> with_ancestors(const std::vector<row_t>& rows, std::string_view top) {
  std::vector<row_t> all;
  for (const row_t& row : rows) {
    for (std::size_t end = top.size(); end < row.path.size(); end = row.path.find('/', end + 1)) {
      const std::string_view ancestor = row.path.substr(0, end);
      if (all.empty() || !covers(ancestor, all.back().path)) all.push_back({ancestor});
    }
    all.push_back(row);
  }
  return all;
}

/// Each row's name, after the lines that lead to it.
std::vector<std::string> branches_of(const std::vector<row_t>& rows, std::string_view top) {
  std::vector<std::string> branches(rows.size());
  std::vector<bool> continues;  // at each depth, whether a later row is a sibling
  for (std::size_t at = rows.size(); at-- > 0;) {
    const std::string_view path = rows[at].path;
    const auto depth = static_cast<std::size_t>(std::ranges::count(below(top, path), '/'));
    continues.resize(depth + 1);
    std::string& branch = branches[at];
    for (std::size_t level = 1; level < depth; ++level) branch += continues[level] ? "│  " : "   ";
    if (depth != 0) branch += continues[depth] ? "├─ " : "└─ ";
    branch += depth == 0 ? path : name_of(path);
    continues[depth] = true;
  }
  return branches;
}

table_t vertex_table(const survey_t& survey, const view_t& view) {
  table_t table{{"PATH"},
                {"OWNER"},
                {"PUBLISHED", true, survey.has_counts},
                {"RATE", true, view.rates && survey.has_counts},
                {"SUBSCRIBERS", true, survey.has_counts},
                {"VALUE"}};
  std::vector<row_t> rows = rows_of(survey, view);
  if (view.tree) rows = with_ancestors(rows, view.path);
  const std::vector<std::string> branches =
      view.tree ? branches_of(rows, view.path) : std::vector<std::string>();
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const auto [path, vertex, link] = rows[at];
    table.add(view.tree ? branches[at] : path);
    if (vertex != nullptr) {
      table.add(vertex->owner, faint);
      table.add(vertex->published);
      table.add(rate_of(*vertex));
      table.add(vertex->subscribers);
      table.add(vertex->type != 0 ? value_of(*vertex, view) : "(no value)",
                vertex->type != 0 ? plain : faint);
      continue;
    }
    table.add(link != nullptr ? link->owner : "", faint);
    for (int blank = 0; blank < 3; ++blank) table.add("");
    table.add(link != nullptr ? fmt::format("→ {} ({})", link->address, link->state_name()) : "",
              link != nullptr && link->is_down() ? bad : good);
  }
  return table;
}

void add_backlog(table_t& table, std::uint64_t values, std::uint64_t bytes, tone_t tone) {
  if (values == 0) return table.add(values);
  table.add(fmt::format("{} ({})", values, format_size(bytes)), tone);
}

table_t subscription_table(const survey_t& survey) {
  table_t table{{"SUBSCRIPTION"},  {"STATE"},      {"DELIVERED", true},
                {"BACKLOG", true}, {"LOST", true}, {"SUBSCRIBER"}};
  for (const subscription_t& each : survey.subscriptions) {
    const tone_t tone = each.is_silent || each.status != TRACER_OK ? bad : good;
    table.add(each.path);
    table.add(each.state_name(), tone);
    table.add(each.delivered);
    add_backlog(table, each.backlog, each.backlog_bytes, tone == bad ? bad : plain);
    table.add(each.lost, bad);
    table.add(each.subscriber);
  }
  return table;
}

std::string peer_of(const link_t& link) {
  std::string peer = link.address;
  if (link.kind != link_t::kind_t::client) return peer;
  if (!link.mount.ends_with(link.subject)) peer += fmt::format(" as {}", link.subject);
  return fmt::format("{}{}may {}", peer, peer.empty() ? "" : ", ", link.rights);
}

table_t link_table(const survey_t& survey, const view_t& view) {
  table_t table{{"NODE"},       {"LINK"},          {"STATE"},       {"VIA"},
                {"OUT", true},  {"IN", true},      {"BYTES", true}, {"BACKLOG", true},
                {"LOST", true}, {"REDIALS", true}, {"PEER"}};
  for (const link_t& link : survey.links) {
    if (!is_listed(link, view)) continue;
    const tracer_record_t& counts = link.counts;
    table.add(link.owner);
    table.add(link.mount);
    table.add(link.state_name(), link.is_down() ? bad : good);
    table.add(link.transport);
    table.add(counts.delivered);
    table.add(counts.received);
    table.add(format_size(counts.bytes_sent + counts.bytes_received));
    add_backlog(table, counts.backlog, counts.backlog_bytes, bad);
    table.add(counts.lost, bad);
    table.add(counts.redials);
    table.add(peer_of(link));
  }
  return table;
}

}  // namespace

std::optional<std::string_view> text_of(const vertex_t& vertex) {
  std::string_view text = vertex.value;
  for (int cut = 0; !is_utf8(text); ++cut) {
    if (cut == 3 || vertex.value.size() == vertex.size) return std::nullopt;
    text.remove_suffix(1);
  }
  return text;
}

bool is_listed(const link_t& link, const view_t& view) {
  const tracer_record_t& counts = link.counts;
  const bool is_idle = counts.delivered + counts.backlog + counts.lost == 0;
  return (link.kind != link_t::kind_t::member || !is_idle) &&
         (covers(view.path, link.path) || covers(link.path, view.path));
}

bool is_listed(const std::vector<vertex_t>& vertices, std::size_t at) {
  const vertex_t& vertex = vertices[at];
  if (vertex.was_written()) return true;
  const bool is_leaf = at + 1 == vertices.size() || !covers(vertex.path, vertices[at + 1].path);
  return is_leaf && vertex.path != "/" &&
         !(at > 0 && vertices[at - 1].path == vertex.path && vertices[at - 1].was_written());
}

std::string as_text(const survey_t& survey, const std::vector<problem_t>& problems,
                    const view_t& view) {
  // The problems come last, where the eye is, and are the last to give up room.
  const std::size_t share = std::max<std::size_t>(view.lines / 4, 1);
  std::string rest;
  if (!view.links && !survey.subscriptions.empty()) {
    rest += '\n';
    subscription_table(survey).append_to(rest, view.screen, share);
  }
  if (!problems.empty()) rest += '\n';
  for (const problem_t& problem : std::span(problems).first(std::min(problems.size(), share))) {
    append_line(rest, view.screen, bad, std::string("! ").append(problem.message));
  }
  if (problems.size() > share) {
    append_line(rest, view.screen, bad, fmt::format("! and {} more", problems.size() - share));
  }

  // Two are for the titles and the count of the others, and each problem may wrap once.
  const std::size_t taken = std::ranges::count(rest, '\n') + std::min(problems.size(), share) + 2;
  const table_t first = view.links ? link_table(survey, view) : vertex_table(survey, view);
  std::string text;
  if (first.rows() != 0) {
    first.append_to(text, view.screen, view.lines - std::min(taken, view.lines));
  } else {
    append_line(
        text, view.screen, faint,
        fmt::format("{} at {}", view.links ? "no links" : "nothing is published", view.path));
  }
  return text + rest;
}

}  // namespace tr::tools::ls
