package bench

import (
	"fmt"
	"html"
	"strings"
)

// Chart is an SVG image with a pair of bars for each row. Each pair has a scale of its own, as the times span
// three orders of magnitude.
func Chart(rows []Row) string {
	const width, top, pitch, left, longest = 800, 44, 38, 290, 320
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" `+
		`font-family="sans-serif" font-size="12" fill="#1f2328">`+"\n",
		width, top+pitch*len(rows)+6)
	svg.WriteString(`<title>Median times of ferry.kube and of the tool it replaces</title>` + "\n")
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	fmt.Fprintf(&svg, `<text x="%d" y="24" font-weight="bold">Median seconds; shorter is better</text>`+"\n", left)
	fmt.Fprintf(&svg,
		`<text x="%d" y="24" font-weight="bold" text-anchor="end">Its time over ours</text>`+"\n", width-12)
	for i, r := range rows {
		if r.ratio() == 0 {
			continue
		}
		y := top + pitch*i
		slower := max(r.Entries[Ours].median(), r.Entries[r.rival()].median())
		label := html.EscapeString(strings.ReplaceAll(r.Work, "`", ""))
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-12, y+18, label)
		for j, bar := range []struct{ tool, colour string }{{Ours, "#0969da"}, {r.rival(), "#afb8c1"}} {
			median := r.Entries[bar.tool].median()
			length := max(int(longest*median/slower), 1)
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="13" fill="%s"/>`+
				`<text x="%d" y="%d" font-size="11">%s %s</text>`+"\n",
				left, y+14*j, length, bar.colour, left+length+6, y+14*j+11, formatSeconds(median), bar.tool)
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" font-size="14" font-weight="bold" text-anchor="end">%.1f×</text>`+"\n",
			width-12, y+18, r.ratio())
	}
	return svg.String() + "</svg>\n"
}
