# The examples, against the installed library, or else the source in subprojects/tracer.
project('tracer-examples', 'c',
  default_options: ['c_std=c99', 'buildtype=release', 'b_ndebug=if-release'])

tracer = dependency('tracer', fallback: 'tracer',
  default_options: ['tools=disabled', 'tests=disabled'])

foreach example : ['publish', 'subscribe', 'loan', 'pull', 'request', 'reply', 'driven']
  executable(example, example + '.c', dependencies: [tracer, dependency('threads')])
endforeach
