#include <tracer/graph/branch_write.hpp>

#include "managed.hpp"

namespace tr::graph {
namespace {

using wire::type_t;

bool has_trailer_bits(wire::header_t header) noexcept { return header != header.stripped(); }

}  // namespace

/// Turns the tree into nodes. The limits on a path bound how deep it goes.
class branch_write_t::walk_t {
 public:
  walk_t(mem::vector_t<node_t>& nodes, bytes_t key) noexcept : nodes_(nodes), top_(key) {
    copy_bytes(key_.data(), key);
  }

  status_t read(const value_t& tree) noexcept {
    const wire::tlv_t name = wire::reader_t(tree.payload()).next();
    if (!name.is(type_t::name)) return status_t::type_mismatch;
    if (!same_bytes(name.body(), wire::last_segment(top_))) return status_t::invalid_path;
    std::size_t depth = 0;
    for (bytes_t rest = top_; !rest.empty(); wire::pop_segment(rest)) ++depth;
    return read_point(tree.header(), tree.payload(), 0, top_.size(), depth);
  }

  /// Parents first.
  status_t pass(hook_t<step_t&> gate, std::size_t index, std::size_t key_size) noexcept {
    step_t step{{key_.data(), key_size}, static_cast<bool>(nodes_[index].value)};
    gate(step);
    for (std::size_t child = index + 1; child < nodes_[index].end && !failed(step.status);
         child = nodes_[child].end) {
      const bytes_t name = nodes_[child].name;
      key_[key_size] = static_cast<std::byte>(name.size());
      copy_bytes(key_.data() + key_size + 1, name);
      step.status = pass(gate, child, key_size + 1 + name.size());
    }
    return step.status;
  }

 private:
  status_t read_point(wire::header_t header, bytes_t body, std::size_t parent, std::size_t key_size,
                      std::size_t depth) noexcept {
    wire::reader_t children(body);
    const std::size_t index = nodes_.size();
    if (!nodes_.push_back({children.next().body(), body, header, parent})) {
      return status_t::backpressure;
    }
    while (const wire::tlv_t child = children.next()) {
      if (has_trailer_bits(child.header)) return status_t::type_mismatch;
      const status_t status = child.is(type_t::point) ? read_child(child, index, key_size, depth)
                                                      : read_value(child, nodes_[index]);
      if (failed(status)) return status;
    }
    nodes_[index].end = nodes_.size();
    if (!nodes_[index].value && nodes_.size() == index + 1) nodes_.truncate(index);
    return children.status();
  }

  status_t read_child(const wire::tlv_t& point, std::size_t parent, std::size_t key_size,
                      std::size_t depth) noexcept {
    const wire::tlv_t name = wire::reader_t(point).next();
    if (!name.is(type_t::name)) return status_t::type_mismatch;
    key_size += 1 + name.body().size();
    if (wire::check_segment(name.body()) != wire::path_fault_t::none ||
        key_size > wire::kMaxKeyBytes || depth == wire::kMaxSegments) {
      return status_t::invalid_path;
    }
    nodes_[parent].has_points = true;
    return read_point(point.header, point.body(), parent, key_size, depth + 1);
  }

  status_t read_value(const wire::tlv_t& tlv, node_t& node) noexcept {
    if (!tlv.is(type_t::value) || node.value) return status_t::type_mismatch;
    node.value = value_ref_t::adopt(value_t::copy(nodes_.source(), tlv.header, tlv.body()));
    return node.value ? status_t::ok : status_t::backpressure;
  }

  mem::vector_t<node_t>& nodes_;
  bytes_t top_;
  std::array<std::byte, wire::kMaxKeyBytes> key_;
};

bool branch_write_t::is_branch(wire::header_t header, const vertex_t* vertex) noexcept {
  return header.type == type_t::point && header.has(wire::opt::kStructured) &&
         !(vertex && is_handler(*vertex));
}

status_t branch_write_t::prepare(bytes_t key, hook_t<step_t&> gate, missing_t missing) noexcept {
  walk_t walk(nodes_, key);
  status_t status = walk.read(tree_);
  if (failed(status) || nodes_.empty()) return status;
  status = walk.pass(gate, 0, key.size());
  return failed(status) ? status : find_vertices(key, missing);
}

status_t branch_write_t::find_vertices(bytes_t key, missing_t missing) noexcept {
  const mem::guard_scope_t lock(graph_.guard_);
  status_t status = status_t::ok;
  std::size_t found = 0;
  for (node_t& node : nodes_) {
    vertex_t* parent = found != 0 ? nodes_[node.parent].vertex : nullptr;
    node.vertex = parent ? parent->children.find(node.name) : graph_.reach(key);
    if (parent && !node.vertex) node.vertex = graph_.add_child(*parent, node.name);
    if (!node.vertex) {
      status = status_t::backpressure;
      break;
    }
    node.vertex->hold();
    ++found;
    if (missing == missing_t::refuse && !node.vertex->is_visible()) status = status_t::not_found;
  }
  for (const node_t& node : nodes_) {
    if (!failed(status) && node.value) graph_.enrol(*node.vertex);
  }
  // Held meanwhile, because a tree may name one vertex twice.
  while (found-- != 0) graph_.unhold(*nodes_[found].vertex);
  return status;
}

template <class Visit>
void branch_write_t::children_first(std::size_t index, const Visit& visit) noexcept {
  if (nodes_.empty()) return;
  for (std::size_t child = index + 1; child < nodes_[index].end; child = nodes_[child].end) {
    children_first(child, visit);
  }
  visit(index);
}

status_t branch_write_t::store() noexcept {
  status_t first_refusal = status_t::ok;
  children_first(0, [&](std::size_t index) {
    node_t& node = nodes_[index];
    if (!node.value) return;
    if (node.vertex->is(vertex_t::kPending)) lost_ += deliver_ring(*node.vertex, traits_, lagged_);
    const result_t<bool> kept = graph::store(*node.vertex, *node.value, caller_);
    node.refused = !kept;
    node.stored = kept == true;
    if (kept) wake_watchers(*node.vertex, *node.value, *kept);
    if (!kept && !failed(first_refusal)) first_refusal = kept.error();
  });
  return first_refusal;
}

status_t branch_write_t::notify(std::uint64_t lost) noexcept {
  lost_ += lost;
  children_first(0, [&](std::size_t index) {
    value_ref_t slice = value_ref_t::retain(index == 0 ? &tree_ : nullptr);
    for (const vertex_t* at = nodes_[index].vertex; at; at = index == 0 ? at->parent : nullptr) {
      for_each_edge(*at, [&](edge_t& edge) {
        if (!edge.is(edge_t::kWatcher)) notify_edge(edge, index, slice);
      });
    }
  });
  return lagged_ ? status_t::lagged : status_t::ok;
}

bool branch_write_t::may_hear_whole(const edge_t& edge, std::size_t index) const noexcept {
  return std::all_of(&nodes_[index], nodes_.data() + nodes_[index].end, [&](const node_t& node) {
    return !node.refused && (!edge.is(edge_t::kChecked) || may_hear(edge, *node.vertex));
  });
}

// An edge that cannot have the whole POINT gets those of its values that it can, one by one.
void branch_write_t::notify_edge(edge_t& edge, std::size_t index, value_ref_t& slice) noexcept {
  const node_t& node = nodes_[index];
  if ((index == 0 || node.has_points) && may_hear_whole(edge, index)) {
    if (!slice) slice = value_ref_t::adopt(value_t::copy(graph_.source(), node.header, node.body));
    if (slice) {
      send(edge, *slice, node, false);
      return;
    }
  }
  children_first(index, [&](std::size_t below) {
    const node_t& part = nodes_[below];
    if (part.value && !part.refused) send(edge, *part.value, part, part.stored);
  });
}

void branch_write_t::send(edge_t& edge, const value_t& value, const node_t& node,
                          bool stored) noexcept {
  delivery_t delivery(value, *node.vertex, traits_);
  delivery.epoch = epoch_;
  delivery.lost = lost_;
  delivery.stored = stored;
  deliver(edge, delivery);
  lagged_ |= delivery.lagged;
}

}  // namespace tr::graph
