#include <iterator>
#include <tracer/wire/field.hpp>
#include <tracer/wire/path.hpp>

#include "conformance/data.hpp"
#include "support/counting_source.hpp"
#include "support/hex.hpp"
#include "support/ropes.hpp"

// Each vector is refused as it says, or agrees with every fact it lists and encodes back.
namespace tr::wire {
namespace {

using test::hex;
using test::json_t;

std::string bytes_in(const json_t& digits) { return hex(digits.get<std::string>()); }
std::uint64_t hex_number(const std::string& text) { return std::stoull(text, nullptr, 16); }

void encode(writer_t& out, const tlv_t& tlv, mem::block_source_t& source) {
  writer_t children(source);
  reader_t reader(tlv);
  while (const tlv_t child = reader.next()) encode(children, child, source);
  const bytes_t body = tlv.is_structured() ? children.bytes() : tlv.body();
  out.tlv(header_t::of(tlv.header.type, body.size(), tlv.header.options), body, tlv.timestamp());
}

void check_options(const header_t& header, const json_t& options) {
  assert_int_equal(header.options, hex_number(options.at("raw")));
  for (const auto& [name, bit] : {std::pair{"PL", opt::kStructured},
                                  {"TS", opt::kTimestamp},
                                  {"CR", opt::kCrc},
                                  {"LL", opt::kLongLength},
                                  {"CW", opt::kShortCrc},
                                  {"TF", opt::kRelativeTime}}) {
    assert_int_equal(header.has(bit), options.at(name).get<int>());
  }
}

void check_trailer(const tlv_t& tlv, const json_t& trailer) {
  const json_t& time = trailer.at("ts");
  assert_bytes_equal(as_text(tlv.timestamp()), time.is_null() ? "" : bytes_in(time.at("bytes_le")));
  if (!time.is_null()) {
    const bool is_relative = tlv.header.has(opt::kRelativeTime);
    const std::byte* at = tlv.timestamp().data();
    assert_true(time.at("form") == (is_relative ? "relative i32 ns" : "absolute u64 ns"));
    assert_int_equal(is_relative ? load<std::int32_t>(at) : load<std::int64_t>(at),
                     time.at("value").get<std::int64_t>());
  }

  const json_t& crc = trailer.at("crc");
  const bytes_t stored = tlv.whole().last(tlv.header.crc_size());
  assert_bytes_equal(as_text(stored), crc.is_null() ? "" : bytes_in(crc.at("bytes_le")));
  if (!crc.is_null()) {
    const bool is_short = tlv.header.has(opt::kShortCrc);
    const bytes_t covered(tlv.body().data(), stored.data());
    assert_true(crc.at("width") == (is_short ? "CRC-16-CCITT" : "CRC-32C"));
    assert_int_equal(is_short ? crc16(covered) : crc32c(covered), hex_number(crc.at("value")));
  }
}

void check_selector(const tlv_t& tlv, const std::string& text) {
  const tlv_t field = tlv.is(type_t::field) ? tlv : find_child(tlv, type_t::field);
  std::vector<level_t> levels;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view level = rest.substr(1, rest.find('.', 1) - 1);
    const std::size_t open = level.find('[');
    level_t& added = levels.emplace_back(level.substr(0, open));
    if (level.ends_with("[]")) {
      added.mode = level_t::mode_t::append;
    } else if (level.ends_with("[*]")) {
      added.mode = level_t::mode_t::wildcard;
    } else if (level.ends_with(']')) {
      added.mode = level_t::mode_t::indexed;
      added.index = static_cast<std::uint16_t>(std::stoi(std::string(level.substr(open + 1))));
    }
    rest.remove_prefix(1 + level.size());
  }
  test::counting_source_t source;
  writer_t written(source);
  write_field(written, levels);
  assert_bytes_equal(as_text(written.bytes()), as_text(field.whole()));

  const result_t<field_t> parsed = field_t::parse(field);
  assert_int_equal(parsed.has_value(), !text.contains('*') || text.starts_with(":subscribers"));
  if (!parsed) return;
  written.clear();
  write_field(written, parsed->levels());
  assert_bytes_equal(as_text(written.bytes()), as_text(field.whole()));
}

void check_link_state(const tlv_t& tlv, const json_t& encoding, const json_t& state) {
  const std::string code = "0x" + test::to_hex(as_text(tlv.body()));
  assert_true(encoding.at(code) == state);
}

void check_fields(const tlv_t& tlv, const json_t& fields) {
  for (const auto& [key, expected] : fields.items()) {
    if (expected.is_number()) {
      assert_int_equal(load_any(find_pair(tlv, key, type_t::value).body()),
                       expected.get<std::uint64_t>());
    } else {
      const tlv_t name = tlv.is(type_t::name) ? tlv : find_pair(tlv, key, type_t::name);
      assert_bytes_equal(as_text(name.body()), expected.get<std::string>());
    }
  }
}

void check_elements(const tlv_t& tlv, const json_t& elements) {
  assert_int_equal(tlv.body().size(), 8 * elements.size());
  const std::byte* at = tlv.body().data();
  for (const json_t& element : elements) {
    assert_int_equal(load<std::uint32_t>(at), element.at("index").get<std::uint32_t>());
    assert_int_equal(load<std::uint32_t>(at + 4), element.at("generation").get<std::uint32_t>());
    at += 8;
  }
}

void check_segments(const tlv_t& tlv, const json_t& segments) {
  bytes_t key = tlv.body();
  for (const json_t& segment : segments) {
    assert_false(key.empty());
    assert_bytes_equal(as_text(pop_segment(key)), segment.get<std::string>());
  }
  assert_true(key.empty());
}

void check_barred(const std::string& characters) {
  for (const char character : characters) {
    assert_int_equal(check_segment(as_bytes({&character, 1})), path_fault_t::barred_character);
  }
}

void check_facts(const tlv_t& tlv, const json_t& facts) {
  for (const auto& [key, fact] : facts.items()) {
    if (key == "type") {
      assert_int_equal(tlv.header.type, hex_number(fact));
    } else if (key == "structured") {
      assert_int_equal(tlv.is_structured(), fact.get<bool>());
    } else if (key == "opt") {
      check_options(tlv.header, fact);
    } else if (key == "length") {
      assert_int_equal(tlv.header.length, fact.get<std::uint32_t>());
    } else if (key == "payload" || key == "payload_hex") {
      assert_bytes_equal(as_text(tlv.body()), bytes_in(fact));
    } else if (key == "payload_utf8") {
      assert_bytes_equal(as_text(tlv.body()), fact.get<std::string>());
    } else if (key == "trailer") {
      check_trailer(tlv, fact);
    } else if (key == "children") {
      reader_t children(tlv);
      for (const json_t& child : fact) check_facts(children.next(), child);
      assert_false(bool(children.next()));
    } else if (key == "packed_segments") {
      check_segments(tlv, fact);
    } else if (key == "reserved_characters") {
      check_barred(fact);
    } else if (key == "element_count") {
      assert_int_equal(tlv.header.length, 8 * fact.get<std::size_t>());
    } else if (key == "elements") {
      check_elements(tlv, fact);
    } else if (key == "field") {
      check_selector(tlv, fact);
    } else if (key == "link_state_encoding") {
      check_link_state(tlv, fact, facts.at("fields").at("link_state"));
    } else if (key == "fields") {
      if (!facts.contains("link_state_encoding")) check_fields(tlv, fact);
    } else {
      fail_with("a fact that this runner does not know: " + key);
    }
  }
}

void check_vector(const std::filesystem::path& file) {
  const json_t expected = test::read_json(file);
  const bool is_rejected = expected.contains("reject");
  std::ifstream input(file.parent_path() / (is_rejected ? "reject.bin" : "input.bin"));
  const std::string frame(std::istreambuf_iterator<char>(input), {});
  assert_bytes_equal(frame, bytes_in(expected.at("hex")));
  assert_int_equal(frame.size(), expected.at("total_bytes").get<std::size_t>());

  test::counting_source_t source;
  const status_t status = check_tree(as_bytes(frame), source);
  assert_int_equal(check_tree(test::rope_of(source, frame, [] { return 1; }), source), status);
  if (is_rejected) {
    assert_true(expected.at("reject") == "FRAME_INVALID");
    assert_int_equal(status, status_t::frame_invalid);
    return;
  }
  assert_int_equal(status, status_t::ok);
  const tlv_t tlv = reader_t(as_bytes(frame)).next();
  check_facts(tlv, expected.at("decoded"));
  writer_t encoded(source);
  encode(encoded, tlv, source);
  assert_bytes_equal(as_text(encoded.bytes()), frame);
}

}  // namespace
}  // namespace tr::wire

int main(int argc, char** argv) {
  return tr::test::run_on_each_file(argc, argv, "vectors", tr::wire::check_vector);
}
