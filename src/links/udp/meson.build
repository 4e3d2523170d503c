host_sources += files(
  'dialler.cpp',
  'listener.cpp',
  'probe.cpp',
  'queue.cpp',
  'session.cpp',
  'session_send.cpp',
  'socket.cpp',
  'udp.cpp',
)
