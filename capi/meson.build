# What every target builds. It reaches the system only through that target's `target.hpp`.
capi_sources = files(
  'node.cpp',
  'parts.cpp',
  'publish.cpp',
  'pull_sub.cpp',
  'read.cpp',
  'status.cpp',
  'sub.cpp',
  'tlv.cpp',
  'value.cpp',
  'vertex.cpp',
)
if on_linux or 'vertex_extras' in parts
  capi_sources += files(
    'acl.cpp', 'assign.cpp', 'field.cpp', 'handlers.cpp', 'history.cpp', 'register.cpp', 'tree.cpp')
endif
if on_linux or 'routing' in parts or 'vertex_extras' in parts
  capi_sources += files('remote.cpp')
endif
capi_version = '-DTRACER_VERSION="@0@"'.format(meson.project_version())
if not on_linux
  subdir('bare')
  subdir_done()
endif

version_script = files('tracer.map')
libtracer = shared_library('tracer',
  capi_sources,
  'http.cpp',
  'inspect.cpp',
  'link.cpp',
  'linux/cancel.cpp',
  'linux/cuda.cpp',
  'linux/descriptors.cpp',
  'linux/open_node.cpp',
  include_directories: 'linux',
  cpp_args: core_args + target_args + capi_version,
  cpp_pch: core_pch,
  dependencies: host_dep,
  gnu_symbol_visibility: 'inlineshidden',
  # Threads keep its caches and exit hooks, so it must never be unloaded.
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'tracer.map', '-Wl,-z,nodelete'],
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 0,
  install: true)
install_headers('tracer.h')

# The same code as one archive, for the Rust crate when no library is installed.
static_library('tracer-bundled',
  objects: libtracer.extract_all_objects(recursive: false),
  link_whole: [host, core],
  build_by_default: false)

tracer_dep = declare_dependency(link_with: libtracer, include_directories: '.')
meson.override_dependency('tracer', tracer_dep)
import('pkgconfig').generate(libtracer,
  name: 'tracer',
  description: 'Brokerless, zero-copy publish/subscribe')
