# The core has no type information for that check to read.
without_rtti_checks = get_option('b_sanitize').contains('undefined') ? ['-fno-sanitize=vptr'] : []
test_includes = include_directories('..')
heap_hook = static_library('heap-hook', 'heap_hook.c', override_options: test_options)

# An archive, so that a program with a main of its own does not get this one.
test_support = declare_dependency(
  link_with: static_library('test-support',
    'counting_source.cpp',
    'hex.cpp',
    'main.cpp',
    'peer.cpp',
    'test.cpp',
    'v1.cpp',
    cpp_args: cpp23 + trait_args + without_rtti_checks,
    include_directories: [test_includes, core_includes],
    dependencies: cmocka,
    override_options: test_options),
  compile_args: cpp23 + without_rtti_checks,
  include_directories: test_includes,
  dependencies: cmocka)
