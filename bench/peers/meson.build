# A project of its own, as anyone's plugin would be. scripts/peers.sh builds and races it.
project(
  'gradstep-peers',
  ['c', 'cpp'],
  meson_version: '>=1.0',
  default_options: ['buildtype=release', 'cpp_std=c++20', 'warning_level=2'],
)

cc = meson.get_compiler('c')
peer = declare_dependency(
  include_directories: '../../include',
  dependencies: [cc.find_library('m', required: false), dependency('openmp')],
)

# Without the last flag, compilers hold back to 256 bits on some CPUs that have 512.
native = cc.get_supported_arguments('-march=native', '-mprefer-vector-width=512')
shared_module(
  'autovec',
  'autovec.c',
  c_args: ['-fno-math-errno'] + native,
  dependencies: peer,
  name_prefix: '',
)

prefix = get_option('peer_prefix')
if prefix == ''
  subdir_done()
endif

installed = declare_dependency(
  compile_args: '-isystem' + prefix / 'include',
  link_args: '-L' + prefix / 'lib',
)
shared_module(
  'ggml',
  'ggml.c',
  link_args: ['-lggml-cpu', '-lggml-base'],
  dependencies: [peer, installed],
  name_prefix: '',
)
foreach name, args : {'libtorch': [], 'libtorch-stock': ['-DSTOCK']}
  shared_module(
    name,
    'libtorch.cpp',
    cpp_args: args,
    link_args: ['-ltorch_cpu', '-lc10'],
    dependencies: [peer, installed],
    name_prefix: '',
  )
endforeach
