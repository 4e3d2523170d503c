// tracer-ls: surveys a system, and prints what is there and what is wrong.
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <utility>

#include "common/command_line.hpp"
#include "common/output.hpp"
#include "common/path.hpp"
#include "common/stop.hpp"
#include "ls/listing.hpp"

namespace tr::tools::ls {
namespace {

constexpr const char* kNotes =
    "Lines that start with ! say why something may not be arriving.\n"
    "Exit status: 0 done, 1 failure or nothing at PATH, 2 usage, 124 timed out.";

constexpr const char* kExamples = R"(  tracer-ls
  tracer-ls --watch /sensor
  tracer-ls --links
  tracer-ls -c tcp://robot:7470 -R
  tracer-ls --json | jq -r 'select(.subscribers == 0).path')";

struct options_t {
  place_t place;
  view_t view;
  bool json = false;
  bool into_mounts = false;
  std::optional<duration_t> interval;  // with --watch
  instant_t deadline = kNever;
};

options_t parse_options(int argc, char** argv) {
  options_t options;
  std::optional<duration_t> time_limit;
  command_line_t line(
      "tracer-ls",
      "Lists the vertices at or below PATH, who subscribes to them, and what is wrong.", "[PATH]",
      kExamples, kNotes);
  line.add_place(options.place, false);
  const option_t links = line.add_flag("-l,--links", "List peers, their state, backlog and losses");
  const option_t recursive = line.add_flag("-R,--recursive", "Descend into dialled links");
  option_t tree = line.add_flag("--tree", "Draw a tree; the default on a terminal");
  option_t flat = line.add_flag("--flat", "Print whole paths; the default in a pipe");
  line.add_layout(options.view.layout, "Bytes to text");
  const option_t json = line.add_flag("--json", "Print one object a line");
  const option_t watch = line.add_flag("-w,--watch", "List again and again, with rates");
  line.add_duration("--interval", options.interval, "With --watch, this often; 1s").needs(watch);
  line.add_duration("-W,--timeout", time_limit, "Stop after this long");
  tree.excludes({flat, json, links});
  flat.excludes({json, links});

  const std::vector<std::string> operands = line.parse(argc, argv);
  if (operands.size() > 1) line.refuse("there is more than one PATH");
  if (!operands.empty()) options.view.path = line.path(operands[0]);
  options.view.links = bool(links);
  options.view.tree = tree || (!flat && isatty(STDOUT_FILENO) != 0);
  options.view.rates = bool(watch);
  options.json = bool(json);
  options.into_mounts = bool(recursive);
  if (watch && !options.interval) options.interval = std::chrono::seconds(1);
  if (time_limit) options.deadline = now() + *time_limit;
  return options;
}

/// Both are in tree order.
void add_rates(std::vector<vertex_t>& vertices, const std::vector<vertex_t>& before,
               duration_t elapsed) {
  auto first = before.begin();
  for (vertex_t& vertex : vertices) {
    while (first != before.end() && precedes(first->path, vertex.path)) ++first;
    for (auto old = first; old != before.end() && old->path == vertex.path; ++old) {
      if (old->owner != vertex.owner || old->published > vertex.published) continue;
      vertex.rate = static_cast<double>(vertex.published - old->published) /
                    std::chrono::duration<double>(elapsed).count();
    }
  }
}

class lister_t {
 public:
  explicit lister_t(const options_t& options)
      : options_(options),
        view_(options.view),
        node_(options.place, options.deadline),
        interruptible_(node_.get()),
        place_name_(options.place.name.substr(0, options.place.name.find('?'))) {}

  exit_t list_once() {
    survey();
    const auto is_near = [&](const link_t& link) {
      return covers(view_.path, link.path) || covers(link.path, view_.path);
    };
    const bool is_there = view_.path == "/" || !survey_.vertices.empty() ||
                          std::ranges::any_of(survey_.links, is_near);
    print();
    if (!survey_.has_all_values)
      say("some values do not fit the node's report; name a PATH below it to see them");
    if (is_there) return exit_t::done;
    throw failure_t(exit_t::failure, fmt::format("there is nothing at {}{}", view_.path,
                                                 suggestion_for(view_.path, whole_tree())));
  }

  exit_t watch(duration_t interval) {
    const reader_watch_t reader_watch;
    instant_t surveyed;
    bool has_listed = false;
    for (instant_t due = now(); wait_for({}, due); due = std::max(due + interval, now())) {
      const std::vector<vertex_t> before = std::move(survey_.vertices);
      try {
        survey();
        add_rates(survey_.vertices, before, survey_.counted_at - surveyed);
        surveyed = survey_.counted_at;
      } catch (const interrupted_t&) {
        break;
      } catch (const failure_t& failure) {
        if (!has_listed) throw;
        if (stop_reason() != stop_t::none) break;
        survey_ = {};
        problems_ = {{"unlisted", failure.what()}};
      }
      if (std::exchange(has_listed, true) && !is_terminal_ && !options_.json) output_.write("\n");
      print();
    }
    return exit_t::done;
  }

 private:
  void survey() {
    whole_tree_.reset();
    survey_ = take_survey(node_, place_name_, {view_.path, !view_.links, options_.into_mounts});
    problems_ = find_problems(survey_, [this]() -> const auto& { return whole_tree(); });
  }

  const std::vector<vertex_t>& whole_tree() {
    if (view_.path == "/") return survey_.vertices;
    if (whole_tree_) return *whole_tree_;
    try {
      whole_tree_ = take_survey(node_, place_name_, {"/", false, options_.into_mounts}).vertices;
    } catch (const failure_t&) {
      whole_tree_.emplace();  // an ACL may show PATH alone
    }
    whole_tree_->insert(whole_tree_->end(), survey_.vertices.begin(), survey_.vertices.end());
    std::ranges::sort(*whole_tree_, precedes, &vertex_t::path);
    return *whole_tree_;
  }

  void print() {
    const bool redraws = is_terminal_ && options_.interval && !options_.json;
    const char* no_colour = std::getenv("NO_COLOR");
    view_.screen.has_colour = is_terminal_ && (no_colour == nullptr || *no_colour == 0);
    if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1) {
      view_.screen.columns = size.ws_col;
      if (redraws) view_.lines = size.ws_row - 1;
    }
    if (redraws) output_.write("\x1b[H\x1b[J");
    output_.write((options_.json ? as_json : as_text)(survey_, problems_, view_));
    output_.flush();
  }

  const options_t& options_;
  view_t view_;
  node_t node_;
  shutdown_on_stop_t interruptible_;
  std::string place_name_;
  bool is_terminal_ = isatty(STDOUT_FILENO) != 0;
  output_t output_;
  survey_t survey_;
  std::vector<problem_t> problems_;
  std::optional<std::vector<vertex_t>> whole_tree_;
};

exit_t run(int argc, char** argv) {
  const options_t options = parse_options(argc, argv);
  std::setlocale(LC_CTYPE, "C.UTF-8");  // for the widths of characters
  lister_t lister(options);
  return options.interval ? lister.watch(*options.interval) : lister.list_once();
}

}  // namespace
}  // namespace tr::tools::ls

int main(int argc, char** argv) {
  return tr::tools::run_tool("tracer-ls", tr::tools::ls::run, argc, argv);
}
