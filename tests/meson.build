cmocka = dependency('cmocka', required: get_option('tests'), disabler: true, include_type: 'system')
# Tests are many and short, so compiling them costs more than running them.
test_options = ['optimization=1']

subdir('support')
subdir('mem')
subdir('view')
subdir('wire')
subdir('os')
subdir('stream')
subdir('traits')
subdir('conformance')
subdir('links')
subdir('graph')
if get_option('tools').allowed()
  if get_option('bench').allowed()
    subdir('bench')
  endif
  subdir('tools')
endif
subdir('capi')
if get_option('udp').allowed() and get_option('tcp').allowed()
  subdir('links/udp')
endif
subdir('net')
subdir('hw')
subdir('shm')
if get_option('can').allowed() and get_option('tcp').allowed()
  subdir('can')
endif
if get_option('serial').allowed()
  subdir('serial')
endif
subdir('simulation')
subdir('exerciser')
subdir('limits')
subdir('soak')
subdir('fuzz')
