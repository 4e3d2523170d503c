#pragma once

#include <tracer/net/stream_queue.hpp>

#include "links/endpoint.hpp"
#include "links/stream/cipher.hpp"

namespace tr::links {

class connection_t;

/// What stands between a connection's frames and its socket: a protocol with a handshake, and
/// perhaps a cipher below it. It does no I/O.
///
/// The connection's send guard covers the cipher and all that is on its way out. The rest belongs
/// to the receiving thread.
class channel_t {
 public:
  virtual void dispose() noexcept = 0;

  // ---- For the connection, in a round ----

  [[nodiscard]] bool encrypt_with(cipher_maker_t& ciphers) noexcept;
  void start(connection_t& connection) noexcept;
  /// Takes bytes from the socket. It may overwrite them, and `spare`.
  void receive(mut_bytes_t bytes, mut_bytes_t spare) noexcept;
  [[nodiscard]] bool is_mid_message() noexcept;
  /// The handshake has run out of time.
  virtual void on_deadline() noexcept;

  // ---- For the connection, with its send guard held ----

  /// Moves the front of `queue` into `unsent()`, if that is empty. False without memory.
  [[nodiscard]] bool refill(net::stream_queue_t& queue) noexcept;
  [[nodiscard]] bytes_t unsent() const noexcept { return {wire_.data() + sent_, wire_.end()}; }
  [[nodiscard]] bool has_output() const noexcept {
    return exhausted_ || !plain_.empty() || !unsent().empty();
  }
  /// The most bytes of the queue that a peer may lack while that many are not through. A header
  /// may be shorter than a length prefix, and a cipher's record opens only when it is whole.
  static std::uint64_t most_records_in(std::uint64_t encoded) noexcept {
    return encoded == 0 ? 0 : 2 * (encoded + (std::size_t{16} << 10));
  }
  void consume(std::size_t size) noexcept { sent_ += size; }
  void say_goodbye() noexcept;
  /// Drops what is left, and gives the memory back.
  void reset() noexcept;

 protected:
  explicit channel_t(mem::block_source_t& source) noexcept : plain_(source), wire_(source) {}
  ~channel_t() = default;

  /// The cipher, if there is one, has finished its handshake.
  virtual void on_secured() noexcept {}
  virtual void on_bytes(mut_bytes_t bytes) noexcept = 0;
  [[nodiscard]] virtual bool is_mid_frame() const noexcept = 0;
  /// Puts the next of a stream of frames, each after its u32 length, cut at any point.
  virtual void encode(bytes_t records) noexcept = 0;
  virtual void put_goodbye() noexcept {}

  [[nodiscard]] connection_t& connection() const noexcept { return *connection_; }
  /// With the send guard held: the bytes put since the socket last took them all.
  [[nodiscard]] std::size_t buffered() const noexcept { return plain_.size() + wire_.size(); }
  [[nodiscard]] bool has_ended() const noexcept;
  [[nodiscard]] bool is_with_tracer() const noexcept;
  [[nodiscard]] std::string_view certified_name() const noexcept;

  /// Runs `fill`, which puts bytes, with the send guard held, and has them sent.
  template <class Fill>
  void transmit(Fill fill) noexcept {
    const mem::guard_scope_t lock(favouring_guard());
    fill();
    flush();
  }
  /// Room for that many more bytes to send. Without memory it is null, and the connection ends.
  [[nodiscard]] std::byte* extend(std::size_t size) noexcept {
    std::byte* room = (cipher_ ? plain_ : wire_).extend(size);
    if (!room) exhausted_ = true;
    return room;
  }
  void put(bytes_t bytes) noexcept {
    if (bytes.empty()) return;
    if (std::byte* to = extend(bytes.size())) copy_bytes(to, bytes);
  }

 private:
  [[nodiscard]] net::favouring_guard_t& favouring_guard() const noexcept;
  void flush() noexcept;
  void seal() noexcept;

  connection_t* connection_ = nullptr;
  buffer_t plain_;
  buffer_t wire_;
  disposed_t<cipher_t> cipher_;
  std::size_t sent_ = 0;
  bool exhausted_ = false;
  bool secured_ = false;
};

/// What a listener or a dialler holds to give each of its connections a channel.
class channel_maker_t {
 public:
  virtual void dispose() noexcept = 0;
  /// Null without memory.
  [[nodiscard]] virtual disposed_t<channel_t> make() noexcept = 0;
  /// Where the handler of plain HTTP goes, if it can have one.
  [[nodiscard]] virtual http_slot_t* http_slot() noexcept { return nullptr; }

 protected:
  ~channel_maker_t() = default;

  /// A new `Channel`, over a cipher unless `ciphers` is null.
  template <class Channel, class... Args>
  static disposed_t<channel_t> create(mem::block_source_t& source, cipher_maker_t* ciphers,
                                      Args&... args) noexcept {
    disposed_t<channel_t> channel(mem::create<Channel>(source, args...));
    if (channel && ciphers && !channel->encrypt_with(*ciphers)) channel.reset();
    return channel;
  }
};

}  // namespace tr::links
