# scripts/fuzz.sh links these with libFuzzer. Otherwise they replay the corpus, which holds its seeds
# and whatever it has found.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_targets = {
  'csv': csv_reader,
  'idx': declare_dependency(
    sources: idx_source,
    include_directories: '../../bench/train',
    dependencies: zlib,
  ),
  'results': results_loader,
  'safetensors': models,
  'shapes': models,
  'sheet': declare_dependency(
    sources: sheet_sources,
    include_directories: '../../bench/train',
    dependencies: [common, csv_reader],
  ),
  'spec': gradstep,
}
foreach name, parser : fuzz_targets
  target = executable(
    'fuzz_' + name,
    f'fuzz_@name@.c',
    fuzzing ? [] : 'replay.c',
    link_args: fuzzing ? '-fsanitize=fuzzer' : [],
    dependencies: [parser, libm, cmocka.partial_dependency()], # left out with the other tests
  )
  test(name + ' corpus', target, args: meson.current_source_dir() / 'corpus' / name, suite: 'fuzz')
endforeach
