# A column's samples and its averages: a colour for each beta, and a dash pattern for each start.
# $samples: row, lowest and highest sample of the rows_per_slice rows that end there.
# $averages: an index for each curve, of row and average.
set title "Exponentially weighted averages of " . column_name font "sans-serif Bold,17" \
    textcolor rgb ink
set xlabel "sample (row of the table)\n" textcolor rgb muted
set ylabel column_name textcolor rgb muted
set xrange [0:rows + 1]
set format x (rows < 10 ? "%g" : "%.0f")
set rmargin 5
set key below maxcolumns 2 samplen 3
dash(i) = starts > 1 ? int(value(sprintf("start_%d", i % starts))) + 1 : 1
set dashtype 2 (10, 6)
set dashtype 3 (2, 5)

# One row is a dot; many rows in one place are a line over their range.
style = rows_per_slice == 1 ? "using 1:2 with points pointtype 7 pointsize 0.4" : \
    "using 1:2:(0):($3 - $2) with vectors nohead linewidth 1"
plot $samples @style linecolor rgb "#C4C4C4" title "samples", \
    for [i=0:curves - 1] $averages index i using 1:2 title columnheader(1) with lines \
        linewidth 2 linecolor rgb colour(i / starts) dashtype dash(i)
