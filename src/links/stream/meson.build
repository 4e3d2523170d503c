host_sources += files(
  'acceptor.cpp',
  'channel.cpp',
  'connection.cpp',
  'connection_receive.cpp',
  'connection_send.cpp',
  'dialler.cpp',
  'ip.cpp',
  'listener.cpp',
  'lookup.cpp',
  'socket.cpp',
  'socket_watch.cpp',
)
