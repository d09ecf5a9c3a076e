groups = [
  'arguments',
  'change',
  'checkpoint',
  'choice',
  'compact',
  'convert',
  'drift',
  'ema',
  'float64',
  'golden',
  'gradients',
  'host',
  'identity',
  'loops',
  'memory',
  'optimizer',
  'parts',
  'pinned',
  'platform',
  'series',
  'spec',
  'split',
  'thread_count',
]
sources = ['allocations.c', 'cases.c', 'judge.c', 'main.c', 'model.c', 'test_huge.c']
foreach group : groups
  sources += 'test_@0@.c'.format(group)
endforeach

# The tests link a second build of the library, whose allocations they count. They also define the
# functions below, each of which is real_NAME in its own file.
counted = ['-include', meson.current_source_dir() / 'allocations.h']
replaced = {
  'optimizer/team.c': ['gradstep_team_run'],
  'platform.c': [
    'gradstep_platform_clock_ns',
    'gradstep_platform_cpu_quota',
    'gradstep_platform_memory_bytes',
  ],
}
watched_library = []
foreach source : library_sources
  renames = []
  foreach name : replaced.get(source, [])
    renames += f'-D@name@=real_@name@'
  endforeach
  watched_library += static_library(
    'watched_' + source.underscorify(),
    '../../src' / source,
    c_args: library_args + counted + renames,
    include_directories: library_headers,
    dependencies: [threads, openmp],
    build_by_default: false,
  )
endforeach

shared_library = libgradstep.get_shared_lib()
test_library = executable(
  'test-library',
  sources,
  c_args: counted + [
    '-D_GNU_SOURCE',
    '-DTEST_DATA="@0@"'.format(meson.project_source_root() / 'tests/data'),
    '-DLIBRARY_MANUAL="@0@"'.format(meson.project_source_root() / 'docs/library.md'),
    '-DSHARED_LIBRARY="@0@"'.format(shared_library.full_path()),
  ],
  link_whole: watched_library,
  objects: kernel_objects,
  include_directories: library_headers,
  dependencies: [cmocka, libm, threads, openmp, reference, dependency('dl')],
)

# Some tests start more threads than the machine has cores.
library_env = {'OMP_WAIT_POLICY': 'passive'}
library_needs = [shared_library]

localedef = find_program('localedef', required: false)
if localedef.found() and import('fs').is_file('/usr/share/i18n/locales/tr_TR')
  library_needs += custom_target(
    output: 'tr_TR',
    command: [localedef, '-i', 'tr_TR', '-f', 'ISO-8859-9', '@OUTPUT@'],
  )
  library_env += {'LOCPATH': meson.current_build_dir()}
endif

foreach group : groups
  test(
    group,
    test_library,
    args: group,
    env: library_env,
    depends: library_needs,
    suite: 'library',
    timeout: 600,
  )
endforeach

# The runtime may grant fewer threads than a step asks for.
test(
  'few threads',
  test_library,
  args: ['gradients', '*thread*'],
  env: library_env + {'OMP_DYNAMIC': 'true', 'OMP_THREAD_LIMIT': '2'},
  suite: 'library',
  timeout: 600,
)

test('huge', test_library, args: 'huge', suite: 'slow', timeout: 1800, is_parallel: false)

# The examples link the shared library, as a user's program would.
foreach name : ['fit', 'resume']
  example = executable(
    name,
    '../../examples/@0@.c'.format(name),
    include_directories: public_headers,
    link_with: shared_library,
    dependencies: cmocka.partial_dependency(), # left out with the other tests
  )
  test('example ' + name, example, suite: 'library')
endforeach
