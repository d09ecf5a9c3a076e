test('csv', executable('test_csv', 'test_csv.c', dependencies: [cmocka, results_loader]), suite: 'report')

# format-1.csv is never edited: stored results must open in every later release.
foreach name : ['causes', 'gate', 'input', 'machines', 'models', 'plots', 'tables']
  test(
    name,
    find_program('test_@0@.sh'.format(name)),
    args: gradstep_report,
    suite: 'report',
    timeout: 120,
  )
endforeach
