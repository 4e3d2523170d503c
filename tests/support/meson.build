test_includes = include_directories('..')

# An archive, so that a program with a main of its own does not get this one.
test_support = declare_dependency(
  link_with: static_library('test-support',
    'counting_source.cpp',
    'hex.cpp',
    'main.cpp',
    'peer.cpp',
    'test.cpp',
    'v1.cpp',
    cpp_args: cpp23 + trait_args,
    include_directories: [test_includes, core_includes],
    dependencies: cmocka,
    override_options: test_options),
  compile_args: cpp23,
  include_directories: test_includes,
  dependencies: cmocka)
