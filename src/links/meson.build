host_sources += files('endpoint.cpp', 'place.cpp', 'redial.cpp', 'url.cpp')
subdir('shm')
subdir('stream')

foreach kind : ['can', 'serial', 'tcp', 'udp', 'unix']
  if get_option(kind).allowed()
    subdir(kind)
    host_args += '-DTRACER_LINK_' + kind.to_upper()
  endif
endforeach

# These libraries are loaded on first use, so only their headers are needed here.
openssl = dependency('openssl', version: '>=3.0', required: get_option('tls'))
lws = dependency('libwebsockets', version: '>=4.1', required: get_option('ws'))
foreach kind, library : {'tls': openssl, 'ws': lws}
  if library.found()
    subdir(kind)
    host_args += '-DTRACER_LINK_' + kind.to_upper()
    host_deps += [library.partial_dependency(compile_args: true, includes: true), dependency('dl')]
  endif
endforeach
if openssl.found() or lws.found()
  subdir('secure')
endif
