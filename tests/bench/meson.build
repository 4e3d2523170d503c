test('bench', executable('bench_test', 'bench_test.cpp',
  link_with: bench_harness,
  dependencies: [bench_dep, test_support], override_options: test_options), suite: 'bench')

# It exits 1 unless every arm delivered all its values intact. The largest rows take seconds to set up.
test('bench_rows', tracer_bench,
  args: ['--rounds', '1', '--time', '2ms', '--pin', 'unpinned',
    '--except', 'subscribers/100,join/100,lifetime/100000,000000B'],
  suite: 'bench', timeout: 300)
