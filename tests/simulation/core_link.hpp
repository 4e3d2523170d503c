#pragma once

#include <cstdio>
#include <tracer/net/ingress.hpp>
#include <tracer/net/stream_queue.hpp>
#include <tracer/net/stream_reader.hpp>

#include "core.h"

/// One end of a connection, with the framers that real streams use.
struct core_link final : tr::net::link_t {
  core_link(tr::net::peer_t& peer, const core_link_options_t& options) noexcept
      : peer(tr::net::peer_ref_t::retain(&peer)),
        options_(options),
        queue_(peer.source),
        reader_(peer.source, peer.max_frame) {}

  void send(const tr::net::frame_t& frame) noexcept override {
    if (fault) return;
    if (options_.on_frame) describe(frame);
    const std::size_t before = queue_.size();
    tr::net::frame_t alone = frame;
    alone.run = 0;
    if (!queue_.push(peer->lossy ? alone : frame)) abort(tr::net::kOutOfMemory);
    accepted_ += queue_.size() - before;
    congested_ |= queue_.size() >= options_.congested_at;
  }
  void abort(const char* cause) noexcept override {
    if (!fault) fault = cause;
    congested_ = true;
  }
  [[nodiscard]] std::size_t queued() const noexcept override { return queue_.size(); }
  [[nodiscard]] std::uint64_t accepted() const noexcept override { return accepted_; }
  [[nodiscard]] std::uint64_t arrived() const noexcept override { return confirmed; }

  [[nodiscard]] std::size_t pending() const noexcept {
    if (!peer->lossy || queue_.empty()) return queue_.size();
    return sizeof(std::uint32_t) + tr::wire::load<std::uint32_t>(front().data());
  }

  void drain(std::byte* out, std::size_t size) noexcept {
    const tr::graph::section_t section;
    const tr::mem::guard_scope_t lock(peer->guard);
    while (size != 0) {
      const tr::bytes_t piece = front().first(std::min(size, front().size()));
      out = tr::copy_bytes(out, piece);
      size -= piece.size();
      queue_.consume(piece.size());
    }
    if (!queue_.empty() || fault) return;
    queue_.reset();
    if (std::exchange(congested_, false)) peer->pump();
  }

  void feed(tr::bytes_t bytes, tr::net::instant_t now) noexcept {
    tr::net::ingress_t ingress(*peer, now);
    const tr::status_t status = reader_.feed(bytes, ingress);
    if (failed(status)) abort(tr::status_name(status));
  }

  tr::net::peer_ref_t peer;
  const char* fault = nullptr;
  std::uint64_t confirmed = 0;

 private:
  [[nodiscard]] tr::bytes_t front() const noexcept {
    tr::bytes_t piece;
    (void)queue_.gather({&piece, 1});
    return piece;
  }

  void describe(const tr::net::frame_t& frame) const noexcept {
    using namespace tr;
    mem::vector_t<std::byte> whole(os::block_cache);
    copy_bytes(copy_bytes(copy_bytes(whole.extend(frame.size()), frame.lead), frame.payload()),
               frame.tail);
    wire::fwd_t fwd{};
    if (!fwd.parse({whole.data(), whole.size()}, os::block_cache)) return;
    char dst[256];
    char src[256];
    char text[640];
    wire::write_text(fwd.dst, dst);
    wire::write_text(fwd.src, src);
    const char* operations[] = {"READ", "WRITE", "AWAIT", "REPLY"};
    const bool is_error = fwd.op == wire::op_t::reply && fwd.argument.number<std::uint8_t>() != 0;
    (void)std::snprintf(
        text, sizeof text, "%s %s%s from %s, %zu bytes %s", operations[static_cast<int>(fwd.op)],
        dst, fwd.field ? ":field" : "", src, whole.size(),
        is_error ? status_name(wire::read_error(wire::reader_t(fwd.rest).next())) : "");
    options_.on_frame(options_.ctx, text);
  }

  core_link_options_t options_;
  tr::net::stream_queue_t queue_;
  tr::net::stream_reader_t reader_;
  std::uint64_t accepted_ = 0;
};
