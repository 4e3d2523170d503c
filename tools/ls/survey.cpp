#include "ls/survey.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "common/inspect.hpp"
#include "common/path.hpp"
#include "common/stop.hpp"
#include "ls/plain_node.hpp"

namespace tr::tools::ls {
namespace {

constexpr std::string_view kDomainMount = "/net/local";
constexpr std::int64_t kMemberPatienceNs = 750'000'000;
constexpr std::size_t kMostHops = 8;

bool is_member(std::string_view mount) { return parent_of(mount) == kDomainMount; }

class surveyor_t {
 public:
  surveyor_t(const node_t& node, const std::string& place_name, const scope_t& scope)
      : node_(node), place_name_(place_name), scope_(scope) {}

  survey_t run() {
    const tracer_status_t status = visit("/", {});
    if (status < 0) fail(status);
    ping_clients();
    for (auto& [key, each] : subscriptions_) {
      // A gateway subscribes to the members for each of its clients, who are listed themselves.
      if (!each.is_first_hand && !each.whole.is_silent) {
        if (each.whole.backlog + each.lost_at_sources == 0) continue;
        each.whole.subscriber += ", for a client";
      }
      each.whole.lost = std::max(each.whole.lost, each.lost_at_sources);
      survey_.subscriptions.push_back(std::move(each.whole));
    }
    std::ranges::sort(survey_.subscriptions, [](const subscription_t& a, const subscription_t& b) {
      return a.path != b.path ? precedes(a.path, b.path) : precedes(a.subscriber, b.subscriber);
    });
    std::ranges::sort(survey_.links, precedes, &link_t::path);
    std::ranges::sort(survey_.vertices, [](const vertex_t& a, const vertex_t& b) {
      return a.path != b.path ? precedes(a.path, b.path) : precedes(a.owner, b.owner);
    });
    return std::move(survey_);
  }

 private:
  /// Whose records are coming.
  struct source_t {
    std::string root;   // where its vertices appear: a member's are at its gateway's
    std::string route;  // where its own mounts appear
    std::string name;
    bool is_this_tool = false;
  };
  struct tally_t {
    subscription_t whole;
    std::string client;  // the way to it, if it is a listener's client that answers requests
    bool is_first_hand = false;  // not only known from the members that it subscribes to
    std::uint64_t received = 0;
    std::uint64_t delivered = 0;
    std::uint64_t lost_at_sources = 0;
  };

  [[noreturn]] void fail(tracer_status_t status) const {
    if (stop_reason() == stop_t::signal) throw interrupted_t();
    if (stop_reason() == stop_t::deadline) throw failure_t(exit_t::timed_out, "timed out");
    throw failure_t(exit_t::failure, explain(status));
  }

  [[nodiscard]] std::string explain(tracer_status_t status) const {
    if (status == TRACER_NOT_FOUND) {
      return "it is a plain v1 node with no vertex at /; name a PATH that it has";
    }
    return node_.last_error() + (status == TRACER_DENIED ? "; that node must allow reading" : "");
  }

  /// A client that has stopped looks well until the sockets' buffers are full, so each is asked.
  /// Any answer will do, even a refusal.
  void ping_clients() {
    const instant_t give_up = now() + duration_t(kMemberPatienceNs) * 3 / 2;
    std::map<std::string, bool> is_silent;
    for (auto& [key, each] : subscriptions_) {
      if (each.client.empty()) continue;
      if (!is_silent.contains(each.client) && now() < give_up) {
        const auto ignore = [](const tracer_record_t& /*record*/) {};
        const bool timed_out = inspect(node_.get(), node_.mounted(each.client), TRACER_RECORD_NODE,
                                       kMemberPatienceNs, ignore) == TRACER_TIMEOUT;
        is_silent[each.client] = timed_out;
        if (timed_out) survey_.absentees.push_back({key.first, ""});
      }
      each.whole.is_silent = is_silent.contains(each.client) && is_silent[each.client];
    }
  }

  template <class Visit>
  tracer_status_t ask(const std::string& path, std::uint32_t kinds, Visit visit) {
    const bool is_domain = !node_.is_remote() && root_ == "/";
    source_t source;
    return inspect(node_.get(), node_.mounted(path), kinds,
                   is_domain ? kMemberPatienceNs : TRACER_FOREVER,
                   [&](const tracer_record_t& record) {
                     if (record.kind == TRACER_RECORD_NODE) source = identify(record, source.root);
                     if (!source.is_this_tool) visit(source, record);
                   });
  }

  /// The node that was asked comes first, and `root` is empty until then.
  source_t identify(const tracer_record_t& record, const std::string& root) const {
    const std::string route(node_.unmounted(record.node));
    source_t source{root.empty() ? route : root, route, "", false};
    source.is_this_tool = !node_.is_remote() && source.route == "/";
    source.name = is_member(source.route) ? name_of(source.route) : source.route;
    if (source.route == "/") source.name = place_name_;
    return source;
  }

  /// Surveys the node at `root`, and the mounts that the scope calls for. `trail` has the addresses
  /// that led there.
  tracer_status_t visit(const std::string& root, const std::vector<std::string>& trail) {
    root_ = root;
    const std::size_t first_link = survey_.links.size();
    const auto ask_for_peers = [&](const std::string& under) {
      return ask(
          under, TRACER_RECORD_LINK | TRACER_RECORD_SUBSCRIPTION | TRACER_RECORD_FEED,
          [&](const source_t& source, const tracer_record_t& record) { add(source, record); });
    };
    const std::string path = covers(root, scope_.path) ? scope_.path : root;
    tracer_status_t status = ask_for_peers(root);
    if (status == TRACER_DENIED && path != root) status = ask_for_peers(path);
    if (status == TRACER_NO_SUCH_FIELD || status == TRACER_NOT_FOUND) {
      return survey_plain_node(node_, root, root == "/" ? place_name_ : root, path, survey_);
    }
    if (status < 0) return status;

    std::vector<link_t> onward;
    for (std::size_t at = first_link; at < survey_.links.size(); ++at) {
      const link_t& link = survey_.links[at];
      if (link.kind == link_t::kind_t::domain || link.kind == link_t::kind_t::member) continue;
      if (link.kind != link_t::kind_t::listener && covers(link.path, path)) {
        return link.is_down() ? TRACER_OK : visit(std::string(link.path), trail);
      }
      if (scope_.into_mounts && link.kind == link_t::kind_t::dialled && !link.is_down() &&
          covers(path, link.path) && std::ranges::count(trail, link.address) == 0 &&
          trail.size() < kMostHops) {
        onward.push_back(link);
      }
    }
    survey_.counted_at = now();
    if (const tracer_status_t listed = list(path); listed < 0) return listed;
    for (const link_t& link : onward) {
      std::vector<std::string> longer = trail;
      longer.push_back(link.address);
      const tracer_status_t visited = visit(link.path, longer);
      if (visited < 0) survey_.absentees.push_back({link.path, explain(visited)});
    }
    return TRACER_OK;
  }

  void add(const source_t& source, const tracer_record_t& record) {
    if (record.kind == TRACER_RECORD_LINK) {
      add_link(source, record);
    } else if (record.kind != TRACER_RECORD_NODE) {
      add_subscription(source, record);
    } else if (record.status != TRACER_OK) {
      const bool is_silent = record.status == TRACER_TIMEOUT;
      survey_.absentees.push_back(
          {source.name, is_silent ? "" : tracer_status_name(record.status)});
      for (auto& [key, each] : subscriptions_) each.whole.is_silent |= key.first == source.name;
    }
  }

  void add_link(const source_t& source, const tracer_record_t& record) {
    using enum link_t::kind_t;
    link_t link{dialled,          source.name,    record.path,    joined(source.route, record.path),
                record.transport, record.address, record.subject, record.rights,
                record.fault,     record};
    if (record.state == TRACER_LINK_LISTENING) {
      link.kind = link.mount == kDomainMount ? domain : listener;
      listeners_.insert(link.path);
    } else if (is_member(link.mount)) {
      link.kind = member;
    } else if (listeners_.contains(parent_of(link.path))) {
      link.kind = client;
    }
    survey_.links.push_back(std::move(link));
  }

  [[nodiscard]] const link_t* mount_above(const source_t& source, std::string_view path) const {
    for (const link_t& link : std::views::reverse(survey_.links)) {
      if (link.owner != source.name) break;
      if (link.counts.state != TRACER_LINK_LISTENING && covers(link.mount, path)) return &link;
    }
    return nullptr;
  }

  [[nodiscard]] std::string subscriber_of(const source_t& source,
                                          const tracer_record_t& record) const {
    if (record.kind == TRACER_RECORD_SUBSCRIPTION) return source.name;
    if (is_member(record.peer)) {
      return source.root == "/" ? std::string(name_of(record.peer))
                                : joined(source.root, record.peer);
    }
    std::string peer = joined(source.route, record.peer);
    const link_t* link = mount_above(source, record.peer);
    if (link == nullptr || link->address.empty()) return peer;
    const bool is_named = !link->subject.empty() && !link->mount.ends_with(link->subject);
    return fmt::format("{} ({}{}{})", peer, is_named ? link->subject : "", is_named ? " at " : "",
                       link->address);
  }

  void add_subscription(const source_t& source, const tracer_record_t& record) {
    const bool is_own = record.kind == TRACER_RECORD_SUBSCRIPTION;
    const bool is_elsewhere = is_own && mount_above(source, record.path) != nullptr;
    const std::string path = joined(is_elsewhere ? source.route : source.root, record.path);
    if (!covers(scope_.path, path) && !covers(path, scope_.path)) return;
    const std::string subscriber = subscriber_of(source, record);
    tally_t& tally = subscriptions_[{subscriber, path}];
    subscription_t& whole = tally.whole;
    tally.is_first_hand |= is_own || !is_member(record.peer);
    // A web page answers no requests, and a datagram may just be lost.
    const link_t* peer = is_own ? nullptr : mount_above(source, record.peer);
    if (peer != nullptr && peer->kind == link_t::kind_t::client &&
        (peer->transport == "tcp" || peer->transport == "tls" || peer->transport == "unix")) {
      tally.client = peer->path;
    }
    whole.path = path;
    whole.subscriber = subscriber;
    whole.is_silent |= is_absent(subscriber);
    whole.is_elsewhere |= is_elsewhere;
    if (record.status != TRACER_OK) whole.status = record.status;
    // Both ends count, and either may be missing from the survey.
    (is_own ? tally.received : tally.delivered) += is_own ? record.received : record.delivered;
    whole.delivered = std::max(tally.received, tally.delivered);
    (is_own ? whole.lost : tally.lost_at_sources) += record.lost;
    whole.backlog += record.backlog;
    whole.backlog_bytes += record.backlog_bytes;
  }

  void add_vertex(const source_t& source, const tracer_record_t& record) {
    if (record.kind != TRACER_RECORD_VERTEX) return;
    survey_.vertices.push_back({joined(source.root, record.path),
                                source.name,
                                record.published,
                                record.subscribers,
                                static_cast<std::uint8_t>(record.value_type),
                                record.value_len,
                                {static_cast<const char*>(record.value.data), record.value.len},
                                {}});
  }

  /// Adds the vertices of one report, or on failure none. A member that is running, but took too
  /// long over a large tree, is asked again by itself.
  tracer_status_t add_vertices(const std::string& path, std::uint32_t kinds) {
    const std::size_t before = survey_.vertices.size();
    std::vector<source_t> late;
    tracer_status_t status =
        ask(path, kinds, [&](const source_t& source, const tracer_record_t& record) {
          if (record.status == TRACER_OK) return add_vertex(source, record);
          if (!is_absent(source.name)) late.push_back(source);
        });
    for (const source_t& member : late) {
      if (status != TRACER_OK) break;
      const std::string route = joined(member.route, below(member.root, path));
      const tracer_status_t again =
          inspect(node_.get(), node_.mounted(route), kinds, TRACER_FOREVER,
                  [&](const tracer_record_t& record) { add_vertex(member, record); });
      if (again == TRACER_BACKPRESSURE) {
        status = again;
      } else if (again != TRACER_OK) {
        survey_.absentees.push_back({member.name, node_.last_error()});
      }
    }
    if (status != TRACER_OK) survey_.vertices.resize(before);
    return status;
  }

  /// A subtree whose report does not fit a frame is asked for child by child.
  tracer_status_t list(const std::string& path) {
    constexpr std::size_t kMostRoundTrips = 2000;
    const std::uint32_t kinds =
        TRACER_RECORD_VERTEX | (scope_.with_values ? TRACER_INSPECT_VALUES : 0);
    tracer_status_t status = add_vertices(path, kinds);
    if (status != TRACER_BACKPRESSURE) return status;

    std::vector<vertex_t>& vertices = survey_.vertices;
    const auto before = static_cast<std::ptrdiff_t>(vertices.size());
    status = add_vertices(path, kinds | TRACER_INSPECT_SHALLOW);
    if (status == TRACER_BACKPRESSURE || vertices.size() - before > kMostRoundTrips) {
      vertices.resize(before);
      survey_.has_all_values &= !scope_.with_values;
      return add_vertices(path, TRACER_RECORD_VERTEX);
    }
    const auto is_parent = [&](const vertex_t& vertex) { return vertex.path == path; };
    const auto below_it =
        std::ranges::partition(vertices.begin() + before, vertices.end(), is_parent);
    std::set<std::string> children;
    for (const vertex_t& child : below_it) children.insert(child.path);
    vertices.erase(below_it.begin(), below_it.end());
    for (const std::string& child : children) {
      if (status == TRACER_OK) status = list(child);
    }
    return status;
  }

  [[nodiscard]] bool is_absent(const std::string& name) const {
    return std::ranges::count(survey_.absentees, name, &absentee_t::name) != 0;
  }

  const node_t& node_;
  const std::string& place_name_;
  const scope_t& scope_;
  std::string root_;
  std::set<std::string, std::less<>> listeners_;
  std::map<std::pair<std::string, std::string>, tally_t> subscriptions_;
  survey_t survey_;
};

}  // namespace

const char* link_t::state_name() const noexcept {
  switch (counts.state) {
    case TRACER_LINK_DIALLING:
      return "dialling";
    case TRACER_LINK_RECONNECTING:
      return "reconnecting";
    case TRACER_LINK_UP:
      return "up";
    case TRACER_LINK_LISTENING:
      return kind == kind_t::domain ? "joined" : "listening";
    default:
      return "removed";
  }
}

const char* subscription_t::state_name() const noexcept {
  if (is_silent) return "stopped";
  if (status == TRACER_BACKPRESSURE) return "behind";
  if (status == TRACER_LINK_DOWN) return "down";
  return status == TRACER_OK ? "live" : "refused";
}

survey_t take_survey(const node_t& node, const std::string& place_name, const scope_t& scope) {
  return surveyor_t(node, place_name, scope).run();
}

}  // namespace tr::tools::ls
