models = declare_dependency(
  link_with: static_library(
    'models',
    'shapes.c',
    'workload.c',
    dependencies: common,
    build_by_default: false,
  ),
  include_directories: '.',
  dependencies: common,
)
