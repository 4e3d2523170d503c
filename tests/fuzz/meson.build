# .ci/fuzz sets up such a build.
if '-fsanitize=fuzzer-no-link' not in get_option('cpp_args')
  subdir_done()
endif

fuzz_base = declare_dependency(compile_args: '-fno-rtti', dependencies: [test_support, core_dep])
fuzz_dep = declare_dependency(
  link_with: static_library('fuzz-support', 'sketch.cpp', 'target.cpp', dependencies: fuzz_base),
  link_args: '-fsanitize=fuzzer',
  dependencies: fuzz_base)

# `links` is what a target needs from src/links, so that the rest is not built for it.
fuzz_targets = {
  'can': {},
  'router': {'sources': ['application.cpp', 'router_seeds.cpp']},
  'serial': {},
  'text': {'links': ['can/settings.cpp', 'place.cpp', 'url.cpp', 'ws/origins.cpp']},
  'tlv': {},
}
fuzzers = []
foreach name, needs : fuzz_targets
  objects = []
  foreach source : host_sources
    if '@0@'.format(source).replace('src/links/', '') in needs.get('links', [])
      objects += host.extract_objects(source)
    endif
  endforeach
  fuzzers += executable(name, name + '.cpp', needs.get('sources', []),
    objects: objects, dependencies: fuzz_dep)
endforeach
alias_target('fuzzers', fuzzers)
