gradstep_smooth = executable(
  'gradstep-smooth',
  'main.c',
  'table.c',
  'trace.c',
  dependencies: [csv_reader, csv_writer, plot],
  install: true,
)

if not is_disabler(gradstep_smooth)
  benchmark(
    'series average',
    executable('series-benchmark', 'series_benchmark.c', dependencies: [common, libm]),
    suite: 'smooth',
    verbose: true,
  )
endif
