# What all plots share. The terminal is set before this, and the variables and tables follow.
set datafile separator tab
set datafile missing "NaN"

# Okabe and Ito's colours, which colour-blind readers can tell apart, with brown for their pale
# yellow. Each has its own point shape too.
array colours[8] = [0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x333333, 0x8C6D31]
array shapes[8] = [7, 5, 9, 13, 11, 6, 4, 8]
colour(i) = colours[int(i) % 8 + 1]
do for [i=1:8] { set linetype i linecolor rgb colours[i] linewidth 2 pointtype shapes[i] }
set linetype cycle 8

ink = "#222222"
muted = "#666666"
set border 3 linecolor rgb "#999999" linewidth 1
set tics nomirror out scale 0.5, 0 textcolor rgb ink
set grid back linetype 1 linecolor rgb "#E6E6E6" linewidth 1
set key Left reverse samplen 2 spacing 1.2 textcolor rgb ink

# For plots in panels, which set width, height, heading and subheading: lengths in pixels, and
# `eval whole_page` before a last plot that covers the page, with its origin at the top left.
across(pixels) = 1.0 * pixels / width
up(pixels) = 1.0 * pixels / height
shape(series) = shapes[(int(series) + int(series) / 8 * 3) % 8 + 1]
whole_page = "unset logscale; unset tics; unset border; unset grid; unset label; unset xlabel;" . \
    "unset ylabel; set margins 0, 0, 0, 0; set xrange [0:width]; set yrange [height:0];" . \
    "set label 1 heading at 24, 22 font 'sans-serif Bold,17' textcolor rgb ink;" . \
    "set label 2 subheading at 24, 45 textcolor rgb muted"
