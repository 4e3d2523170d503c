wanted = get_option('tools')
cli11 = dependency('CLI11', required: wanted, disabler: true, include_type: 'system')
json = dependency('nlohmann_json', required: wanted, disabler: true, include_type: 'system')
fmt = dependency('fmt', required: wanted, disabler: true, include_type: 'system')

# Under a sanitizer their speed is of no interest, and optimising them is half of the build.
sanitized = get_option('b_sanitize') != 'none'
tool_args = sanitized ? ['-O0'] : []
built_in_fmt = declare_dependency(compile_args: '-DFMT_HEADER_ONLY',
  dependencies: fmt.partial_dependency(compile_args: true, includes: true))
tool_base_dep = declare_dependency(
  compile_args: tool_args + ['-ffunction-sections'],
  include_directories: include_directories('.'),
  dependencies: [tracer_dep, cli11, json, dependency('threads'), sanitized ? fmt : built_in_fmt])

subdir('common')

# Loading libfmt and libstdc++ would take a third of a one-shot publish, so both are built in.
tool_dep = declare_dependency(
  link_with: tool_common, dependencies: tool_base_dep,
  link_args: sanitized ? [] : cpp.get_supported_link_arguments(
    '-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections', '-Wl,--exclude-libs,ALL'))
# The other tools can spare the time, and compile faster against the shared libraries.
shared_tool_dep = declare_dependency(
  compile_args: cpp23 + tool_args, link_with: tool_common, include_directories: include_directories('.'),
  dependencies: [tracer_dep, fmt, dependency('threads')])

subdir('pub')
subdir('sub')
subdir('ls')
subdir('console')
subdir('node')
if get_option('bench').allowed()
  subdir('bench')
endif

tracer_pub = executable('tracer-pub', pub_sources,
  cpp_args: cpp23, dependencies: tool_dep, install: true)
tracer_sub = executable('tracer-sub', sub_sources,
  cpp_args: cpp23, dependencies: tool_dep, install: true)

# The library does their heavy work, so more optimisation would only lengthen the build.
tracer_ls = executable('tracer-ls', ls_sources,
  dependencies: shared_tool_dep, override_options: 'optimization=1', install: true)
tracer_node = executable('tracer-node', node_sources,
  dependencies: [shared_tool_dep, node_deps], override_options: 'optimization=1', install: true)
