target_includes = include_directories('config')
target_sources = files('crc32c.cpp')
target_args = ['-fno-threadsafe-statics', '-Wno-psabi']
# Calls to these appear only as code is generated, too late for link-time optimisation to see.
target_deps = [declare_dependency(link_with: static_library('tracer-atomics', 'atomics.cpp',
  include_directories: target_includes,
  cpp_args: core_args + ['-fno-lto']))]
