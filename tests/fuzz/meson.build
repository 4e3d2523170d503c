# ".ci/sanitize asan" sets up such a build.
if '-fsanitize=fuzzer-no-link' not in get_option('cpp_args')
  subdir_done()
endif

fuzz_base = declare_dependency(compile_args: '-fno-rtti', dependencies: [test_support, host_dep])
fuzz_dep = declare_dependency(
  link_with: static_library('fuzz-support', 'sketch.cpp', 'target.cpp', dependencies: fuzz_base),
  link_args: '-fsanitize=fuzzer',
  dependencies: fuzz_base)

foreach name, more : {
  'can': [],
  'router': ['application.cpp', 'router_seeds.cpp'],
  'serial': [],
  'shm': [],
  'stream': ['datagrams.cpp', 'websocket.cpp'],
  'text': [],
  'tlv': [],
}
  executable(name, name + '.cpp', more, dependencies: fuzz_dep)
endforeach

executable('tools', 'tools.cpp',
  objects: [tracer_pub.extract_objects(pub_parsers), tracer_node.extract_objects(node_parsers)],
  link_args: '-Wl,--wrap=access',
  dependencies: [fuzz_dep, shared_tool_dep, node_deps])
