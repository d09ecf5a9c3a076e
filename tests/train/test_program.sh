#!/bin/sh
# Usage: test_program.sh GRADSTEP-TRAIN [plots]
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/../report/check.sh"

# Twelve images of 2 by 2 pixels in the folder d; the pixel that is lit is the class.
make_data() {
    mkdir d
    {
        printf '\0\0\10\3\0\0\0\14\0\0\0\2\0\0\0\2'
        for _ in 1 2 3 4; do printf '\377\0\0\0\0\377\0\0\0\0\377\0'; done
    } | tee $train_images >$test_images
    {
        printf '\0\0\10\1\0\0\0\14'
        for _ in 1 2 3 4; do printf '\0\1\2'; done
    } | tee $train_labels >$test_labels
}
train_images=d/train-images-idx3-ubyte train_labels=d/train-labels-idx1-ubyte
test_images=d/t10k-images-idx3-ubyte test_labels=d/t10k-labels-idx1-ubyte

# The CSV without its times.
results() { cut -d, -f1-5,7,8 "$1"; }
rows() { [ "$(wc -l <"$1")" -eq $(($2 + 1)) ] || fail "$1 doesn't have $2 rows"; }

each_rule_meets_each_batch_size() {
    make_data
    run 0 --data d --rule sgd:lr=0.5 --rule adam:lr=0.05 --batch 1,5,full --epochs 9 --out runs.csv
    has runs.csv rule,options,batch,epoch,lr,seconds,train_loss,test_accuracy,
    rows runs.csv 54
    has runs.csv 'sgd,lr=0.5,12,9,0.5,'
    awk -F, '$4 == 9 && $8 != 1 { exit 1 }' runs.csv || fail "a run did not learn"
    has out 'Network: 4-128-3, 1027 parameters'
    has out 'adam:lr=0.05 full'
    lacks out 'not reached'
}

files_are_found_as_people_keep_them() {
    make_data
    run 0 --data d --out plain.csv
    gzip d/*
    gzip -dc $train_labels.gz >$train_labels
    mv $train_images.gz d/Train-Images.idx3-ubyte.GZ
    mv $test_labels.gz d/emnist-digits-test-labels-idx1-ubyte.gz
    mkdir $train_images
    touch d/._train-images.idx3-ubyte $test_images.gz.md5 d/README
    run 0 --data d/ --out kept.csv
    [ "$(results plain.csv)" = "$(results kept.csv)" ] || fail "the results differ"
}

# refuses MESSAGE: the data in d, which is then made anew.
refuses() {
    echo old >runs.csv
    run 2 --data d --out runs.csv
    has err "$1"
    has runs.csv old
    rm -r d
    make_data
}

shorten() { head -c "$2" "$1" >short && mv short "$1"; }

bad_files_are_refused_with_their_cause() {
    make_data
    shorten $train_images 40
    refuses "$train_images: it is truncated: its header promises 48 bytes, and 24 follow"
    shorten $test_labels 6
    refuses 'truncated inside its header'
    gzip $test_images
    shorten $test_images.gz -3
    refuses 'gzip data is truncated'
    gzip $test_images
    shorten $test_images.gz -8
    printf 12345678 >>$test_images.gz
    refuses 'gzip data is damaged'
    echo >>$train_labels
    refuses 'holds more than the 12 bytes'
    echo '<html>' >$train_images
    refuses 'not an IDX file'
    printf '\0\0\15\1\0\0\0\1abcd' >$train_images
    refuses 'not unsigned bytes'
    printf '\0\0\10\3\377\377\377\377\377\377\377\377\377\377\377\377' >$train_images
    refuses 'limit of 4 GiB'
    printf '\0\0\10\1\0\0\0\0' >$train_labels
    refuses 'it is empty'
}

mismatched_files_are_refused() {
    make_data
    printf '\0\0\10\1\0\0\0\2\0\1' >$train_labels
    refuses "has 12 images, and $train_labels has 2 labels"
    printf '\0\0\10\2\0\0\0\14\0\0\0\2%024d' 0 >$test_images
    refuses 'training images have 4 pixels, test images 2'
    shorten $test_labels -1
    printf '\11' >>$test_labels
    refuses 'training labels end at 2, and a test label is 9'
    cp $train_images $train_labels
    refuses 'does not hold labels'
    rm $test_images
    refuses 'has no file like t10k-images-idx3-ubyte'
    cp $train_images d/other-train-images-idx3-ubyte
    refuses 'keep one data set in a folder'
}

generated_data_is_named_and_can_be_learned() {
    run 0 --data generated --hidden 8 --epochs 1 --rule adam:lr=0.01 --target 0 --out -
    has err 'Data: generated'
    awk -F, 'NR == 2 { exit !($8 > 0.6 && $11 == "generated") }' out || fail "it was not learned"
}

every_study_runs_and_takes_a_users_rule() {
    make_data
    for study in rules batch decay formats; do
        run 0 --data d --study $study --epochs 1 --seeds 2
        has out 'Seed: 1 to 2'
    done
    has out adam:state=int8
    run 0 --data d --study decay --rule lion --batch 4 --out -
    has out 'lion,"schedule=cosine,decay_steps=24",4,8,'
    lacks out sgd
    run 0 --data d --study rules --rule adam:lr=0.07
    has out 'adam:lr=0.07'
    has out lion
}

every_batch_has_its_loss_and_their_average() {
    make_data
    run 0 --data d --batch 5 --epochs 2 --out epochs.csv
    run 0 --data d --batch 5 --epochs 2 --every-batch --out batches.csv
    has batches.csv rule,options,batch,epoch,step,batch_loss,average_loss,beta,seed,data,status
    rows batches.csv 6
    awk -F, 'function off(a, b) { return (a - b) ^ 2 > 1e-12 }
        FNR == 1 { next }
        FILENAME == "epochs.csv" { loss[$4] = $7; next }
        { total[$4] += $6 * ($5 % 3 ? 5 : 2); sum = 0.9 * sum + 0.1 * $6 }
        $5 != FNR - 1 || $8 != 0.9 || off($7, sum / (1 - 0.9 ^ $5)) { wrong = 1 }
        END { exit wrong || off(total[1] / 12, loss[1]) || off(total[2] / 12, loss[2]) }' \
        epochs.csv batches.csv || fail "the batches do not add up to the epochs or the average"
    run 0 --data d --batch 1 --epochs 250 --hidden none --every-batch --out -
    has out ,0.99,1,d,ok
    run 0 --data d --rule sgd:lr=1e9 --batch 2 --every-batch --out -
    has out ,diverged
}

divergence_is_reported() {
    make_data
    run 0 --data d --rule sgd:lr=1e9 --batch 2 --out runs.csv
    has out 'diverged by epoch 1'
    rows runs.csv 1
    has runs.csv ,diverged
    run 0 --surface ravine --rule sgd:lr=1 --out -
    has err diverged
    has out ,diverged
    # A gradient beyond f16 is the case that skip_nonfinite is for.
    run 0 --surface ravine --start 0,100 --steps 3 --rule sgd:lr=1,grads=f16 --out -
    lacks out ,3,0,
    run 0 --surface ravine --start 0,100 --steps 3 --rule sgd:lr=1,grads=f16,skip_nonfinite=1 --out -
    has out ,3,0,-4
}

a_surface_gives_a_row_a_step() {
    run 0 --surface ravine --rule sgd:lr=0.03125 --start 8,1 --steps 2 --out -
    has out 'rule,options,step,x,y,loss,status sgd,lr=0.03125,0,8,1,57,ok'
    has out 'sgd,lr=0.03125,1,7.75,-0.5625,37.9414062,ok'
    rows out 3
    for seed in 1 2; do run 0 --surface minima --noise 1 --seed $seed --out $seed.csv; done
    run 0 --surface minima --noise 1 --out -
    cmp -s out 1.csv || fail "a seed did not repeat"
    ! cmp -s out 2.csv || fail "the seed changed nothing"
}

a_surface_shows_the_rate_that_it_gives_a_rule() {
    run 0 --surface ravine --rule adam --rule rmsprop:beta2=0.8 --rule lion:lr=0.001 \
        --rule sgd:schedule=cosine --out runs.csv --plot a.gp
    for file in out a.gp; do
        for spec in adam:lr=0.3 rmsprop:beta2=0.8,lr=0.2 lion:lr=0.001; do has $file $spec; done
    done
    lacks out 0.001,lr
    has runs.csv 'sgd,"lr=0.039,schedule=cosine,decay_steps=60"'
}

# misused MESSAGE ARGUMENT...
misused() {
    message=$1
    shift
    run 2 "$@"
    has err "$message"
    [ ! -s out ] || fail "it started before it refused"
}

bad_usage_is_refused_before_any_work() {
    misused 'unknown rule "adan"' --rule adan
    misused 'needs a decay_rate' --rule sgd:schedule=exponential
    misused 'does not descend' --rule ema
    misused 'can'"'"'t be "0"' --batch 64,0
    misused 'can'"'"'t be "-1"' --epochs -1
    misused 'empty item' --batch 1,,2
    misused 'one of rules, batch, decay' --study nothing
    misused 'can'"'"'t be "nan"' --surface ravine --noise nan
    misused '--noise needs --surface' --noise 1
    misused "doesn't go with --surface" --surface ravine --epochs 2
    misused '--every-batch needs --out or --plot' --every-batch
    misused 'unexpected argument' adam
    misused 'cannot read the data folder' --data nowhere
    misused 'cannot write nowhere/a.csv' --out nowhere/a.csv
    misused 'cannot write nowhere/a.svg' --plot nowhere/a.svg
    run 0 --help
    has out 'Examples:'
    has out clip_norm
}

an_output_file_keeps_its_link_and_permissions() {
    echo old >real.csv
    chmod 640 real.csv
    ln -s real.csv link.csv
    run 0 --surface ravine --out link.csv
    has real.csv rule,options
    [ "$(stat -c %a real.csv)" = 640 ] || fail "the permissions changed"
    [ "$(find . -type f | wc -l)" -eq 3 ] || fail "it left litter, or replaced the link"
}

# interrupt SIGNAL TEXT ARGUMENT...: sends the signal once standard output holds the text.
interrupt() {
    signal=$1 text=$2
    shift 2
    : >out
    # shellcheck disable=SC2086 # the wrapper is a command with its arguments
    $wrapper "$program" "$@" >out 2>err &
    for _ in $(seq 600); do
        if holds out "$text"; then break; fi
        sleep 0.1
    done
    kill -s "$signal" $!
    status=0
    wait $! || status=$?
    [ $status -eq 1 ] || fail "exit status $status after SIG$signal, not 1"
}

# The first rule diverges at once, and the second would take minutes.
interrupt_second_rule() {
    interrupt "$1" diverged --data d --rule sgd:lr=1e9 --rule adam --rule lion --batch 1 \
        --hidden 512,512 --epochs 100000 --out runs.csv --plot "$2"
}

an_interrupt_keeps_the_finished_runs() {
    make_data
    for kind in INT TERM; do
        interrupt_second_rule $kind $kind.gp
        has err 'interrupted: keeping 1 finished run'
        rows runs.csv 1
        has $kind.gp 'sgd:lr=1e9, batch 1'
        for file in out runs.csv $kind.gp; do lacks "$file" adam; done
        rm runs.csv
    done
}

an_interrupted_comparison_can_be_drawn() {
    make_data
    interrupt_second_rule INT picture.svg
    has picture.svg 'sgd:lr=1e9, batch 1'
    lacks err gnuplot
}

an_interrupt_keeps_the_finished_seeds() {
    make_data
    interrupt INT ,ok --data d --batch 1 --epochs 1000 --seeds 1000 --out - --plot a.gp
    seeds=$(sed -n 's/.*(\([0-9]*\) of 1000 seeds ran)$/\1/p' err)
    rows out $((1000 * ${seeds:?}))
    has a.gp "adam, batch 1 ($seeds of 1000 seeds ran)"
}

an_interrupt_keeps_the_finished_descents() {
    # shellcheck disable=SC2046 # a word for each option
    interrupt INT ,ok --surface ravine --steps 20000 $(seq -f '--rule=sgd:lr=%ge-5' 250) --out - \
        --plot a.gp
    runs=$(grep -c '^sgd' err)
    has err "keeping $runs finished run"
    rows out $((20001 * runs))
    has a.gp "sgd:lr=${runs}e-5"
    lacks a.gp sgd:lr=250e-5
}

an_early_interrupt_keeps_the_old_files() {
    make_data
    echo old | tee runs.csv >a.gp
    interrupt INT accuracy --data d --batch 1 --hidden 512,512 --epochs 100000 --out runs.csv \
        --plot a.gp
    has err 'interrupted before any run had finished'
    [ "$(cat runs.csv a.gp)" = "$(printf 'old\nold')" ] || fail "an old file is lost"
}

# A stand-in for gnuplot sends the signals while the program waits for it.
a_second_signal_stops_it_at_once() (
    printf '#!/bin/sh\nkill -s TERM $PPID\nsleep 1\nkill -s INT $PPID\n' >gnuplot
    chmod +x gnuplot
    program_path=$PWD:$PATH
    run 130 --surface ravine --plot a.svg
)

# draws TEXT ARGUMENT...
draws() {
    text=$1
    shift
    run 0 --plot picture.svg "$@"
    has picture.svg "$text"
    lacks picture.svg nan
    ! grep -qv ^qemu err || fail "gnuplot complained"
}

plots_name_their_runs_even_when_those_go_nowhere() {
    make_data
    draws 'schedule=cosine, batch full' --data d --study decay
    draws 'sgd:lr=1e9, batch 1 (diverged)' --data d --rule sgd:lr=1e9 --batch 1 --epochs 1
    lacks picture.svg 'batch loss'
    draws 'batch 8, β = 0.9' --data d --study batch --epochs 1
    draws 'batch 1, β = 0.9' --data d --rule sgd:lr=1e9 --batch 1 --every-batch
    draws 'sgd:lr=0' --data d --rule sgd:lr=0
    draws '>0.0001<' --data d --rule sgd:lr=1e6 --rule sgd:lr=1e-7 --epochs 1
    draws 'rmsprop:lr=0.02' --surface saddle
    draws 'sgd:lr=1e9 (diverged)' --surface ravine --rule sgd:lr=1e9
    draws '1 step on a bowl with many local minima' --surface minima --start 0,0 --steps 1
}

if [ "${2:-}" = plots ]; then
    need_gnuplot
    check plots_name_their_runs_even_when_those_go_nowhere an_interrupted_comparison_can_be_drawn
    exit
fi
check each_rule_meets_each_batch_size files_are_found_as_people_keep_them \
    bad_files_are_refused_with_their_cause mismatched_files_are_refused \
    generated_data_is_named_and_can_be_learned every_study_runs_and_takes_a_users_rule \
    divergence_is_reported a_surface_gives_a_row_a_step bad_usage_is_refused_before_any_work \
    an_output_file_keeps_its_link_and_permissions an_interrupt_keeps_the_finished_runs \
    an_interrupt_keeps_the_finished_seeds an_interrupt_keeps_the_finished_descents \
    an_early_interrupt_keeps_the_old_files a_second_signal_stops_it_at_once \
    every_batch_has_its_loss_and_their_average a_surface_shows_the_rate_that_it_gives_a_rule
