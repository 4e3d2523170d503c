host_sources += files('unix.cpp')
