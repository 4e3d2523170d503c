host_sources += files(
  'beacons.cpp',
  'directory.cpp',
  'domain.cpp',
  'fork_guard.cpp',
  'kinds.cpp',
  'member_link.cpp',
  'node.cpp',
  'node_links.cpp',
  'node_waiting.cpp',
)
