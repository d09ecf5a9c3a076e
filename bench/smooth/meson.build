gradstep_smooth = executable(
  'gradstep-smooth',
  'main.c',
  'table.c',
  'trace.c',
  dependencies: [csv_reader, csv_writer, plot],
  install: true,
)
