host_sources += files('tcp.cpp')
