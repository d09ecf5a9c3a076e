#!/bin/sh
# Usage: test_smooth.sh GRADSTEP-SMOOTH [plots]
# shellcheck disable=SC2016 # the dollar signs are awk's, and the backquotes a column's name
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/../report/check.sh"

year=$here/synthetic-temperatures.csv
inputs=$here/inputs

# gives INPUT OUTPUT [OPTION...]: both as printf formats; the column is $column, or else v.
gives() {
    printf %b "$1" >in.csv
    printf %b "$2" >expected
    shift 2
    run 0 --column "${column:-v}" --beta 0.5 "$@" <in.csv
    cmp -s out expected || fail "not $(cat expected)"
}

each_start_gives_its_hand_worked_values() {
    gives 'v\n4\n10\n' 'v,v_0.5_zero,v_0.5_corrected,v_0.5_first\n4,2,4,4\n10,6,8,7\n' \
        --start zero,corrected,first
}

gaps_repeat_the_last_average() {
    gives 'd,v\n1,\n2,4\n3,NA\n4,\n5,10\n' 'd,v,v_0.5_corrected\n1,,\n2,4,4\n3,NA,4\n4,,4\n5,10,8\n'
    gives 'v\n4\n\n10\n\n' 'v,v_0.5_corrected\n4,4\n,4\n10,8\n'
}

a_total_is_no_sample() {
    gives 'd;v\n1;4\n2;10,5\nTOTAL;14,5\n' \
        'd,v,v_0.5_first\n1,4,4\n2,10.5,7.25\nTOTAL,14.5,7.25\n' --start first
    has err '1 row of totals left out'
    gives 'loss,v\ntotal,4\ntotal,10\n' 'loss,v,v_0.5_corrected\ntotal,4,4\ntotal,10,8\n'
}

a_spreadsheets_file_gives_the_clean_result() {
    clean='w,v,v_0.5_first\n-0.25,1.5,1.5\n"a,b",2.5,2\n'
    gives 'w,v\n-0.25,1.5\n"a,b",2.5' "$clean" --start first
    gives '\0357\0273\0277v\r\nw;v\r\n-0.25;1,5\r\n;\r\na,b;2,5\r\n' "$clean" --start first
    gives 'w\tv\n-0.25\t1.5\nw\tv\na,b\t2.5\n' "$clean" --start first
}

a_diverged_loss_has_gaps_that_are_counted() {
    run 0 "$inputs/diverged-loss.csv" --column loss --beta 0.5 --start first --plot a.gp
    has out '1,2.0,2 2,inf,2 3,None,2 4,1.0,1.5'
    has err 'has 2 gaps'
    [ -s a.gp ] || fail "no plot"
}

other_columns_pass_through_and_have_no_say() {
    run 0 "$inputs/loss-beside-a-list.tsv" --column loss --beta 0
    has out '1,2.302,"64,32",2.302 2,1.512,"64,32",1.512'
    gives 'w;v\n-0,25;1.234,5\n' 'w,v,v_0.5_corrected\n"-0,25",1234.5,1234.5\n'
    gives 'w,v\nv,NA\nx,4\n' 'w,v,v_0.5_corrected\nv,NA,\nx,4,4\n'
}

a_doubtful_number_is_refused_with_a_way_out_that_works() {
    run 2 "$inputs/points-between-thousands.csv" --column visits --beta 0
    has err 'csv:2: visits is "1.234", which could have thousands or decimals'
    has err 'write it as "1.234,0" or as "1.2340"'
    sed 's/1\.234/&,0/' "$inputs/points-between-thousands.csv" >in.csv
    run 0 in.csv --column visits --beta 0
    has out '13.01.2024,1234,1234 14.01.2024,987,987 15.01.2024,1100,1100'
    sed 's/1\.234/&0/' "$inputs/points-between-thousands.csv" >in.csv
    run 0 in.csv --column visits --beta 0
    has out '13.01.2024,1.2340,1.234 14.01.2024,987,987 15.01.2024,1.100,1.1'
}

a_column_by_number_needs_no_header() (
    column=2
    gives "$(cat "$inputs/no-header.csv")" '1,2.5,2.5\n2,1.5,2\n3,1.0,1.5\n4,0.5,1\n' --start first
    gives 'Title\n\nstep,loss\n1,4\n' 'step,loss,loss_0.5_corrected\n1,4,4\n'
    gives '0,5;1,5\n' '"0,5",1.5,1.5\n'
    gives 'a,NA\nb,4\n' 'a,NA,\nb,4,4\n'
    gives '1,4,"a;b","c|d"\n' '1,4,"a;b","c|d",4\n'
    gives '1;2.302\n2;0.5\n' '1,2.302,2.302\n2,0.5,1.401\n' --start first
    column=3
    gives '1,a;b,4\n' '1,"a;b",4,4\n'
    printf '1,2\n1,2,4\n' >in.csv
    run 2 in.csv --column 3 --beta 0.5
    has err 'in.csv:1: this line has no column 3'
    column=1
    gives '\n4\n\n10\n' '4,4\n,4\n10,8\n'
    column=2020
    gives 'land,2020\nx,4\n' 'land,2020,2020_0.5_corrected\nx,4,4\n'
)

a_number_that_may_be_a_name_is_asked_about() (
    column=1
    gives '0,1\n4,6\n' '0,1,1_0.5_corrected\n4,6,6\n' --header yes
    gives '0,1\n6,4\n' '0,1,0\n6,4,4\n' --header no
    run 2 in.csv --column 1 --beta 0.5
    has err 'in.csv:1: 1 may be a name: give --header yes or no'
    gives '7,8\n4,6\n' '7,8,7_0.5_corrected\n4,6,4\n' --header yes
)

text_in_other_columns_stays_text() {
    gives 'v,note\n1,=1+1\n' "v,note,v_0.5_corrected\n1,'=1+1,1\n"
}

the_year_matches_the_definition() {
    run 0 "$year" --column Temperature --beta 0.9,0.98
    LC_ALL=C awk -F, 'NR > 1 {
        if ($2 != "") { sum = 0.98 * sum + $2; weight = 0.98 * weight + 1 }
        if (($4 - sum / weight)^2 > 1e-20) exit 1
    } END { if (NR != 366) exit 1 }' out || fail "not the weighted mean"
}

bad_input_names_its_cause() {
    printf 'd,v\n1,2\n2,warm\n' >in.csv
    run 2 in.csv --column v --beta 0.9 --plot a.svg
    has err 'in.csv:3: v is "warm", which is not a number'
    [ ! -e a.svg ] || fail "a plot of half a file"
    run 2 in.csv --column t --beta 0.9
    has err 'no column "t" (columns: d,v)'
    for beta in 1 -0.1 nan 0.9x "0.9," 0.9,0.9; do run 2 "$year" --column day --beta "$beta"; done
    run 2 "$year" --column day --beta 0.9 --start late
    for plot in a.bmp missing/a.svg; do
        run 2 "$year" --column day --beta 0.9 --plot "$plot"
        [ ! -s out ] || fail "work before the refusal"
    done
    printf 'd,v\n1,2\nv,e\n3,4\n' >in.csv
    run 2 in.csv --column v --beta 0.9
    has err "in.csv:3: a second header"
}

rows_come_out_before_the_input_ends() {
    # shellcheck disable=SC2086 # the wrapper is a command with its arguments
    { echo v && yes 1; } | $wrapper "$program" --column v --beta 0.5 2>err | sed 3q >out
    has out "v,v_0.5_corrected 1,1 1,1"
}

a_long_series_keeps_its_extremes_in_a_small_plot() {
    awk 'BEGIN { print "v"; for (i = 1; i <= 20000; i++) print i == 777 ? 4321 : 1 }' >in.csv
    run 0 in.csv --column v --beta 0.9 --plot a.gp
    [ "$(wc -l <a.gp)" -lt 4200 ] || fail "the plot grows with the input"
    has a.gp "$(printf '784\t1\t4321')"
}

the_legend_gives_each_window() {
    sed '1s/temperature/`touch ran` a_b/' "$year" >in.csv
    run 0 --column '`touch ran` a_b' --beta 0.6,0.98 --start zero,corrected --plot a.svg <in.csv
    ! grep -qv 'has 3 gaps' err || fail "gnuplot complained"
    [ ! -e ran ] || fail "a name ran as a command"
    has a.svg '<text>`touch ran` a_b</text>'
    has a.svg "β = 0.6, zero: about 2.5 samples"
    has a.svg "β = 0.98, corrected: about 50 samples"
}

if [ "${2:-}" = plots ]; then
    need_gnuplot
    check the_legend_gives_each_window
    exit
fi
check each_start_gives_its_hand_worked_values gaps_repeat_the_last_average \
    a_spreadsheets_file_gives_the_clean_result text_in_other_columns_stays_text \
    the_year_matches_the_definition bad_input_names_its_cause rows_come_out_before_the_input_ends \
    a_long_series_keeps_its_extremes_in_a_small_plot a_diverged_loss_has_gaps_that_are_counted \
    other_columns_pass_through_and_have_no_say a_column_by_number_needs_no_header \
    a_doubtful_number_is_refused_with_a_way_out_that_works \
    a_number_that_may_be_a_name_is_asked_about a_total_is_no_sample
