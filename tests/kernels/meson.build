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

foreach name : ['avx2', 'avx512', 'neon']
  if name in instruction_sets
    test_roots = executable(
      'test_roots_' + name,
      'test_roots.c',
      c_args: instruction_sets[name][1] + [
        '-DINSTRUCTION_SET_HEADER="simd/@0@.h"'.format(name),
        '-DVARIANT=GRADSTEP_VARIANT_' + name.to_upper(),
      ],
      dependencies: [cmocka, platform],
    )
    test(name + ' roots', test_roots, suite: 'library', timeout: 600)
    test(name + ' roots of all floats', test_roots, args: 'all', suite: 'slow', timeout: 1800)
  endif
endforeach
