package report

import (
	"math"
	"strconv"
	"strings"
)

// Charts are SVG with positions in percent: they stretch with the page, and
// need no inline style, which the page's policy forbids.

func (s scale) percent(v float64) string {
	return strconv.FormatFloat(100*s.share(v), 'f', 1, 64) + "%"
}

func (p page) bars(b Bars) {
	s := b.scale()
	p.write("<div>", htmlTitle(b.Title), `<div class="chart">`)
	for _, bar := range b.Bars {
		drawing := ""
		if measured(bar.Value) {
			drawing = `<svg class="bar" aria-hidden="true"><rect width="` + s.percent(*bar.Value) + `" height="100%"/></svg>`
		}
		p.chartRow(bar.Label, drawing, s, bar.Value, bar.Note)
	}
	p.write("</div></div>")
}

func (p page) ranges(b Ranges) {
	s := b.scale()
	p.write("<div>", htmlTitle(b.Title), `<div class="chart">`)
	for _, r := range b.Ranges {
		drawing := ""
		if marks := s.marks(r); marks != "" {
			drawing = `<svg class="range" aria-hidden="true">` + s.axis() + marks + "</svg>"
		}
		p.chartRow(r.Label, drawing, s, r.Value, join(" · ", s.spread(r), r.Note))
	}
	p.write(`<div class="scale"><span>`, number(b.Min), "</span><span>", number(b.Max), "</span></div></div></div>")
}

func (s scale) axis() string {
	axis := `<line class="axis" x2="100%" y1="11" y2="11"/>`
	if s.min < 0 && s.max > 0 {
		axis += `<line class="zero" x1="` + s.percent(0) + `" x2="` + s.percent(0) + `" y1="-4" y2="26"/>`
	}
	return axis
}

func (s scale) marks(r Range) string {
	var marks strings.Builder
	if measured(r.Low) && measured(r.High) {
		marks.WriteString(`<line class="span" x1="` + s.percent(*r.Low) + `" x2="` + s.percent(*r.High) + `" y1="11" y2="11"/>`)
	}
	for _, point := range r.Points {
		if measured(&point) {
			marks.WriteString(`<circle class="point" cx="` + s.percent(point) + `" cy="11" r="3.5"/>`)
		}
	}
	if measured(r.Value) {
		marks.WriteString(`<line class="value" x1="` + s.percent(*r.Value) + `" x2="` + s.percent(*r.Value) + `" y1="3" y2="19"/>`)
	}
	return marks.String()
}

func (p page) chartRow(label, drawing string, s scale, value *float64, note string) {
	figure := "<b>" + s.spell(value) + "</b>"
	switch {
	case drawing == "":
		drawing, figure = `<i class="absent">`+notMeasured+"</i>", ""
	case !measured(value):
		note, figure = join(" · ", notMeasured, note), ""
	}
	p.write(`<span class="label">`, htmlLine(label), "</span>", drawing, figure, wrap(`<span class="note">`, htmlLine(note), "</span>"))
}

func (p page) matrix(m Matrix) {
	const shades = 4
	most := 1
	for _, row := range m.Counts {
		for _, n := range row {
			most = max(most, n)
		}
	}
	class := "matrix"
	if len(m.Columns) > 5 {
		class += " many"
	}
	p.write("<div>", htmlTitle(m.Title), `<div class="scroll"><table class="`, class, `"><tr><td></td>`)
	for _, column := range m.Columns {
		p.write(`<th scope="col"><span>`, htmlLine(column), "</span></th>")
	}
	p.write("</tr>")
	for i, row := range m.Counts {
		p.write(`<tr><th scope="row">`, htmlLine(at(m.Rows, i)), "</th>")
		for _, n := range row {
			shade := int(math.Ceil(shades * float64(max(n, 0)) / float64(most)))
			p.write(`<td class="shade`, strconv.Itoa(shade), `">`, strconv.Itoa(n), "</td>")
		}
		p.write("</tr>")
	}
	p.write("</table></div></div>")
}
