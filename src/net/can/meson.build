core_sources += files('greeting.cpp', 'packet.cpp', 'receiver.cpp', 'run.cpp', 'sender.cpp')
