test(
  'conversions',
  executable('test_conversions', 'test_conversions.c', dependencies: [cmocka, gradstep, reference]),
  suite: 'library',
)

test(
  'squares',
  executable('test_squares', 'test_squares.c', dependencies: [cmocka, platform]),
  suite: 'library',
)

if 'avx512' in instruction_sets
  test(
    'avx512',
    executable(
      'test_avx512',
      'test_avx512.c',
      c_args: instruction_sets['avx512'][1],
      dependencies: [cmocka, platform],
    ),
    suite: 'library',
  )
endif
