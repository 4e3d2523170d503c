core_sources += files(
  'crc16.cpp',
  'field.cpp',
  'fwd.cpp',
  'grammar.cpp',
  'path.cpp',
  'status.cpp',
  'tlv.cpp',
  'writer.cpp',
)
