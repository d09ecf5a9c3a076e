if is_disabler(cmocka) or is_disabler(gradstep_bench)
  subdir_done()
endif

speed_tests = executable(
  'test_speed',
  'faulty_plugin.c',
  'main.c',
  'test_limits.c',
  'test_method.c',
  'test_preemption.c',
  'test_topology.c',
  'test_workloads.c',
  include_directories: '../../bench/speed',
  dependencies: [bench_parts, cmocka],
)
faulty_plugin = shared_module('faulty_plugin', 'faulty_plugin.c', dependencies: reference)

idle_threads_sleep = {'OMP_WAIT_POLICY': 'passive'}
test(
  'benchmark parts',
  speed_tests,
  suite: 'speed',
  env: idle_threads_sleep,
  is_parallel: false, # one test needs a CPU to itself
  priority: 2, # so that it doesn't divide the others into two batches
  timeout: 120,
)
test(
  'gradstep-bench',
  find_program('test_bench.sh'),
  args: [gradstep_bench, faulty_plugin, openmp.found().to_string()],
  suite: 'speed',
  env: idle_threads_sleep,
  priority: 1, # the longest tests start first
  timeout: 300,
)

# Only hwloc's build for Linux reads /proc and /sys.
if host_machine.system() == 'linux'
  test(
    'other machines',
    find_program('test_machines.sh'),
    args: [gradstep_bench, openmp.found().to_string()],
    suite: ['speed', 'machines'],
    timeout: 300,
  )
endif

# Where Debian has several MPIs, each launcher has a name of its own.
mpirun = find_program('mpirun.' + mpi_package, 'mpirun', required: false)
if mpi.found() and mpirun.found()
  mpi_arguments = [
    gradstep_bench,
    faulty_plugin,
    executable('sharded', '../../examples/sharded.c', dependencies: [gradstep, mpi]),
    shared_module('pretend_hosts', 'pretend_hosts.c', dependencies: mpi),
    mpirun.full_path(),
  ]
  mpi_tests = {
    'ranks': [],
    'a slow rank': ['a_step_takes_as_long_as_its_slowest_rank_and_its_host_shows'],
    'a rank without memory': ['a_rank_without_memory_ends_the_run'],
  }
  foreach name, only : mpi_tests
    test(
      name,
      find_program('test_mpi.sh'),
      args: mpi_arguments + only,
      suite: ['speed', 'mpi'],
      env: idle_threads_sleep,
      priority: 1,
      timeout: 300,
    )
  endforeach
endif
