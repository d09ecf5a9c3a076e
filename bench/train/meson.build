# Fedora has no openblas.pc, and its own name for the OpenMP build.
openblas = cc.find_library('openblaso', has_headers: 'openblas/cblas.h', required: false)
if with_programs.disabled() or not openblas.found()
  openblas = dependency('openblas', required: with_programs, disabler: true)
endif
zlib = dependency('zlib', required: with_programs, disabler: true)

idx_source = files('idx.c')
sheet_sources = files('sheet.c', 'sheet_data.c')
training_needs = [common, csv_reader, csv_writer, plot, platform, reference, openblas, zlib, libm]
training = declare_dependency(
  link_with: static_library(
    'training',
    'batch_losses.c',
    'blas.c',
    'dataset.c',
    'dataset_summary.c',
    'generated.c',
    idx_source,
    'network.c',
    'parameters.c',
    sheet_sources,
    'spec.c',
    'studies.c',
    'surfaces.c',
    'threading.c',
    'training.c',
    dependencies: training_needs,
    build_by_default: false,
  ),
  include_directories: '.',
  dependencies: training_needs,
)

gradstep_train = executable(
  'gradstep-train',
  'compare_descents.c',
  'compare_training.c',
  'main.c',
  'options.c',
  dependencies: training,
  install: true,
)

epoch_benchmark = executable('epoch-benchmark', 'epoch_benchmark.c', dependencies: training)
foreach name, thread_count : {'one thread' : '1', 'default threads' : '0'}
  benchmark(
    'epoch against its matrix products, ' + name,
    epoch_benchmark,
    args: [thread_count, 'sgd:lr=0.1', 'heavy_ball:lr=0.01', 'rmsprop', 'adam'],
    suite: 'train',
    timeout: 600,
    verbose: true,
  )
endforeach
