#!/bin/sh
# The page and the plots of gradstep-report.
# shellcheck disable=SC2016 # the backquotes are a machine's name
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/check.sh"
need_gnuplot

the_page_opens_with_findings_and_needs_nothing_else() {
    made_up peer=rival >a.csv
    (export LC_ALL=C && run 0 a.csv --html a.html --params 7B)
    [ ! -s err ] || fail "gnuplot complained"
    has a.html "</h1> <p class='finding'>In DRAM, one adam step"
    has a.html "Extrapolated to 7B parameters, one adam step takes 3.50 s on alpha"
    for text in "billion parameters a second" "memory limit" L3 DRAM "times as fast as scalar" \
        "Thread scaling of adam" "over rival" "1.75× (f32)"; do
        has a.html "<text>$text</text>"
    done
    ! grep -E "<script|<link|src=|href=.[^#]" a.html || fail "the page refers to something"
}

a_longer_step_has_a_longer_bar() {
    { made_up name=fast && made_up name=slow slowdown=2; } >a.csv
    run 0 a.csv --plots plots --plot-format gp
    grep -q '	62.2199[0-9]*	"62.2 ms"$' plots/machines-step.gp || fail "the bar is not the time"
    grep -q '	124.4398[0-9]*	"124 ms"$' plots/machines-step.gp || fail "the bar is not the time"
}

a_phone_gets_each_panel_alone() {
    made_up design=Zen peer=rival >a.csv
    run 0 a.csv --html a.html
    [ ! -s err ] || fail "gnuplot complained"
    # Two panels of throughput, and one each of the other four plots.
    [ "$(grep -c 'viewBox="0 0 400 ' a.html)" -eq 6 ] || fail "$(grep viewBox a.html)"
    has a.html "<text>its limit</text>"
}

peers_leave_the_findings_to_the_machines() {
    { made_up name=a peer=rival && made_up name=b slowdown=2; } >a.csv
    run 0 a.csv --html a.html
    sed '/<h2>/q' a.html >findings
    lacks findings rival
    has a.html "as fast as rival"
}

names_stay_text() {
    made_up 'name=<b>a_b</b>' 'peer=<i>' >a.csv
    made_up 'name=`touch ran`' >b.csv
    made_up "name=\"'=1+1 \"\"q\"\" '; system('touch ran'); '\"" >c.csv
    run 0 a.csv b.csv c.csv --html a.html --plots plots
    [ ! -e ran ] || fail "a name ran as a command"
    lacks a.html "<b>"
    lacks a.html "<i>"
    has a.html "&lt;b&gt;a_b&lt;/b&gt;"
    has plots/machines.svg "<text>&lt;b>a_b&lt;/b></text>"
    has plots/machines.svg '<text>`touch ran`</text>'
    has plots/throughput-2.svg '<text>`touch ran`</text>'
    has plots/machines-step.svg "<text>=1+1 \"q\" '; system('touch ran'); '</text>"
    has plots/throughput-3.svg "<text>=1+1 \"q\" '; system('touch ran'); '</text>"
}

plots_come_as_png_and_as_scripts() {
    run 0 "$here/format-1.csv" --plots png --plot-format png
    [ ! -s err ] || fail "gnuplot complained"
    [ "$(head -c 4 png/ranks.png | tail -c 3)" = PNG ] || fail "not a PNG"
    run 0 "$here/format-1.csv" --plots scripts --plot-format gp
    gnuplot scripts/throughput.gp >drawn.svg
    has drawn.svg "Throughput of adam"
}

without_gnuplot_the_tables_still_work() {
    made_up >a.csv
    program_path=/nowhere
    run 0 a.csv --html a.html
    has err "install gnuplot-nox"
    has a.html "<td>62.2 ms</td>"
    has a.html "The plots are missing"
    run 1 a.csv --plots plots
    has out "62.2 ms"
    program_path=
}

the_page_never_replaces_results() {
    made_up >a.csv
    cp a.csv b.csv
    run 2 --html a.csv b.csv
    cmp -s a.csv b.csv || fail "results were lost"
    run 2 a.csv --html missing/a.html
}

check the_page_opens_with_findings_and_needs_nothing_else names_stay_text \
    a_longer_step_has_a_longer_bar a_phone_gets_each_panel_alone \
    peers_leave_the_findings_to_the_machines \
    plots_come_as_png_and_as_scripts without_gnuplot_the_tables_still_work \
    the_page_never_replaces_results
