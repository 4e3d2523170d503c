#include <tracer/mem/name_store.hpp>

namespace tr::mem {

name_store_t::~name_store_t() {
  by_text_.clear(places_.source());
  for (const place_t& place : places_) {
    if (place.name) destroy(places_.source(), place.name, place.name->length);
  }
}

std::optional<name_id_t> name_store_t::intern(std::string_view text) noexcept {
  if (name_t* known = by_text_.find(as_bytes(text))) {
    ++known->uses;
    return known->id;
  }
  if (text.size() > kMaxBlockBytes - sizeof(name_t)) return std::nullopt;
  if (first_free_ == places_.size() && !places_.push_back({nullptr, first_free_ + 1})) {
    return std::nullopt;
  }

  block_source_t& source = places_.source();
  auto* name = create_with<name_t>(
      source, text.size(),
      name_t{1, static_cast<std::uint32_t>(text.size()), name_id_t{first_free_}});
  if (!name) return std::nullopt;
  copy_bytes(reinterpret_cast<std::byte*>(name + 1), as_bytes(text));
  if (!by_text_.insert(source, *name)) {
    destroy(source, name, text.size());
    return std::nullopt;
  }
  places_[first_free_].name = name;
  first_free_ = places_[first_free_].next_free;
  return name->id;
}

void name_store_t::release(name_id_t id) noexcept {
  place_t& place = places_[std::to_underlying(id)];
  if (--place.name->uses != 0) return;
  by_text_.erase(places_.source(), *place.name);
  destroy(places_.source(), place.name, place.name->length);
  place = {nullptr, std::exchange(first_free_, std::to_underlying(id))};
}

std::optional<name_id_t> name_store_t::find(std::string_view text) const noexcept {
  const name_t* name = by_text_.find(as_bytes(text));
  return name ? std::optional(name->id) : std::nullopt;
}

std::string_view name_store_t::text(name_id_t id) const noexcept {
  return as_text(places_[std::to_underlying(id)].name->index_key());
}

}  // namespace tr::mem
