host_sources += files(
  'directory.cpp',
  'domain.cpp',
  'fork_guard.cpp',
  'kinds.cpp',
  'node.cpp',
  'node_links.cpp',
  'node_waiting.cpp',
)
