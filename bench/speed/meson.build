install_headers('../../include/gradstep_plugin.h')

hwloc = dependency('hwloc', version: '>=2.4', required: with_programs, disabler: true)
google_benchmark = disabler()
if not with_programs.disabled() and add_languages('cpp', native: false, required: with_programs)
  google_benchmark = dependency('benchmark', version: '>=1.7.1', required: with_programs, disabler: true)
endif

# Left to itself, meson would find the build machine's MPI for a cross build.
with_mpi = get_option('mpi').disable_auto_if(
  with_programs.disabled() or meson.is_cross_build() or get_option('prefer_static'),
)
mpi_package = get_option('mpi_package')
# Older versions of meson know only Open MPI.
if mpi_package == '' and with_mpi.allowed() and not dependency('mpi', required: false).found()
  mpi_package = dependency('mpich', required: false).found() ? 'mpich' : ''
endif
mpi = dependency(mpi_package != '' ? mpi_package : 'mpi', required: with_mpi)

# The ceiling's loops, once for each instruction set. Even without one, a CPU has 16-byte vectors.
ceiling_sets = {'scalar': [16, []]}
foreach name, bytes : {'avx2': 32, 'avx512': 64}
  if name in instruction_sets
    ceiling_sets += {name: [bytes, instruction_sets[name][1]]}
  endif
endforeach
ceiling_loops = []
ceiling_builds = []
foreach name, set : ceiling_sets
  ceiling_builds += 'ceiling_loops_' + name
  ceiling_loops += static_library(
    'ceiling_' + name,
    'measure/ceiling_loop.c',
    c_args: set[1] + [
      f'-DCEILING_LOOPS=ceiling_loops_@name@',
      f'-DCEILING_VARIANT="@name@"',
      '-DVECTOR_BYTES=@0@'.format(set[0]),
    ],
    include_directories: [public_headers, '../models'],
    build_by_default: false,
  )
endforeach

# The loops that time a core's units: each set's header, vector and root.
unit_sets = {
  'scalar': ['math.h', 'float', 'sqrtf'],
  'scalar_fma': ['math.h', 'float', 'sqrtf'],
  'avx2': ['immintrin.h', '__m256', '_mm256_sqrt_ps'],
  'avx512': ['immintrin.h', '__m512', '_mm512_sqrt_ps'],
  'neon': ['arm_neon.h', 'float32x4_t', 'vsqrtq_f32'],
}
unit_loops = []
unit_builds = []
foreach name, set : instruction_sets
  unit_builds += 'unit_loops_' + name
  unit_loops += static_library(
    'units_' + name,
    'measure/unit_loop.c',
    c_args: set[1] + [
      '-ffp-contract=fast',
      '-fno-math-errno',
      f'-DUNIT_LOOPS=unit_loops_@name@',
      f'-DUNIT_VARIANT="@name@"',
      '-DINTRINSICS=<@0@>'.format(unit_sets[name][0]),
      '-DVECTOR=' + unit_sets[name][1],
      '-DROOT=' + unit_sets[name][2],
      # As many as the registers hold.
      '-DCHAINS=@0@'.format(host_machine.cpu_family() == 'aarch64' ? 24 : 12),
    ],
    include_directories: public_headers,
    override_options: kernel_options,
    build_by_default: false,
  )
endforeach

bench_dependencies = [
  common,
  results,
  reference,
  platform,
  models,
  hwloc,
  google_benchmark,
  mpi,
  cc.find_library('dl', required: false),
]
bench_parts = declare_dependency(
  link_with: static_library(
    'bench_parts',
    'cases/contender.c',
    'cases/contest.c',
    'cases/options.c',
    'cases/sweep.c',
    'machine/core_kinds.c',
    'machine/description.c',
    'machine/identity.c',
    'machine/machine.c',
    'machine/memory.c',
    'machine/microarchitecture.c',
    'machine/ranks.c',
    'machine/system.c',
    'machine/team.c',
    'machine/topology.c',
    'measure/buffers.c',
    'measure/ceiling.c',
    'measure/check.c',
    'measure/evictor.c',
    'measure/inputs.c',
    'measure/limits.c',
    'measure/passes.c',
    'measure/preemption.c',
    'measure/probe.c',
    'measure/repetition.c',
    'measure/rounds.c',
    'measure/rows.c',
    'measure/runner.c',
    'measure/timer.cpp',
    'output/files.c',
    'output/json.cpp',
    'output/summary.c',
    c_args: [
      '-DCEILING_BUILDS=' + ','.join(ceiling_builds),
      '-DCEILING_ADDRESSES=&' + ',&'.join(ceiling_builds),
      '-DUNIT_BUILDS=' + ','.join(unit_builds),
      '-DUNIT_ADDRESSES=&' + ',&'.join(unit_builds),
      '-DCOMPILER="@0@ @1@"'.format(cc.get_id(), cc.version()),
      mpi.found() ? '-DWITH_MPI' : [],
    ],
    link_with: ceiling_loops + unit_loops,
    dependencies: bench_dependencies,
    build_by_default: false,
  ),
  dependencies: bench_dependencies,
)

gradstep_bench = executable('gradstep-bench', 'main.c', dependencies: bench_parts, install: true)
benchmark(
  'default sweep',
  gradstep_bench,
  args: ['--out', meson.project_build_root() / 'benchmark.csv'],
  timeout: 0,
  verbose: true,
)

if not is_disabler(gradstep_bench)
  foreach suite, name : {'calls': 'calls of a training loop', 'threads': 'all threads against one'}
    benchmark(
      name,
      executable(suite + '-benchmark', suite + '_benchmark.c', dependencies: [models, platform]),
      suite: suite,
      timeout: suite == 'threads' ? 600 : 30,
      verbose: true,
    )
  endforeach
endif
