package benchmark

import (
	"github.com/btokit/btokit/benchmark/check"
	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/provenance"
)

// Schema is the version of a [Result]'s JSON.
const Schema = "btokit/benchmark/v1"

// A Result is the benchmark of a set of artifacts.
type Result struct {
	Schema string `json:"schema"`
	// Verdict is the worst among the artifacts.
	Verdict bto.Verdict `json:"verdict"`
	// Preconditions is that of the first artifact with the worst ones.
	Preconditions string        `json:"preconditions"`
	Artifacts     []Measurement `json:"artifacts"`
	// Ignored counts the artifacts that .bto.yaml left out.
	Ignored int `json:"ignored"`
	// Usage and Provenance are set if a model was asked.
	Usage      *model.Usage       `json:"usage,omitempty"`
	Provenance *provenance.Record `json:"provenance,omitempty"`

	checks []check.Check // nil means the built-in ones
}

// A Measurement is the benchmark of one artifact.
type Measurement struct {
	// Path is the artifact's main file.
	Path string   `json:"path"`
	Kind bto.Kind `json:"kind"`
	Name string   `json:"name,omitempty"`
	// Preconditions is "ALL_GREEN", "DEGRADED(layer: reason)" or "ABORT(reason)".
	Preconditions string      `json:"preconditions"`
	Verdict       bto.Verdict `json:"verdict"`
	// Reason says why the verdict is not PASS.
	Reason string `json:"reason,omitempty"`
	// Score is from 0 to 1, and nil for ABORT and INCONCLUSIVE.
	Score *float64 `json:"score"`
	// Scoring, Level, Hosts and Samples say how the score was made. Scores that
	// differ in these are not comparable.
	Scoring int          `json:"scoring"`
	Level   string       `json:"level"`
	Hosts   []check.Host `json:"hosts"`
	// Samples names the golden samples that B0 chose among, and Golden the one
	// that fitted best.
	Samples []string `json:"samples,omitempty"`
	Golden  string   `json:"golden,omitempty"`

	Layers   []LayerResult `json:"layers"`
	Findings []bto.Finding `json:"findings"`
	// Suppressed counts the findings that comments in the files switched off.
	Suppressed int          `json:"suppressed"`
	Usage      *model.Usage `json:"usage,omitempty"`
}

// Status says whether a layer ran.
type Status string

// The statuses of a layer.
const (
	Measured     Status = "measured"
	Off          Status = "off"          // left out by the level, and out of the score
	Inconclusive Status = "inconclusive" // asked for, and could not run
)

// A LayerResult is one layer's part in a [Measurement].
type LayerResult struct {
	ID     string  `json:"id"`
	Name   string  `json:"name,omitempty"`
	Status Status  `json:"status"`
	Weight float64 `json:"weight"`
	// Score is nil unless the layer was measured.
	Score *float64 `json:"score"`
	Parts []Part   `json:"parts,omitempty"`
	// Failed names the checks that B1 counts as failed.
	Failed []string `json:"failed,omitempty"`
	// Note says what the score rests on, or why there is none.
	Note string `json:"note,omitempty"`
}

// Layer returns the result of the layer with the given ID. One that the
// measurement does not have is [Off].
func (m Measurement) Layer(id string) LayerResult {
	for _, layer := range m.Layers {
		if layer.ID == id {
			return layer
		}
	}
	return LayerResult{ID: id, Status: Off}
}

func newResult(p *planner, measurements []Measurement, ignored int) (*Result, error) {
	r := &Result{Schema: Schema, Verdict: bto.Pass, Preconditions: allGreen, Artifacts: measurements, Ignored: ignored, Usage: p.trialUsage, checks: p.cfg.Check.Checks}
	for _, m := range measurements {
		if worst := bto.Worst(r.Verdict, m.Verdict); worst != r.Verdict {
			r.Verdict, r.Preconditions = worst, m.Preconditions
		}
		r.Usage = addUsage(r.Usage, m.Usage)
	}
	if p.trialUsage == nil {
		return r, nil
	}
	id := p.cfg.Probe.Model.Identity()
	record, err := provenance.Check(provenance.Config{Judges: []provenance.Judge{{Seat: "Probe", Model: provenance.Model{Name: id.Name, Family: id.Family}}}})
	r.Provenance = &record
	return r, err
}
