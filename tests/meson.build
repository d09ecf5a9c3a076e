# `meson test --suite slow` runs what this leaves out.
add_test_setup('default', exclude_suites: 'slow', is_default: not meson.is_subproject())

cmocka = dependency('cmocka', required: with_tests, disabler: true)

subdir('kernels')
subdir('report')
subdir('smooth')
subdir('train')
subdir('library')
subdir('speed')
subdir('fuzz')
subdir('limits')
