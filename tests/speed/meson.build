speed_tests = executable(
  'test_speed',
  'faulty_plugin.c',
  'main.c',
  'test_method.c',
  'test_topology.c',
  'test_workloads.c',
  include_directories: '../../bench/speed',
  dependencies: [bench_parts, cmocka],
)
faulty_plugin = shared_module('faulty_plugin', 'faulty_plugin.c', dependencies: reference)

one_core = {'OMP_WAIT_POLICY': 'passive'}
test('benchmark parts', speed_tests, suite: 'speed', env: one_core, timeout: 120)
test(
  'gradstep-bench',
  find_program('test_bench.sh'),
  args: [gradstep_bench, faulty_plugin, openmp.found().to_string()],
  suite: 'speed',
  env: one_core,
  timeout: 300,
)

mpirun = find_program('mpirun', required: false, disabler: true)
if mpi.found()
  sharded = executable('sharded', '../../examples/sharded.c', dependencies: [gradstep, mpi])
  test(
    'ranks',
    find_program('test_mpi.sh'),
    args: [gradstep_bench, faulty_plugin, sharded, mpirun.full_path()],
    suite: ['speed', 'mpi'],
    env: one_core,
    timeout: 300,
  )
endif
