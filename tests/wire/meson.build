test('wire', executable('wire_test',
  'grammar_test.cpp',
  'path_test.cpp',
  'shapes_test.cpp',
  'writer_test.cpp',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')

# The CRC tests run twice: on the code that Linux gets, and on the code that firmware gets.
test('crc', executable('crc_test', 'crc_test.cpp',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')
test('bare_crc', executable('bare_crc_test', 'crc_test.cpp',
  '../../src/bare/crc32c.cpp', '../../src/wire/crc16.cpp',
  include_directories: core_includes,
  dependencies: test_support, override_options: test_options), suite: 'core')

test('c_tlv', executable('c_tlv_test', 'c_tlv_test.cpp',
  dependencies: [tracer_dep, test_support], override_options: test_options), suite: 'capi')
