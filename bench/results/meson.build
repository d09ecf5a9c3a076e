results = declare_dependency(
  link_with: static_library(
    'results',
    'figures.c',
    'levels.c',
    'row.c',
    'scores.c',
    'span.c',
    dependencies: [common, csv_writer],
    build_by_default: false,
  ),
  include_directories: '..',
  dependencies: [common, csv_writer],
)

# Apart, so that gradstep-bench builds without libcsv.
results_loader = declare_dependency(
  link_with: static_library(
    'results_loader',
    'load.c',
    dependencies: [csv_reader, models, results],
    build_by_default: false,
  ),
  dependencies: [csv_reader, models, results],
)
