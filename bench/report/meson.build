# A library of its own, for the fuzzer.
results_loader = declare_dependency(
  link_with: static_library(
    'results_loader',
    'load.c',
    dependencies: [csv_reader, libm, results],
    build_by_default: false,
  ),
  include_directories: '.',
  dependencies: [csv_reader, libm, results],
)

gradstep_report = executable(
  'gradstep-report',
  'charts.c',
  'comparison.c',
  'comparison_plots.c',
  'document.c',
  'gate.c',
  'machines.c',
  'main.c',
  'overview.c',
  'page.c',
  'peers.c',
  'phrase.c',
  'place.c',
  'projection.c',
  'race.c',
  'ranking.c',
  'ranks.c',
  'spelling.c',
  'study.c',
  'summary.c',
  'summary_plots.c',
  'terminal.c',
  'timing.c',
  dependencies: [plot, reference, results_loader, units],
  install: true,
)
