bench_dep = declare_dependency(
  include_directories: include_directories('.'),
  # g++ 12 wrongly sees an overflow in fmt 9's format parser.
  compile_args: cpp23 + cpp.get_supported_arguments('-Wno-stringop-overflow'),
  dependencies: [
    dependency('fmt', required: get_option('tools'), disabler: true),
    dependency('nlohmann_json', required: get_option('tools'), disabler: true),
    dependency('threads'),
  ])

bench_schemes = []
foreach scheme, built : {
  'unix': get_option('unix').allowed(),
  'udp': get_option('udp').allowed(),
  'tls': openssl.found(),
  'ws': lws.found(),
  'wss': openssl.found() and lws.found(),
}
  if built
    bench_schemes += '"@0@"'.format(scheme)
  endif
endforeach

# Nothing in it is timed, and optimising it would double its build.
bench_planner = static_library('bench-planner',
  'channel.cpp', 'conductor.cpp', 'report.cpp', 'results.cpp', 'rows.cpp',
  cpp_args: '-DTRACER_BENCH_SCHEMES=' + ','.join(bench_schemes),
  dependencies: bench_dep, override_options: 'optimization=0')
bench_harness = static_library('bench-harness', 'arm.cpp', 'payload.cpp', 'side.cpp', 'socket.cpp',
  link_whole: bench_planner, dependencies: bench_dep)

# It uses the core's classes, which have no type information.
bench_stages = static_library('bench-stages', 'stages.cpp',
  cpp_args: cpp23 + ['-fno-rtti'], dependencies: [core_dep, tracer_dep])

# Arms appear in the table in this order.
bench_arms = ['arms/tracer.cpp']
bench_peers = []
if get_option('bench_peers')
  bench_arms += [
    'arms/shell.cpp', 'arms/iceoryx.cpp', 'arms/iceoryx2.cpp', 'arms/nng.cpp', 'arms/zenoh.cpp',
    'arms/zeromq.cpp',
  ]
  bench_peers += [
    dependency('iceoryx_posh', method: 'cmake', modules: 'iceoryx_posh::iceoryx_posh',
      include_type: 'system'),
    # `run` builds it there.
    cpp.find_library('bench_iceoryx2', dirs: meson.project_build_root() / 'iceoryx2/release'),
    dependency('zenohc', include_type: 'system'),
    dependency('libzmq'),
    cpp.find_library('nng'),
  ]
endif
bench_arms += 'arms/floor.cpp'

bench_shapes = files('shapes/peers.cpp', 'shapes/queues.cpp', 'shapes/report.cpp', 'shapes/rig.cpp',
  'shapes/sizes.cpp', 'shapes/threads.cpp', 'shapes/tree.cpp')

tracer_bench = executable('tracer-bench', 'main.cpp', 'counts.cpp', bench_arms, bench_shapes,
  link_with: [bench_harness, bench_stages],
  dependencies: [
    bench_dep, bench_peers, tracer_dep,
    dependency('CLI11', required: get_option('tools'), disabler: true),
  ],
  install: not get_option('bench_peers'))
