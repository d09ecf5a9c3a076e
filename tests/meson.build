# `meson test --suite slow` runs what this leaves out.
add_test_setup('default', exclude_suites: 'slow', is_default: not meson.is_subproject())

cmocka = declare_dependency(
  dependencies: dependency('cmocka', required: with_tests, disabler: true),
  compile_args: '-D_UINTPTR_T_DEFINED', # or with musl, cmocka 1.1.5 defines it again
)

subdir('kernels')
subdir('report')
subdir('smooth')
subdir('train')
subdir('library')
subdir('speed')
subdir('fuzz')
subdir('limits')
