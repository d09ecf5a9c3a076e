#!/bin/sh
# Usage: test_table.sh GRADSTEP-TRAIN
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/../report/check.sh"

# Sixty made-up fruits, sorted by kind. Only the weight tells the kind.
fruit() {
    awk 'BEGIN {
        print "weight,width,kind"
        split("plum apple melon", kinds)
        for (i = 0; i < 60; i++)
            printf "%d,%d.5,%s\n", 100 * int(i / 20) + i * 7 % 30 + 50, i % 7, kinds[int(i / 20) + 1]
    }'
}

# change PROGRAM: writes the fruits to t.csv through awk, where `row` is 0 for the header.
change() { fruit | awk -F, -v OFS=, "{ row = NR - 1 } $1 1" >t.csv; }

train() { run 0 --data t.csv --label kind --epochs 40 --rule adam:lr=0.1 --out runs.csv "$@"; }
results() { cut -d, -f7,8 runs.csv; }

refuses() {
    message=$1
    shift
    run 2 --data t.csv --label kind "$@"
    has err "$message"
}

a_table_is_learned_with_or_without_hidden_layers() {
    change ''
    train --hidden none
    has out 'Data: t.csv, 48 training and 12 test rows'
    has out 'kind, with 3 classes: plum (20), apple (20), melon (20)'
    has out 'Network: 2-3, 9 parameters'
    has out 100.00%
    run 0 --data - --label kind --holdout 0.5 <t.csv
    has out '30 training and 30 test rows'
    has out 'Epochs: 2000'
    has out 100.00%
}

# same PROGRAM ARGUMENT...: the changed table gives the results of the plain one.
same() {
    change "$1"
    how=$1
    shift
    train "$@"
    [ "$(results)" = "$plain" ] || fail "other results after: $how"
}

the_way_a_table_is_saved_changes_nothing() {
    change ''
    train
    plain=$(results)
    same 'row { $3 = int((row - 1) / 20) * 5 - 1 (row % 2 ? ".0" : "") }'
    same 'row % 2 { $3 = toupper($3) }'
    same '$3 == "apple" { $3 = "None" }'
    same '{ sub(/\./, ";"); gsub(/,/, "\t"); sub(/;/, ",") }'
    same '!row { print "Kind,," } row == 30 { print "weight,width,kind" }'
    same '{ $1 *= 1024; if (!row) $1 = "weight" }'
    same '{ $0 = (row ? row - 1 : "") "," $0 }'
    has out 'Left out: column 1 (unnamed)'
    same '{ $0 = (row ? "f" row : "FruitId") "," $0 }'
    has out 'Left out: FruitId (an id)'
    same '{ $4 = row ? 7 : "year"; $5 = row ? "" : "notes" }'
    has out 'Left out: year (constant), notes (empty)'
    same '{ $4 = row ? "n" row : "name" }' --ignore NAME
    same '{ $4 = row ? "n" row : "name" }' --features width,weight
}

a_seed_repeats_its_run_among_others() {
    change ''
    train --seed 3
    alone=$(results | tail -n 40)
    train --seeds 3
    [ "$(results | tail -n 40)" = "$alone" ] || fail "seed 3 depends on the seeds before it"
}

a_column_of_text_is_learned_from() {
    change '{ $1 = row ? (row > 20 ? row > 40 ? "green" : "red" : "") : "acid" }'
    train
    has out 'Features: acid (2 values), width'
    has out 100.00%
    awk 'BEGIN { print "smell,kind"; for (i = 0; i < 9; i++) print "sweet,kind\nsour,unkind" }' >t.csv
    train
    has out 'kind (9), unkind (9)'
}

bad_cells_are_named_by_line_and_column() {
    change 'row == 9 { $2 = "4.5cm" } row == 1 { $1 = "heavy" }'
    refuses 't.csv:10: width (column 2) is "4.5cm", which is not a number'
    has err 't.csv:2: weight (column 1) is "heavy", which is not a number'
    change 'row { $1 = "$" $1 }'
    refuses 't.csv:2: weight (column 1) is "$50", which is not a number, and has 60 different'
}

gaps_are_refused_or_on_request_filled() {
    change 'row == 4 { $2 = "" } row == 6 { $2 = "?" } row == 7 { $3 = "NA" }'
    refuses 't.csv:5: width (column 2) has no number here, and 2 gaps in all'
    has err 't.csv:8: kind is missing here'
    train --allow-gaps
    has out 'Gaps filled: width (2) Left out: 1 row without a label'
    has out 100.00%
}

tables_with_nothing_to_learn_are_refused() {
    change 'row { $3 = "plum" }'
    refuses 'kind is "plum" in every row'
    change 'row { $3 = row % 25 / 4 }'
    refuses 'kind has 25 different values in 60 rows'
    change 'row { $3 = "k" row }'
    refuses 'kind has 60 different values in 60 rows'
    change 'row { $1 = $2 = 1 }'
    refuses 'no column is left to learn from'
    change 'row { next }'
    refuses 'there is no row with a label'
    printf 'weight,kind\n5,plum\n9,melon\n' >t.csv
    refuses '2 rows leave none to test with'
}

a_row_number_is_not_learned_from_unasked() {
    change '{ $0 = (row ? row : "No.") "," $0 }'
    refuses 'No. (column 1) may be a row number'
    train --features No.,width
    has out 'Features: No., width'
}

a_class_of_one_row_is_taken_for_a_typo() {
    change 'row == 30 { $3 = "aple" }'
    refuses 't.csv:31: no other row has the kind "aple"'
    train --allow-rare
    has out 'apple (19), aple (1)'
}

# classes COUNT: a table with four rows of each.
classes() {
    awk -v count="$1" 'BEGIN {
        print "x,kind"
        for (i = 0; i < 4 * count; i++) print i % count "," i % count
    }' >t.csv
}

classes_have_a_limit() {
    classes 1000
    train --epochs 1 --hidden none
    has out 'Network: 1-1000,'
    has out '3200 training and 800 test rows'
    classes 1001
    refuses 't.csv:1002: kind has over 1000 different values'
}

users_text_stays_text() {
    label="=a'\`id\`\""
    fruit | sed "1s/kind/\"=a'\`id\`\"\"\"/; s/plum/$(printf '\033')[2J/" >=t.csv
    run 0 --data =t.csv --label "$label" --epochs 1 --out runs.csv --plot a.gp
    has runs.csv ",'=t.csv,"
    has a.gp "heading = 'Predicting =a''\`id\`\" from =t.csv'"
    lacks out "$(printf '\033')"
}

bad_usage_is_refused() {
    change ''
    refuses 'no column "colour" (columns: weight,width,kind)' --label colour
    refuses 'no column "colour" for --ignore' --ignore colour
    refuses '--features names the label' --features kind
    refuses '--out would overwrite the data' --out ./t.csv
    run 2 --data t.csv
    has err 'add --label'
    run 2 --label kind
    has err '--label needs --data'
    run 2 --holdout 0.1
    has err '--holdout needs --label'
}

check a_table_is_learned_with_or_without_hidden_layers the_way_a_table_is_saved_changes_nothing \
    a_seed_repeats_its_run_among_others a_column_of_text_is_learned_from \
    bad_cells_are_named_by_line_and_column gaps_are_refused_or_on_request_filled \
    tables_with_nothing_to_learn_are_refused a_row_number_is_not_learned_from_unasked \
    classes_have_a_limit users_text_stays_text bad_usage_is_refused \
    a_class_of_one_row_is_taken_for_a_typo
