# The examples, against the library that pkg-config finds.
EXAMPLES = publish subscribe loan pull request reply driven

CFLAGS += -std=c99 -Wall -Wextra -Wpedantic -pthread $(shell pkg-config --cflags tracer)
LDLIBS += $(shell pkg-config --libs tracer)

all: $(EXAMPLES)
