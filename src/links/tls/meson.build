host_sources += files(
  'ciphers.cpp',
  'openssl.cpp',
  'session.cpp',
  'tls.cpp',
)
