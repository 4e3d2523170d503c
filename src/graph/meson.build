core_sources += files(
  'backlog.cpp',
  'branch.cpp',
  'dispatch.cpp',
  'edge.cpp',
  'graph.cpp',
  'latch.cpp',
  'origin.cpp',
  'reclaim.cpp',
  'vertex.cpp',
)
