#pragma once

#include <cstring>

#include "target.hpp"
#include "tracer.h"

// What every part of the C API needs.
namespace tr::capi {

using node_ref_t = mem::ref_t<node_t>;

inline tracer_status_t to_c(status_t status) noexcept {
  return static_cast<tracer_status_t>(status);
}

inline node_t& from_c(tracer_node_t* node) noexcept { return *reinterpret_cast<node_t*>(node); }

inline const graph::value_t& from_c(const tracer_value_t* value) noexcept {
  return *reinterpret_cast<const graph::value_t*>(value);
}

inline const tracer_value_t* to_c(const graph::value_t* value) noexcept {
  return reinterpret_cast<const tracer_value_t*>(value);
}

[[gnu::cold]] inline tracer_status_t null_argument(const char* function) noexcept {
  return to_c(fail(status_t::invalid_argument, "%s was given a NULL argument", function));
}

/// Runs `call` on a node that is open, and keeps the node alive meanwhile.
template <class Call>
tracer_status_t with_node(tracer_node_t* handle, Call call) noexcept {
  node_t& node = from_c(handle);
  if (!node.is_open()) return to_c(node.refuse());
  const node_ref_t alive = node_ref_t::retain(&node);
  return to_c(call(node));
}

inline status_t parse_path(const char* path, wire::key_t& key) noexcept {
  const std::optional<bytes_t> encoded = encoded_key(path);
  const wire::path_fault_t fault = encoded ? key.append(*encoded) : key.parse(path);
  if (fault == wire::path_fault_t::none) return status_t::ok;
  return fail(status_t::invalid_path, "bad path \"%.200s\": %s", path, wire::describe(fault));
}

/// Runs `call` with the node and the key of `path`.
template <class Call>
tracer_status_t with_path(tracer_node_t* handle, const char* path, Call call) noexcept {
  return with_node(handle, [&](node_t& node) {
    wire::key_t key;
    const status_t status = parse_path(path, key);
    return failed(status) ? status : call(node, key.bytes());
  });
}

inline status_t no_such_peer(const char* path) noexcept {
  return fail(status_t::invalid_path, "%.200s is under a listener or domain, but names no peer",
              path);
}

inline status_t in_a_group(const char* path) noexcept {
  return fail(status_t::denied,
              "%.200s is in a multicast group, which only carries publishes to its members", path);
}

inline status_t under_a_mount(const char* function, const char* path) noexcept {
  return fail(status_t::invalid_argument, "%s is for this node's vertices, and %.200s is another's",
              function, path);
}

inline bytes_t bytes_at(const void* data, std::size_t size) noexcept {
  return {static_cast<const std::byte*>(data), size};
}

/// A copy of `payload` as a value of the node's, or a failure that names its cause.
[[nodiscard]] result_t<graph::value_ref_t> make_value(node_t& node, wire::type_t type,
                                                      bytes_t payload,
                                                      std::uint8_t options = 0) noexcept;
/// The same for one whole TLV, which it checks.
[[nodiscard]] result_t<graph::value_ref_t> make_value(node_t& node, bytes_t frame) noexcept;

/// Hands a value, or the failure, to the caller.
inline status_t give(result_t<graph::value_ref_t> value, const tracer_value_t** out) noexcept {
  if (value) *out = to_c(value->leak());
  return value ? status_t::ok : value.error();
}

/// An option that is zero leaves the default.
template <class T>
void override_default(T& setting, T given) noexcept {
  if (given != 0) setting = given;
}

/// The caller's options, with zeros for members that came after the header it was built with.
/// `first_size` is the size of the members that there have always been.
template <class Options>
result_t<Options> read_options(const Options* given, std::size_t first_size) noexcept {
  Options options{};
  if (!given) return options;
  if (given->size < first_size || given->size > sizeof options ||
      given->size % alignof(Options) != 0) {
    return std::unexpected(fail(
        status_t::invalid_argument,
        "the options' size is %zu, where this library knows %zu; start from TRACER_*_OPTIONS_INIT",
        given->size, sizeof options));
  }
  std::memcpy(&options, given, given->size);
  return options;
}

}  // namespace tr::capi
