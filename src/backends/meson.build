# The runtime is linked in, as nvcc does by default. It loads the driver on first use.
cudart_root = get_option('cudart_root')
cuda_headers = ['-isystem', cudart_root / 'include']
cudart = cpp.find_library('cudart_static', dirs: [cudart_root / 'lib64', cudart_root / 'lib'],
  required: get_option('cuda'))
has_cuda = cudart.found() and cpp.check_header('cuda_runtime_api.h', args: cuda_headers,
  required: get_option('cuda'))
# Only the files that need CUDA are told of it, so ccache serves builds with and without it.
configure_file(output: 'built.h', configuration: {'TRACER_CUDA': has_cuda})
if has_cuda
  cuda_dep = declare_dependency(compile_args: cuda_headers,
    dependencies: [cudart, dependency('dl'), dependency('threads'), cpp.find_library('rt')])
  host_deps += declare_dependency(link_with: static_library('tracer-cuda', 'cuda/cuda.cpp',
    cpp_args: core_args + target_args, dependencies: [core_dep, cuda_dep],
    gnu_symbol_visibility: 'hidden'))
endif

# A program has an lwIP of its own, so this is no part of libtracer.so.
lwip = dependency('lwip', required: get_option('lwip'), include_type: 'system')
if lwip.found()
  lwip_backend_dep = declare_dependency(
    link_with: static_library('tracer-lwip', 'lwip/pbuf.cpp',
      cpp_args: core_args + target_args, dependencies: [core_dep, lwip]),
    dependencies: [core_dep, lwip])
endif
