host_sources += files('place.cpp', 'url.cpp')
subdir('stream')

foreach kind : ['tcp', 'udp', 'unix']
  if get_option(kind).allowed()
    subdir(kind)
    host_args += '-DTRACER_LINK_' + kind.to_upper()
  endif
endforeach
