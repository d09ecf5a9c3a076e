jansson = dependency('jansson', version: '>=2.8', required: with_programs, disabler: true)

models = declare_dependency(
  link_with: static_library(
    'models',
    'built_in.c',
    'lookup.c',
    'safetensors.c',
    'shapes.c',
    'traffic.c',
    'workload.c',
    dependencies: [common, jansson, platform, reference],
    build_by_default: false,
  ),
  include_directories: '.',
  dependencies: [common, jansson, reference],
)
