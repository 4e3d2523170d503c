#include <tracer/net/request.hpp>

#include "gateway.hpp"
#include "mount_vertices.hpp"

namespace tr::net {
namespace {

using wire::tlv_t;
using wire::type_t;
using question_kind_t = request_t::kind_t;

/// One READ put to every member, and their answers merged with this node's own in a scratch tree.
class gathering_t final : public errand_t {
 public:
  gathering_t(peer_t& asker, graph::origin_ref_t path, question_kind_t kind) noexcept
      : asker_(asker),
        path_(std::move(path)),
        kind_(kind),
        tree_(asker.source, {}),
        requests_(asker.source) {}

  /// Takes in what this node has itself. False if there is nothing but its graph to draw on.
  bool start() noexcept {
    router_t& router = asker_.router;
    mem::vector_t<peer_ref_t> members(asker_.source);
    if (router.is_gateway_for(asker_)) ok_ = router.list_members(members);
    for (const peer_ref_t& member : members) {
      auto request = mem::make_owned<request_t>(asker_.source);
      ok_ = ok_ && request && requests_.push_back(std::move(request));
      if (ok_)
        requests_.back()->start(*member,
                                {.kind = kind_, .key = path_->key(), .is_for_domain = true});
    }
    if (kind_ == question_kind_t::list) {
      const result_t<std::size_t> mounts = add_mounts(asker_, path_->key(), tree_);
      ok_ = ok_ && mounts;
      exists_ = mounts.value_or(0) != 0;
    }
    if (ok_ && !exists_ && requests_.empty()) return false;
    take_own();
    return true;
  }

  [[nodiscard]] std::optional<outcome_t> poll(bool is_overdue) noexcept override {
    bool all_answered = true;
    for (auto& request : requests_) {
      const outcome_t* outcome = request ? request->outcome() : nullptr;
      if (request && !outcome) all_answered = false;
      if (!outcome) continue;
      if (outcome->status == status_t::backpressure) ok_ = false;
      if (outcome->result) take(outcome->result);
      request.reset();
    }
    if (!ok_) return outcome_t{.status = status_t::backpressure};
    if (kind_ == question_kind_t::own_value && own_value_) return outcome_t{.result = own_value_};
    if (!all_answered && !is_overdue) return std::nullopt;
    // What a stopped member has is left out, unless that might be all there is.
    if (!exists_)
      return outcome_t{.status = all_answered ? status_t::not_found : status_t::timeout};
    return merged();
  }

  void destroy() noexcept override { mem::destroy(asker_.source, this); }

 private:
  void take_own() noexcept {
    graph::graph_t& graph = asker_.router.graph();
    const graph::vertex_t* vertex = graph.find(path_->key()).vertex;
    if (!vertex) return;
    wire::writer_t out(asker_.source, asker_.max_frame);
    outcome_t own{.result = vertex->slot.load()};
    if (kind_ == question_kind_t::list) {
      graph.write_children(*vertex, out);
      own = outcome_of(out, asker_.source);
    } else if (kind_ == question_kind_t::read &&
               graph.write_branch(*vertex, out, asker_.subject())) {
      own = outcome_of(out, asker_.source);
    }
    ok_ = ok_ && !failed(own.status);
    if (own.result) take(own.result);
  }

  void take(const graph::value_ref_t& answer) noexcept {
    exists_ = true;
    if (kind_ != question_kind_t::own_value && answer->header().type == type_t::point &&
        answer->header().has(wire::opt::kStructured)) {
      take_node(wire::reader_t(answer->payload()), path_->key());
    } else if (!own_value_) {
      own_value_ = answer;
    }
  }

  // The limit on a key's segments bounds the depth.
  void take_node(wire::reader_t contents, bytes_t key) noexcept {
    while (const tlv_t item = contents.next()) {
      wire::reader_t inside(item);
      const tlv_t name = item.is(type_t::point) ? inside.next() : tlv_t();
      if (!name.is(type_t::name)) {
        store(item, key.subspan(path_->key().size()));
      } else if (const graph::origin_ref_t child = add_child(key, name.body())) {
        take_node(inside, child->key());
      }
    }
  }

  // Its whole path; nothing if it is to be left out.
  [[gnu::noinline]] graph::origin_ref_t add_child(bytes_t parent, bytes_t name) noexcept {
    wire::key_t key;
    (void)key.append(parent);
    if (key.push(name) != wire::path_fault_t::none) return {};
    if (kind_ != question_kind_t::list &&
        !asker_.router.graph().allows(asker_.subject(), key.bytes(), graph::right_t::read)) {
      return {};
    }
    graph::origin_ref_t child = graph::origin_t::make(asker_.source, key.bytes());
    ok_ = ok_ && child && tree_.open(key.bytes().subspan(path_->key().size()));
    return child;
  }

  void store(const tlv_t& item, bytes_t below) noexcept {
    auto value = graph::value_ref_t::adopt(take_value(asker_.source, item, nullptr));
    graph::vertex_t* vertex = tree_.open(below);
    ok_ = ok_ && value && vertex;
    if (!ok_) return;
    if (below.empty() && !own_value_) own_value_ = value;
    if (!below.empty() && !vertex->slot.peek()) put(*vertex, *value);
  }

  static void put(graph::vertex_t& vertex, const graph::value_t& value) noexcept {
    value.retain(graph::slot_t::kRefs);
    vertex.slot.exchange(&value).release();
  }

  outcome_t merged() noexcept {
    graph::vertex_t& root = *tree_.find({}).vertex;
    wire::writer_t out(asker_.source, asker_.max_frame);
    if (kind_ == question_kind_t::list) {
      tree_.write_children(root, out);
    } else {
      if (own_value_) put(root, *own_value_);
      if (!tree_.write_branch(root, out)) {
        return {own_value_ ? status_t::ok : status_t::not_found, own_value_};
      }
    }
    return outcome_of(out, asker_.source);
  }

  peer_t& asker_;
  graph::origin_ref_t path_;
  question_kind_t kind_;
  graph::graph_t tree_;
  graph::value_ref_t own_value_;
  mem::vector_t<mem::owned_t<request_t>> requests_;
  bool exists_ = false;
  bool ok_ = true;
};

}  // namespace

bool gather(peer_t& asker, const wire::fwd_t& request, const seed_t& seed, instant_t now) noexcept {
  constexpr instant_t kPatience = 250 * kMillisecond;
  const bool lists = is_listing(request);
  const bool reads = request.op == wire::op_t::read && !request.field;
  if (!lists && !(reads && asker.router.is_gateway_for(asker))) return false;
  if (!asker.router.graph().allows(asker.subject(), request.dst, graph::right_t::read))
    return false;

  question_kind_t kind = lists ? question_kind_t::list : question_kind_t::read;
  if (reads && seed.kind == seed_t::kind_t::own_value) kind = question_kind_t::own_value;
  const graph::origin_ref_t path = graph::origin_t::make(asker.source, request.dst);
  auto* gathering = path ? mem::create<gathering_t>(asker.source, asker, path, kind) : nullptr;
  if (gathering && !gathering->start()) {
    gathering->destroy();
    return false;
  }
  const return_address_t address = return_address_t::of(request);
  const status_t status = gathering ? asker.replies.send_after(address, *gathering, now + kPatience)
                                    : status_t::backpressure;
  if (failed(status)) asker.replies.send(address, {.status = status});
  return true;
}

}  // namespace tr::net
