core_sources += files(
  'batch.cpp',
  'crc16.cpp',
  'field.cpp',
  'fwd.cpp',
  'grammar.cpp',
  'lazy_node.cpp',
  'path.cpp',
  'status.cpp',
  'tlv.cpp',
  'writer.cpp',
)
