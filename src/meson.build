subdir('traits')
core_pch = meson.current_source_dir() / 'pch' / 'core.hpp'

core_sources = []
subdir('graph')
graph_sources = core_sources
subdir('mem')
subdir('view')
subdir('wire')
subdir('net')
subdir('hw')

# The target's `tracer/config.hpp`, and what it refers to.
subdir(on_linux ? 'os' : 'bare')

core_includes = [include_directories('../include'), target_includes]
core = static_library('tracer-core', core_sources + target_sources,
  include_directories: core_includes,
  cpp_args: core_args + target_args + trait_args,
  cpp_pch: core_pch,
  dependencies: target_deps,
  gnu_symbol_visibility: 'hidden')
core_dep = declare_dependency(link_with: core,
  compile_args: trait_args,
  include_directories: core_includes,
  dependencies: target_deps)

if not core_only
  host_sources = []
  host_args = []
  host_deps = []
  subdir('backends')
  subdir('links')
  subdir('host')
  host = static_library('tracer-host', host_sources,
    cpp_args: core_args + target_args + host_args,
    cpp_pch: core_pch,
    dependencies: [core_dep, host_deps],
    gnu_symbol_visibility: 'hidden')
  host_dep = declare_dependency(link_with: host, dependencies: core_dep)
endif
