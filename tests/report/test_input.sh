#!/bin/sh
# Results as people save them give the same report; anything else gives file, line and cause.
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/check.sh"

semicolons() { sed -e 's/,/;/g' -e 's/\([0-9]\)\.\([0-9]\)/\1,\2/g' -e 's/;1,0.0;/;1.0.0;/'; }
tabs() { tr , '\t'; }
windows() { printf '\357\273\277' && awk '{ printf "%s\r\n", $0 }'; }
old_mac() { tr '\n' '\r'; }
titled() { printf 'Results, "final\n\n' && cat; }
shouting() { awk 'NR == 1 { $0 = toupper($0); gsub("_", " ") } 1'; }
empty_rows() { awk '{ print; print ""; print ",,," }'; }
reversed() { awk -F, '{ printf "note"; for (i = NF; i > 0; i--) printf ",%s", $i; print "" }'; }
retyped() { edit '{ $c["cold"] = "FALSE"; $c["cores"] = "4.0"; $c["memory_bytes"] = "6.87195E+10" }'; }
# Points between thousands, so that many cells could be read in two ways.
german() {
    edit '{ for (i = c["params"]; i <= c["l3_bytes"]; i++)
                while ($i ~ /^[0-9]+(@|$)/ && match($i, /[0-9][0-9][0-9][0-9](@|$)/))
                    $i = substr($i, 1, RSTART) "@" substr($i, RSTART + 1) }' |
        semicolons | tr @ .
}
german_tabs() { german | tr ';' '\t'; }
everything() { reversed | shouting | empty_rows | semicolons | titled | windows; }

saved_files_give_the_same_report() {
    made_up peer=rival >a.csv
    run 0 a.csv
    mv out clean
    for form in semicolons tabs windows old_mac titled shouting empty_rows reversed retyped \
        german german_tabs everything; do
        $form <a.csv >b.csv
        ! cmp -s a.csv b.csv || fail "$form changes nothing"
        run 0 b.csv
        cmp -s out clean || fail "$form changes the report"
    done
}

concatenated_files_give_the_same_report() {
    made_up name=a >a.csv
    made_up name=b slowdown=2 >b.csv
    run 0 a.csv b.csv
    mv out clean
    reversed <b.csv | semicolons | windows | cat a.csv - >both.csv
    run 0 - <both.csv
    sed 's/from [ab].csv/from standard input/' clean | cmp -s out - || fail "concatenating changes the report"
}

letter_case_makes_no_new_name() {
    made_up name=Büro peer=rival >a.csv
    run 0 a.csv
    mv out clean
    edit 'BEGIN { split("rule variant machine cpu arch options pin workload", names, " ") }
        { $c["rule"] = toupper($c["rule"]); sub(/,flat,/, ",Flat,"); sub(/,avx2,/, ",AVX2,") }
        NR > 9 && $c["threads"] > 1 { for (i in names) $c[names[i]] = toupper($c[names[i]]) }' \
        <a.csv >b.csv
    run 0 b.csv
    cmp -s out clean || fail "letter case changes the report"
    made_up name=a >old.csv
    made_up name=b >>old.csv
    tr '[:lower:]' '[:upper:]' <old.csv >new.csv
    run 0 --baseline old.csv new.csv
    has out "156 cases in common"
}

refuses() {
    run 2 bad.csv
    has err "bad.csv:$1"
    [ ! -s out ] || fail "a report from a bad file"
}

with_cell() { made_up | edit "NR == 7 { \$c[\"$1\"] = \"$2\" }" >bad.csv; }

bad_files_give_file_line_and_cause() {
    with_cell ns_per_param fast
    refuses '7: ns_per_param is "fast", which is not a number'
    with_cell ns_per_param -1
    refuses "7: ns_per_param must be a time above 0"
    with_cell ns_low 99
    refuses "7: ns_low (99) is above ns_high"
    with_cell threads 1.5
    refuses '7: threads is "1.5", which is not a count'
    with_cell params ""
    refuses "7: params is empty"
    with_cell cold 2
    refuses '7: cold is "2", not 0 or 1'
    with_cell level L9
    refuses '7: level is "L9"'
    with_cell format 3
    refuses "7: format is 3"
    with_cell host_ns_per_param node7
    refuses '7: host_ns_per_param has "node7"'
    with_cell compiler "a,b"
    refuses "7: the row has 38 cells, but the first line has 37"
    made_up | sed '1s/,variant,/,kind,/' >bad.csv
    refuses '1: no column "variant"'
    made_up | sed '1s/,page_bytes,/,pin,/' >bad.csv
    refuses '1: 2 columns are named "pin"'
    made_up | sed 1q >bad.csv
    refuses "2: no results below the header"
    printf %s "$(made_up | sed -e '3s/,4096,,,.*//' -e 3q)" >bad.csv
    refuses "3: the file is cut off"
    made_up "name=$(printf 'caf\351')" >bad.csv
    refuses "2: machine is not UTF-8"
    : >bad.csv
    refuses "1: the file is empty"
}

check saved_files_give_the_same_report concatenated_files_give_the_same_report \
    letter_case_makes_no_new_name bad_files_give_file_line_and_cause
