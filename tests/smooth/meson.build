smooth_tests = find_program('test_smooth.sh')
test('smooth', smooth_tests, args: gradstep_smooth, suite: 'smooth', timeout: 120)
# Apart, since it is skipped without gnuplot.
test('smooth plots', smooth_tests, args: [gradstep_smooth, 'plots'], suite: 'smooth', timeout: 120)
