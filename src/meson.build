library_headers = [public_headers, include_directories('.')]
library_args = ['-fno-math-errno']

# Each instruction set has its own flags, which nothing else may be built with.
really_scalar = ['-fno-tree-vectorize', '-fno-tree-slp-vectorize']
instruction_sets = {'scalar': ['simd/scalar.c', really_scalar]}
if host_machine.cpu_family() == 'x86_64'
  # Has gcc interleave a strip's four vectors, as it does by itself for Arm.
  interleaved = cc.get_id() == 'gcc' ? ['-fschedule-insns', '-fsched-pressure'] : []
  avx2 = interleaved + ['-mavx2', '-mfma', '-mf16c']
  avx512 = avx2 + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl']
  if get_option('simde') != ''
    # For tests: the AVX-512 kernels are built from AVX2, and the CPU is taken to have both.
    avx512 = ['-mavx2', '-mfma', '-mf16c', '-Wno-psabi']
    avx512 += ['-isystem' + meson.project_source_root() / 'tests/simde']
    avx512 += ['-idirafter' + get_option('simde') / 'include']
    add_project_arguments('-D__builtin_cpu_supports(feature)=1', language: 'c')
  endif
  instruction_sets += {
    'scalar_fma': ['simd/scalar.c', really_scalar + ['-mfma', '-DSCALAR_WITH_FMA']],
    'avx2': ['simd/avx2.c', avx2],
    'avx512': ['simd/avx512.c', avx512],
  }
elif host_machine.cpu_family() == 'aarch64'
  instruction_sets += {'neon': ['simd/neon.c', []]}
endif

# A parent project's build type is debug unless it says otherwise, and unoptimized kernels are
# forty times slower.
kernel_options = get_option('optimization') == '0' ? ['optimization=3', 'debug=false'] : []

kernel_objects = []
foreach name, set : instruction_sets
  kernel_objects += static_library(
    'kernels_' + name,
    set[0],
    c_args: library_args + set[1],
    include_directories: library_headers,
    gnu_symbol_visibility: 'hidden',
    override_options: kernel_options,
    pic: true,
  ).extract_all_objects(recursive: false)
endforeach

library_sources = [
  'config/config.c',
  'config/options.c',
  'config/schedule.c',
  'config/spec.c',
  'error.c',
  'optimizer/arrange.c',
  'optimizer/change.c',
  'optimizer/checkpoint.c',
  'optimizer/create.c',
  'optimizer/info.c',
  'optimizer/overlap.c',
  'optimizer/shares.c',
  'optimizer/state_memory.c',
  'optimizer/step.c',
  'optimizer/step_counts.c',
  'optimizer/team.c',
  'optimizer/thread_count.c',
  'optimizer/timing.c',
  'platform.c',
  'series.c',
  'simd/variants.c',
  'tensor/convert.c',
  'tensor/kernel_call.c',
  'tensor/state.c',
  'tensor/tensor.c',
  'tensor/update.c',
  'tuning/choice.c',
  'tuning/loop_choice.c',
]
libgradstep = both_libraries(
  'gradstep',
  library_sources,
  objects: kernel_objects,
  c_args: library_args,
  include_directories: library_headers,
  dependencies: [libm, threads, openmp],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
install_headers('../include/gradstep.h')
import('pkgconfig').generate(
  libgradstep,
  description: 'Gradient-descent update rules on SIMD and threads, with the same bits everywhere',
)

gradstep = declare_dependency(
  include_directories: public_headers,
  link_with: libgradstep.get_static_lib(),
  dependencies: [libm, threads, openmp],
)
meson.override_dependency('gradstep', gradstep)

# Inner headers such as platform.h, for the programs and the tests. Their code is in the static
# library.
platform = declare_dependency(include_directories: include_directories('.'), dependencies: gradstep)
