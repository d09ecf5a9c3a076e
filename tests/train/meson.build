# Waiting threads that spin would starve the tests that run beside these.
train_environment = {'OMP_WAIT_POLICY': 'passive'}

foreach name : ['surfaces', 'training']
  test(
    name,
    executable(
      'test_' + name,
      f'test_@name@.c',
      dependencies: [training, reference, cmocka],
      build_by_default: false,
    ),
    env: train_environment,
    suite: 'train',
    timeout: 300,
  )
endforeach
test(
  'gradstep-train',
  find_program('test_program.sh'),
  args: gradstep_train,
  env: train_environment,
  suite: 'train',
  timeout: 300,
)
test(
  'gradstep-train on a table',
  find_program('test_table.sh'),
  args: gradstep_train,
  env: train_environment,
  suite: 'train',
  timeout: 300,
)
# Apart, since it is skipped without gnuplot.
test(
  'gradstep-train plots',
  find_program('test_program.sh'),
  args: [gradstep_train, 'plots'],
  env: train_environment,
  suite: 'train',
  timeout: 300,
)

# One thread each, side by side, is faster than two threads for one run after another.
goals = [
  ['formats'],
  ['sgd:lr=0.1', '85.3'],
  ['heavy_ball:lr=0.01', '86.0'],
  ['rmsprop', '86.2'],
  ['adam', '86.9'],
]
foreach goal : goals
  test(
    'accuracy on Fashion-MNIST with ' + goal[0].split(':')[0],
    find_program('test_accuracy.sh'),
    args: [gradstep_train, goal],
    suite: 'slow',
    timeout: 3600,
  )
endforeach
