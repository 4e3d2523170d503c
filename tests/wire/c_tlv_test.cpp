#include <tracer.h>

#include <functional>
#include <vector>

#include "support/v1.hpp"

namespace tr {
namespace {

using test::hex;
namespace v1 = test::v1;
using writer_t = tracer_tlv_writer_t;

struct written_t {
  tracer_status_t status;
  std::string bytes;
};

/// The buffer is exactly `capacity` long, so that a sanitizer sees any overrun.
written_t write(std::size_t capacity, const std::function<void(writer_t*)>& fill) {
  std::vector<char> buffer(capacity);
  writer_t writer{buffer.data(), capacity, 0, TRACER_OK};
  fill(&writer);
  return {writer.status, {buffer.data(), buffer.data() + writer.len}};
}

void put(writer_t* writer, std::uint8_t type, std::string_view body) {
  tracer_tlv_put(writer, type, body.data(), body.size());
}

std::string_view text(tracer_span_t span) {
  return {static_cast<const char*>(span.data), span.len};
}

tracer_tlv_t first_in(std::string_view bytes) {
  tracer_span_t rest{bytes.data(), bytes.size()};
  tracer_tlv_t tlv;
  assert_int_equal(tracer_tlv_next(&rest, &tlv), TRACER_OK);
  return tlv;
}

TEST(nested_tlvs_fit_a_buffer_of_exactly_their_size_on_either_side_of_the_long_length) {
  for (const std::size_t size : {0, 5, 65'521, 65'522, 65'523, 65'531, 65'532, 65'535, 65'536}) {
    const std::string body(size, 'x');
    const auto fill = [&](writer_t* writer) {
      const std::size_t outer = tracer_tlv_begin(writer, TRACER_TLV_POINT);
      put(writer, TRACER_TLV_NAME, "a");
      const std::size_t inner = tracer_tlv_begin(writer, 0x90);
      put(writer, TRACER_TLV_VALUE, body);
      tracer_tlv_end(writer, inner);
      tracer_tlv_end(writer, outer);
    };
    const std::string expected =
        v1::nest(v1::kPoint, {v1::name("a"), v1::nest(0x90, {v1::value(body)})});
    const written_t exact = write(expected.size(), fill);
    assert_int_equal(exact.status, TRACER_OK);
    assert_true(exact.bytes == expected);
    for (std::size_t lacking = 1; lacking <= 17; ++lacking) {
      assert_int_equal(write(expected.size() - lacking, fill).status, TRACER_TOO_LARGE);
    }
  }
}

TEST(a_misused_writer_keeps_its_first_failure_and_writes_no_more) {
  static const std::int32_t offsets[] = {0, 1};
  const std::function<void(writer_t*)> misuses[] = {
      [](writer_t* writer) { put(writer, 0, "x"); },
      [](writer_t* writer) { put(writer, 0x14, "x"); },
      [](writer_t* writer) { tracer_tlv_begin(writer, 0x15); },
      [](writer_t* writer) { tracer_tlv_put(writer, 1, nullptr, 1); },
      [](writer_t* writer) { tracer_tlv_end(writer, 0); },
      [](writer_t* writer) { tracer_tlv_end(writer, SIZE_MAX); },
      [](writer_t* writer) {
        tracer_tlv_end(writer, tracer_tlv_begin(writer, 7));
        tracer_tlv_end(writer, 0);
      },
      [](writer_t* writer) { tracer_batch_begin(writer, -1, nullptr, 0); },
      [](writer_t* writer) { tracer_tlv_end(writer, tracer_batch_begin(writer, 0, offsets, 2)); },
  };
  for (const auto& misuse : misuses) {
    const written_t refused = write(64, misuse);
    assert_int_equal(refused.status, TRACER_INVALID_ARGUMENT);
    const written_t continued = write(64, [&](writer_t* writer) {
      misuse(writer);
      put(writer, 1, "x");
      put(writer, 1, std::string(100, 'x'));
    });
    assert_true(continued.status == refused.status && continued.bytes == refused.bytes);
  }
  const auto vast = [](writer_t* writer) {
    tracer_batch_begin(writer, 0, offsets, SIZE_MAX / 2 + 1);
  };
  assert_int_equal(write(64, vast).status, TRACER_TOO_LARGE);
}

TEST(a_tlv_that_was_never_ended_is_not_taken_for_whole) {
  const std::string open = write(64, [](writer_t* writer) { tracer_tlv_begin(writer, 7); }).bytes;
  assert_int_equal(tracer_tlv_check(open.data(), open.size()), TRACER_FRAME_INVALID);
}

TEST(reading_steps_over_trailers_and_stays_put_at_a_fault) {
  const std::string bad_crc = hex("01 14 0000 0000");
  const std::string bytes = v1::tlv(0x90, 0x70, v1::value("a")) + v1::name("b") + bad_crc;
  tracer_span_t rest{bytes.data(), bytes.size()};
  tracer_tlv_t tlv;
  assert_int_equal(tracer_tlv_next(&rest, &tlv), TRACER_OK);
  assert_true(tlv.type == 0x90 && tlv.structured == 1 && text(tlv.body) == v1::value("a"));
  assert_ptr_equal(tlv.body.data, &bytes[4]);
  assert_int_equal(tracer_tlv_next(&rest, &tlv), TRACER_OK);
  assert_true(tlv.type == TRACER_TLV_NAME && tlv.structured == 0 && text(tlv.body) == "b");
  assert_int_equal(tracer_tlv_next(&rest, &tlv), TRACER_CRC_FAIL);
  assert_true(text(rest) == bad_crc);
  rest = {};
  assert_int_equal(tracer_tlv_next(&rest, &tlv), TRACER_NOT_FOUND);
  assert_int_equal(tracer_tlv_next(nullptr, &tlv), TRACER_INVALID_ARGUMENT);
}

TEST(finding_gives_the_last_pair_of_the_type_and_tells_damage_from_absence) {
  const std::string pairs = v1::name("k") + v1::value("1") + v1::name("k") + v1::value("2") +
                            v1::name("k") + v1::name("text");
  const std::string whole = v1::nest(v1::kSettings, {pairs});
  tracer_tlv_t tlv = first_in(whole);
  tracer_tlv_t found;
  assert_int_equal(tracer_tlv_find(&tlv, "j", TRACER_TLV_VALUE, &found), TRACER_NOT_FOUND);
  assert_int_equal(tracer_tlv_find(&tlv, "k", TRACER_TLV_VALUE, &tlv), TRACER_OK);
  assert_true(text(tlv.body) == "2");
  assert_int_equal(tracer_tlv_find(&tlv, "k", TRACER_TLV_VALUE, &found), TRACER_TYPE_MISMATCH);

  const std::string damaged = v1::nest(v1::kSettings, {pairs, v1::name("k"), hex("01 00 0900")});
  tlv = first_in(damaged);
  assert_int_equal(tracer_tlv_find(&tlv, "k", TRACER_TLV_VALUE, &found), TRACER_FRAME_TRUNCATED);
}

/// "sample@time " for each sample, or the name of the failure.
std::string read_batch(const std::string& bytes, std::uint64_t period_ns) {
  const tracer_tlv_t tlv = first_in(bytes);
  tracer_batch_t batch;
  if (const tracer_status_t status = tracer_batch_open(&tlv, period_ns, &batch)) {
    return tracer_status_name(status);
  }
  std::string samples;
  tracer_tlv_t sample;
  for (std::int64_t time = 0; tracer_batch_next(&batch, &sample, &time) == TRACER_OK;) {
    samples += test::to_hex(text(sample.body)) + "@" + std::to_string(time) + " ";
  }
  return samples;
}

std::string batch(std::uint64_t base, const std::string& rest) {
  return v1::nest(TRACER_TLV_BATCH, {v1::tlv(TRACER_TLV_TIME, 0, v1::little_endian(base)), rest});
}

TEST(a_batch_has_the_protocols_bytes_and_times_in_both_forms) {
  const auto two_samples = [](const std::int32_t* offsets) {
    return write(64,
                 [&](writer_t* writer) {
                   const std::size_t opened = tracer_batch_begin(writer, 1000, offsets, 2);
                   put(writer, TRACER_TLV_VALUE, "\1");
                   put(writer, TRACER_TLV_VALUE, "\2");
                   tracer_tlv_end(writer, opened);
                 })
        .bytes;
  };
  const std::int32_t offsets[] = {0, -5};
  assert_bytes_equal(two_samples(offsets), hex("80 40 2200 0C 00 0800 E803000000000000"
                                               "01 00 0800 00000000 FBFFFFFF"
                                               "01 00 0100 01  01 00 0100 02"));
  assert_true(read_batch(two_samples(offsets), 0) == "01@1000 02@995 ");
  assert_true(read_batch(two_samples(nullptr), 10) == "01@1000 02@1010 ");
  assert_true(read_batch(batch(5, ""), 10).empty());
  assert_true(read_batch(batch(5, v1::value("")), 0).empty());
  assert_true(read_batch(batch(INT64_MAX, v1::value("\1")), UINT64_MAX) ==
              "01@9223372036854775807 ");
}

TEST(a_batch_of_the_wrong_shape_or_past_the_end_of_time_is_refused_whole) {
  const std::string sample = v1::value("s");
  const std::string one_offset = v1::number(std::int32_t{1});
  const std::pair<std::string, std::uint64_t> refused[] = {
      {v1::nest(v1::kPoint, {}), 1},
      {v1::nest(TRACER_TLV_BATCH, {}), 1},
      {v1::nest(TRACER_TLV_BATCH, {v1::number(std::uint64_t{1})}), 1},
      {v1::nest(TRACER_TLV_BATCH, {v1::tlv(TRACER_TLV_TIME, 0, "1234")}), 1},
      {batch(std::uint64_t{1} << 63, sample), 1},
      {batch(0, ""), 0},
      {batch(0, one_offset), 0},
      {batch(0, one_offset + sample + sample), 0},
      {batch(INT64_MAX, one_offset + sample), 0},
      {batch(INT64_MAX, sample + sample), 1},
      {batch(0, sample + sample + sample), std::uint64_t{1} << 63},
  };
  for (const auto& [bytes, period] : refused) {
    assert_true(read_batch(bytes, period) == "schema::type_mismatch");
  }
  assert_true(read_batch(batch(0, sample + hex("01 00")), 1) == "frame::truncated");
}

}  // namespace
}  // namespace tr
