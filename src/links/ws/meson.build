host_sources += files(
  'client.cpp',
  'engine.cpp',
  'framing.cpp',
  'framing_send.cpp',
  'handshake.cpp',
  'http_answer.cpp',
  'lws.cpp',
  'origins.cpp',
  'server.cpp',
  'ws.cpp',
)

# It is loaded by the name that linking would have recorded.
lws_file = lws.get_variable('libdir') / 'libwebsockets.so'
lws_tags = run_command(find_program('readelf'), '-d', lws_file, env: {'LC_ALL': 'C'}, check: true)
lws_soname = lws_tags.stdout().split('soname: [')[1].split(']')[0]
host_args += '-DTRACER_LWS_SONAME="@0@"'.format(lws_soname)
