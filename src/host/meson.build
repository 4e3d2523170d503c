host_sources += files(
  'directory.cpp',
  'domain.cpp',
  'fork_guard.cpp',
  'kinds.cpp',
  'member_link.cpp',
  'node.cpp',
  'node_links.cpp',
  'node_waiting.cpp',
)
