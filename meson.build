project(
  'gradstep',
  'c',
  version: '1.1.0',
  meson_version: '>=1.0',
  default_options: ['buildtype=release', 'c_std=c11', 'cpp_std=c++17', 'warning_level=3'],
)

cc = meson.get_compiler('c')

# Identical bits on every CPU need every FMA to be one that the source spells out.
add_project_arguments(
  '-ffp-contract=off',
  '-D_DEFAULT_SOURCE',
  '-DGRADSTEP_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)
if get_option('werror')
  add_project_arguments(
    cc.get_supported_arguments(
      '-Wconversion',
      '-Wshadow',
      '-Wstrict-prototypes',
      '-Wmissing-prototypes',
      '-Wformat=2',
      '-Wundef',
      '-Wvla',
      '-Wwrite-strings',
    ),
    language: 'c',
  )
endif

libm = cc.find_library('m', required: false)
threads = dependency('threads')
openmp = dependency('openmp', required: get_option('openmp'))
if not openmp.found()
  add_project_arguments('-Wno-unknown-pragmas', language: 'c')
endif
public_headers = include_directories('include')

subdir('src')

with_programs = get_option('programs').disable_auto_if(meson.is_subproject())
with_tests = get_option('tests').disable_auto_if(meson.is_subproject())
subdir('bench')
subdir('tests')
