host_sources += files('line.cpp', 'port.cpp', 'serial.cpp')
