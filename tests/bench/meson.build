test('bench', executable('bench_test', 'bench_test.cpp',
  link_with: bench_harness,
  dependencies: [bench_dep, test_support], override_options: test_options), suite: 'bench')

# It exits 1 unless every arm of every row delivered all its values intact.
test('bench_rows', tracer_bench, args: ['--rounds', '1', '--time', '2ms', '--pin', 'unpinned'],
  suite: 'bench', timeout: 300)
