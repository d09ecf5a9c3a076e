test('smooth', find_program('test_smooth.sh'), args: gradstep_smooth, suite: 'smooth', timeout: 120)
