#!/bin/sh
# gradstep-smooth, from the command line.
# shellcheck disable=SC2016 # the dollar signs are awk's, and the backquotes a column's name
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/../report/check.sh"

year=$here/synthetic-temperatures.csv

# gives INPUT OUTPUT [OPTION...]: both as printf formats; the column is v.
gives() {
    printf %b "$1" >in.csv
    printf %b "$2" >expected
    shift 2
    run 0 --column v --beta 0.5 "$@" <in.csv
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

a_spreadsheets_file_gives_the_clean_result() {
    clean='w,v,v_0.5_first\n-0.25,1.5,1.5\n"a,b",2.5,2\n'
    gives 'w,v\n-0.25,1.5\n"a,b",2.5' "$clean" --start first
    gives '\0357\0273\0277v\r\nw;v\r\n-0,25;1,5\r\n;\r\na,b;2,5\r\n' "$clean" --start first
    gives 'w\tv\n-0.25\t1.5\nw\tv\na,b\t2.5\n' "$clean" --start first
}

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
    need_gnuplot
    sed '1s/temperature/`touch ran` a_b/' "$year" >in.csv
    run 0 --column '`touch ran` a_b' --beta 0.6,0.98 --start zero,corrected --plot a.svg <in.csv
    [ ! -s err ] || fail "gnuplot complained"
    [ ! -e ran ] || fail "a name ran as a command"
    has a.svg '<text>`touch ran` a_b</text>'
    has a.svg "β = 0.6, zero: about 2.5 samples"
    has a.svg "β = 0.98, corrected: about 50 samples"
}

check each_start_gives_its_hand_worked_values gaps_repeat_the_last_average \
    a_spreadsheets_file_gives_the_clean_result text_in_other_columns_stays_text \
    the_year_matches_the_definition bad_input_names_its_cause rows_come_out_before_the_input_ends \
    a_long_series_keeps_its_extremes_in_a_small_plot the_legend_gives_each_window
