#include <tracer/net/record.hpp>
#include <tracer/wire/batch.hpp>
#include <tracer/wire/field.hpp>
#include <tracer/wire/fwd.hpp>
#include <tracer/wire/lazy_node.hpp>

#include "fuzz/sketch.hpp"
#include "support/ropes.hpp"

// One frame, read flat, as a rope and by a model: all three agree. Whatever is read from it is read
// the same after it has been written again.
namespace tr::fuzz {
namespace {

using namespace wire;
using test::text_of;

enum class form_t : std::uint8_t { raw, sketched, count };

// The grammar from its definition, sharing nothing with the library's but the CRCs. Takes one TLV
// off `bytes`.
bool take_well_formed(std::string_view& bytes) {
  input_t input(bytes);
  const unsigned type = input.byte();
  const unsigned options = input.byte();
  const bool is_long = (options & 0x08) != 0;
  const std::size_t length =
      is_long ? input.number<std::uint32_t>() : input.number<std::uint16_t>();
  const std::size_t time = (options & 0x20) == 0 ? 0 : (options & 0x02) != 0 ? 4 : 8;
  const std::size_t crc = (options & 0x10) == 0 ? 0 : (options & 0x04) != 0 ? 2 : 4;
  if ((is_long ? 6 : 4) + length + time + crc > bytes.size()) return false;
  if (type == 0 || (options & 0x81) != 0) return false;
  const bool holds_references = type == 0x14 || type == 0x15;
  if (holds_references && ((options & 0x48) != 0 || length % 8 != 0 || length > 2040)) return false;

  const std::string_view covered = input.take(length + time);
  if (crc == 2 && input.number<std::uint16_t>() != crc16(as_bytes(covered))) return false;
  if (crc == 4 && input.number<std::uint32_t>() != crc32c(as_bytes(covered))) return false;
  bytes = input.rest();
  for (auto body = covered.substr(0, (options & 0x40) != 0 ? length : 0); !body.empty();) {
    if (!take_well_formed(body)) return false;
  }
  return true;
}

void check_field(const tlv_t& tlv, mem::block_source_t& source) {
  const result_t<field_t> field = field_t::parse(tlv);
  if (!field) return;
  writer_t out(source);
  write_field(out, field->levels());
  const result_t<field_t> again = field_t::parse(reader_t(out.bytes()).next());
  CHECK(again && std::ranges::equal(field->levels(), again->levels(), [](auto& a, auto& b) {
          return a.name == b.name && a.mode == b.mode && a.index == b.index;
        }));
}

void check_batch(const tlv_t& tlv, std::uint64_t period) {
  result_t<batch_reader_t> batch = batch_reader_t::open(tlv.body(), period);
  if (!batch) return;
  reader_t children(tlv.body());
  const __int128 base = load<std::uint64_t>(children.next().body().data());
  input_t offsets(period == 0 ? as_text(children.next().body()) : "");
  for (__int128 index = 0; const tlv_t child = children.next(); ++index) {
    const batch_reader_t::sample_t sample = batch->next();
    CHECK(sample.tlv.start == child.start);
    CHECK(sample.time_ns == base + (index * period) + offsets.number<std::int32_t>());
  }
  CHECK(!batch->next().tlv && offsets.empty());
}

void check_record(const tlv_t& tlv, mem::block_source_t& source) {
  const std::optional<net::record_t> record = net::record_t::read(tlv);
  if (!record) return;
  writer_t once(source);
  record->write(once);
  const auto again = net::record_t::read(reader_t(once.bytes()).next());
  CHECK(again && again->kind == record->kind && again->lost == record->lost);
  CHECK(same_bytes(again->path, record->path) && same_bytes(again->value, record->value));
  writer_t twice(source);
  again->write(twice);
  CHECK(same_bytes(once.bytes(), twice.bytes()));
}

void check_shapes(const tlv_t& tlv, std::uint64_t period, mem::block_source_t& source) {
  if (tlv.is(type_t::field)) check_field(tlv, source);
  if (tlv.is(type_t::settings)) check_record(tlv, source);
  if (tlv.is(type_t::batch)) {
    check_batch(tlv, 0);
    check_batch(tlv, period);
  }
  if (tlv.is(type_t::status) || tlv.is(type_t::error)) {
    const status_t status = read_error(tlv);
    CHECK(failed(status) && status_name(status));
  }
}

void compare(const tlv_t& flat, const lazy_node_t& lazy, std::uint64_t period,
             mem::block_source_t& source, int depth = 0) {
  CHECK(flat.header == lazy.header());
  CHECK(flat.number<std::uint32_t>() == lazy.number<std::uint32_t>());
  CHECK(as_text(flat.timestamp()) == text_of(*lazy.timestamp()));
  // Every level holds all the bytes of those below it.
  if (depth < 2 || !flat.is_structured()) {
    CHECK(as_text(flat.body()) == text_of(*lazy.body()));
    writer_t out(source);
    out.tlv(flat.header, flat.body(), flat.timestamp());
    CHECK(as_text(out.bytes()) == text_of(*lazy.whole()));
  }
  check_shapes(flat, period, source);

  reader_t flat_children(flat);
  lazy_node_t::children_t lazy_children = lazy.children();
  while (const tlv_t child = flat_children.next()) {
    const std::optional<lazy_node_t> twin = lazy_children.next();
    CHECK(twin.has_value());
    compare(child, *twin, period, source, depth + 1);
  }
  CHECK(!lazy_children.next() && flat_children.status() == lazy_children.status());
}

// The quick parse skips the full check only where that could find nothing.
void check_fwd(bytes_t frame, status_t tree, std::size_t cut, mem::block_source_t& source) {
  const bytes_t head = frame.first(std::min(cut, frame.size()));
  CHECK(find_payload(head) <= head.size());
  fwd_t fwd{};
  if (!fwd.parse(frame, source)) return;
  CHECK(tree == status_t::ok);
  const bytes_t payload = fwd.argument.body();
  if (payload.empty()) return;
  const auto start = static_cast<std::size_t>(payload.data() - frame.data());
  CHECK(find_payload(frame.first(start + (cut % payload.size()))) == start);
}

}  // namespace

void run(input_t input) {
  const auto form = input.choice<form_t>();
  cuts_t cuts(input.byte());
  const std::size_t budget = input.byte();
  const auto period = input.number<std::uint64_t>();
  const std::string text = form == form_t::raw ? std::string(input.rest()) : draw_damaged(input);

  bounded_source_t source;
  const view::view_t whole = test::view_of(source, text);
  const bytes_t frame = whole.bytes();
  // A long frame in tiny links would take long, and show nothing new.
  view::rope_t rope = test::rope_of(source, text, [&] { return cuts() + (text.size() / 256); });

  const status_t tree = check_tree(frame, source);
  CHECK(tree == check_tree(rope, source));
  std::string_view rest = text;
  CHECK(failed(tree) != (take_well_formed(rest) && rest.empty()));

  bounded_source_t little(budget * 8);
  const status_t cramped = check_tree(frame, little, budget * 4);
  CHECK(cramped == tree || cramped == status_t::too_deep);
  CHECK(cramped == check_tree(rope, little, budget * 4));

  check_fwd(frame, tree, budget, source);
  const result_t<header_t> header = check_ingress(frame);
  CHECK(header == check_ingress(rope));
  CHECK(header || header.error() == tree);
  const result_t<lazy_node_t> lazy = lazy_node_t::open(std::move(rope));
  CHECK(lazy.has_value() == header.has_value());
  if (lazy) compare(reader_t(frame).next(), *lazy, period, source);
}

std::vector<std::string> seeds() {
  bounded_source_t source;
  writer_t record(source);
  const std::string key = v1::key("/a/b");
  net::record_t{.kind = net::record_t::kLink, .path = as_bytes(key), .lost = 3}.write(record);
  const std::string time = v1::tlv(0x0C, 0, v1::little_endian(std::uint64_t{1000}));
  std::string deep = v1::value("x");
  for (int level = 0; level < 12; ++level)
    deep = v1::tlv(v1::kPoint, level < 4 ? 0x50 : 0x40, deep);

  std::vector<std::string> inputs;
  for (const std::string& frame : {
           v1::delivery("/a/b", "payload"),
           v1::delivery("/a", std::string(300, 'x')),
           v1::request(v1::kRead, "/a", "/r", "", v1::field("subscribers", 2)),
           v1::request(v1::kWrite, "/a", "/r", v1::tlv(v1::kValue, 0x36, "v"), v1::field("acl")),
           v1::refusal("/r", "/a", -0x20),
           v1::tlv(v1::kValue, 0x38, "abcd"),
           v1::tlv(0x14, 0, "12345678"),
           v1::nest(0x80, {time, v1::value(u32(5) + u32(-5)), v1::value("a"), v1::value("b")}),
           std::string(as_text(record.bytes())),
           deep,
       }) {
    const std::string settings = script(3, 40, v1::little_endian(std::uint64_t{10}));
    inputs.push_back(script(form_t::raw, settings, frame));
    inputs.push_back(script(form_t::sketched, settings, undamaged(frame)));
  }
  return inputs;
}

}  // namespace tr::fuzz
