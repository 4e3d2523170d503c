libtracer = static_library('tracer', capi_sources, 'node.cpp', 'serial.cpp',
  objects: core.extract_all_objects(recursive: false),
  include_directories: '..',
  cpp_args: core_args + target_args + capi_version,
  cpp_pch: core_pch,
  dependencies: core_dep.partial_dependency(compile_args: true, includes: true))
tracer_dep = declare_dependency(link_with: libtracer,
  include_directories: ['.', '..'],
  dependencies: target_deps)
meson.override_dependency('tracer', tracer_dep)
