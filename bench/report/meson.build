installed_results = get_option('prefix') / get_option('datadir') / 'gradstep/results'

gradstep_report = executable(
  'gradstep-report',
  'data/catalog.c',
  'data/headline.c',
  'data/inputs.c',
  'data/machines.c',
  'gate/changes.c',
  'gate/gate.c',
  'gate/pools.c',
  'main.c',
  'render/charts.c',
  'render/document.c',
  'request.c',
  'sections/comparison.c',
  'sections/comparison_csv.c',
  'sections/comparison_plots.c',
  'sections/explanation.c',
  'sections/outline.c',
  'sections/overview.c',
  'sections/peers.c',
  'sections/projection.c',
  'sections/ranking.c',
  'sections/scoreboard.c',
  'sections/sharding.c',
  'sections/summary.c',
  'sections/summary_plots.c',
  c_args: f'-DINSTALLED_RESULTS="@installed_results@"',
  dependencies: [models, plot, results_loader],
  install: true,
)

if not is_disabler(gradstep_report)
  install_subdir(
    '../../results',
    install_dir: installed_results,
    strip_directory: true,
    exclude_directories: ['plots', 'races'],
  )
endif
