host_sources += files(
  'gate.cpp',
  'library.cpp',
  'secret_file.cpp',
  'security.cpp',
)
