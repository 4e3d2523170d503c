tool_common = static_library('tool_common',
  'base64.cpp',
  'command_line.cpp',
  'layout.cpp',
  'node.cpp',
  'output.cpp',
  'path.cpp',
  'report.cpp',
  'stop.cpp',
  'text.cpp',
  'time.cpp',
  cpp_args: cpp23, dependencies: tool_base_dep)
tool_dep = declare_dependency(link_with: tool_common, dependencies: tool_base_dep)
