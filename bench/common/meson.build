common = declare_dependency(
  link_with: static_library(
    'common',
    'cli.c',
    'interrupt.c',
    'output_file.c',
    'progress.c',
    'statistics.c',
    'table.c',
    'terminal.c',
    'text.c',
    dependencies: platform,
    build_by_default: false,
  ),
  include_directories: '.',
  dependencies: gradstep,
)

csv_writer = declare_dependency(
  link_with: static_library('csv_writer', 'csv_writer.c', build_by_default: false),
  include_directories: '.',
)

# Apart from the writer, so that gradstep-bench builds without libcsv.
libcsv = cc.find_library('csv', has_headers: 'csv.h', required: with_programs, disabler: true)
csv_reader = declare_dependency(
  link_with: static_library(
    'csv_reader',
    'csv_number.c',
    'csv_reader.c',
    dependencies: [common, libcsv],
    build_by_default: false,
  ),
  include_directories: '.',
)

reference = declare_dependency(
  link_with: static_library(
    'reference',
    'reference.c',
    include_directories: public_headers,
    build_by_default: false,
  ),
  include_directories: ['.', public_headers],
  dependencies: libm,
)

# Each is scripts/gnuplot/NAME.gp. They go into the programs, which then plot from any folder.
gnuplot_scripts = [
  'bars',
  'curves',
  'smooth',
  'style',
  'descents',
  'training',
]
embedded_scripts = []
foreach name : gnuplot_scripts
  text = import('fs').read(meson.project_source_root() / 'scripts/gnuplot' / name + '.gp')
  literal = text.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  embedded_scripts += '{"@0@", "'.format(name) + literal + '"}'
endforeach
plot = declare_dependency(
  link_with: static_library(
    'plot',
    'plot.c',
    configure_file(
      output: 'plot_scripts.h',
      configuration: {'PLOT_SCRIPTS': ', '.join(embedded_scripts)},
    ),
    c_args: '-Wno-overlength-strings',
    dependencies: common,
    build_by_default: false,
  ),
  dependencies: [common, libm],
)
