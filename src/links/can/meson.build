host_sources += files(
  'can.cpp',
  'dialler.cpp',
  'listener.cpp',
  'open_socket.cpp',
  'session.cpp',
  'settings.cpp',
  'socket.cpp',
  'station.cpp',
  'stations.cpp',
  'transmitter.cpp',
)
