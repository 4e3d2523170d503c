host_sources += files(
  'acceptor.cpp',
  'connection.cpp',
  'connection_send.cpp',
  'dialler.cpp',
  'listener.cpp',
  'lookup.cpp',
  'socket.cpp',
)
