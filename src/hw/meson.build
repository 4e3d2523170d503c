core_sources += files('dma.cpp', 'lent_rope.cpp', 'register.cpp', 'rope_value.cpp', 'uart_ring.cpp')
