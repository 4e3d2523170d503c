console_files = custom_target('console_files.inc',
  input: files(
    'web/index.html',
    'web/uplot/LICENSE.txt',
    'web/uplot/uPlot.iife.min.js',
    'web/uplot/uPlot.min.css',
  ),
  output: 'console_files.inc',
  command: [find_program('embed.sh'), 'console/web', '@INPUT@'],
  capture: true)

console_dep = declare_dependency(
  link_with: static_library('console', 'console.cpp', console_files,
    cpp_args: cpp23, dependencies: tool_base_dep),
  dependencies: tool_base_dep)
