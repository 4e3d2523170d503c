#include <tracer/wire/lazy_node.hpp>

namespace tr::wire {

void lazy_node_t::frame_t::release() noexcept {
  if (refs.drop()) mem::destroy(rope.source(), this);
}

result_t<lazy_node_t> lazy_node_t::open(view::rope_t frame) noexcept {
  const result_t<header_t> header = check_ingress(frame);
  if (!header) return std::unexpected(header.error());
  mem::block_source_t& source = frame.source();
  auto* shared = mem::create<frame_t>(source, std::move(frame));
  if (!shared) return std::unexpected(status_t::backpressure);
  return lazy_node_t(mem::ref_t<frame_t>::adopt(shared), rope_cursor_t(shared->rope), 0, *header);
}

lazy_node_t::children_t lazy_node_t::children() const noexcept { return children_t(*this); }

result_t<view::rope_t> lazy_node_t::share(std::size_t offset, std::size_t length) const noexcept {
  view::rope_t part(frame_->rope.source());
  bool complete = true;
  rope_cursor_t(cursor_).walk_links(
      offset, length, [&](const view::view_t& link, std::size_t from, std::size_t size) {
        complete = complete && part.append(link.subview(from, size).value_or(view::view_t()));
      });
  if (!complete) return std::unexpected(status_t::backpressure);
  return part;
}

lazy_node_t::children_t::children_t(const lazy_node_t& parent) noexcept
    : frame_(parent.frame_),
      cursor_(parent.cursor_),
      at_(parent.body_offset()),
      end_(at_ + (parent.header_.has(opt::kStructured) ? parent.header_.length : 0)) {}

std::optional<lazy_node_t> lazy_node_t::children_t::next() noexcept {
  if (at_ == end_) return std::nullopt;
  header_t header{};
  status_ = read_header(cursor_, at_, end_ - at_, header);
  if (failed(status_)) {
    at_ = end_;
    return std::nullopt;
  }
  const std::size_t start = std::exchange(at_, at_ + static_cast<std::size_t>(header.total_size()));
  return lazy_node_t(frame_, cursor_, start, header);
}

}  // namespace tr::wire
