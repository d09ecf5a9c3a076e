# Waiting threads that spin would starve the tests that run beside these.
train_environment = {'OMP_WAIT_POLICY': 'passive'}

test(
  'training',
  executable(
    'test_training',
    'test_training.c',
    dependencies: [training, reference, cmocka],
    build_by_default: false,
  ),
  env: train_environment,
  suite: 'train',
  timeout: 300,
)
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
test(
  'accuracy on Fashion-MNIST',
  find_program('test_accuracy.sh'),
  args: gradstep_train,
  suite: 'slow',
  timeout: 3600,
)
