package benchmark

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/btokit/btokit/benchmark/internal/reading"
	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
)

const allGreen = "ALL_GREEN"

func (p *plan) load(ctx context.Context, src bto.Source) (Measurement, error) {
	a, err := bto.Load(src)
	if err == nil {
		return p.measure(ctx, a)
	}
	m := p.blank(src.String(), src.Kind)
	m.Verdict, m.Reason = bto.Abort, err.Error()
	m.Preconditions = "ABORT(" + m.Reason + ")"
	return m, nil
}

func (p *plan) blank(path string, kind bto.Kind) Measurement {
	return Measurement{
		Path: path, Kind: kind, Preconditions: allGreen,
		Scoring: p.Check.Scoring, Level: p.Level, Hosts: p.Check.Hosts,
		Layers: make([]LayerResult, 0, len(p.layers)), Findings: []bto.Finding{},
	}
}

func (p *plan) measure(ctx context.Context, a *bto.Artifact) (Measurement, error) {
	m := p.blank(a.Main.Path, a.Kind)
	m.Name = a.Name()
	ctx, release := reading.Share(ctx, a)
	defer release()
	var degraded []string
	sum, weights := 0.0, 0.0
	for _, layer := range p.layers {
		result := LayerResult{ID: layer.ID, Name: layer.Name, Status: Off, Weight: layer.Weight}
		if layer.on {
			outcome, err := layer.Measure(ctx, a)
			if err == nil && !(outcome.Score >= 0 && outcome.Score <= 1) {
				err = fmt.Errorf("its score %v is not from 0 to 1", outcome.Score)
			}
			m.collect(layer.ID, outcome)
			if err != nil {
				result.Status, result.Note = Inconclusive, err.Error()
				degraded = append(degraded, layer.ID+": "+result.Note)
			} else {
				result.record(outcome)
				sum, weights = sum+layer.Weight*outcome.Score, weights+layer.Weight
			}
		}
		m.Layers = append(m.Layers, result)
	}
	if err := ctx.Err(); err != nil {
		return Measurement{}, err
	}
	if m.Golden != "" {
		m.Samples = p.samples[a.Kind]
	}
	if len(degraded) > 0 {
		m.Verdict, m.Reason = bto.Inconclusive, strings.Join(degraded, "; ")
		m.Preconditions = "DEGRADED(" + m.Reason + ")"
		return m, nil
	}
	m.Score = rounded(sum / weights)
	m.Verdict, m.Reason = p.gate(*m.Score, m.Findings)
	return m, nil
}

func (m *Measurement) collect(layer string, outcome Outcome) {
	for _, f := range outcome.Findings {
		f.Check, f.Severity = cmp.Or(f.Check, layer), cmp.Or(f.Severity, bto.Warning)
		f.File, f.Line, f.Column = cmp.Or(f.File, m.Path), max(f.Line, 1), max(f.Column, 1)
		m.Findings = append(m.Findings, f)
	}
	m.Golden, m.Suppressed = cmp.Or(outcome.golden, m.Golden), m.Suppressed+outcome.suppressed
	m.Usage = addUsage(m.Usage, outcome.Usage)
}

func (r *LayerResult) record(outcome Outcome) {
	r.Status, r.Score, r.Note, r.Failed = Measured, rounded(outcome.Score), outcome.Note, outcome.failed
	r.Parts = slices.Clone(outcome.Parts)
	for i, part := range r.Parts {
		if part.Value != nil {
			r.Parts[i].Value = rounded(*part.Value)
		}
	}
}

func (p *plan) gate(score float64, findings []bto.Finding) (bto.Verdict, string) {
	switch {
	case slices.ContainsFunc(findings, func(f bto.Finding) bool { return f.Severity == bto.Error }):
		return bto.Block, "there is a finding of severity error"
	case score < *p.BlockBelow:
		return bto.Block, fmt.Sprintf("the score is under %.2f", *p.BlockBelow)
	case score <= *p.PassAbove:
		return bto.Warn, fmt.Sprintf("the score is not over %.2f", *p.PassAbove)
	}
	return bto.Pass, ""
}

// rounded keeps four decimals. The gate sees the figure that is reported, so
// float error cannot tip a score of exactly 0.70.
func rounded(x float64) *float64 { return new(math.Round(x*1e4) / 1e4) }

func addUsage(a, b *model.Usage) *model.Usage {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(a.Add(*b))
}
