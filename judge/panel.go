package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/witness"
)

// A ballot is what came back from one seat.
type ballot struct {
	seat        Seat
	answer      Answer
	reply       reply
	attestation witness.Attestation
	err         error
}

// assess asks a layer's seats, has a dispute settled, and draws up the scorecard.
func (h *hearing) assess(ctx context.Context, l layer) (*Assessment, error) {
	ballots := h.poll(ctx, l)
	tally, cause := h.count(l, ballots, nil)
	if cause == nil && tally.Score == nil {
		ballots, tally, cause = h.settle(ctx, l, ballots, tally)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return h.scorecard(l, ballots, tally, cause), nil
}

// poll asks every seat at once. One that fails does not end the others: their
// answers are paid for, and a cache keeps them for the next run.
func (h *hearing) poll(ctx context.Context, l layer) []ballot {
	if len(l.scored) == 0 {
		return nil
	}
	ballots := make([]ballot, len(l.seats))
	var group errgroup.Group
	group.SetLimit(cmp.Or(h.cfg.Concurrency, len(l.seats)))
	for i, seat := range l.seats {
		group.Go(func() error {
			b := brief{Kind: h.artifact.Kind, Seat: seat.ID, Focus: seat.Focus, Dimensions: l.scored, Full: l.isPanel()}
			ballots[i] = h.vote(ctx, l, seat, b, b.render("judge"), l.prompt)
			return nil
		})
	}
	_ = group.Wait() // each ballot holds its own error
	return ballots
}

func (h *hearing) vote(ctx context.Context, l layer, seat Seat, b brief, system, prompt string) ballot {
	out := ballot{seat: seat, answer: Answer{Vote: Vote{Seat: seat.ID, Weight: seat.Weight}, Model: seat.Model.Identity().Name}}
	if out.err = ctx.Err(); out.err != nil {
		return out
	}
	answer := &out.answer
	h.tell(Event{Seat: seat.ID, Message: "asking " + answer.Model})
	req := model.Request{System: system, Messages: []model.Message{{Role: model.User, Text: prompt}}, Schema: b.schema()}
	if out.reply, answer.Served, answer.Usage, out.err = ask(ctx, h.cfg, seat, req, b.check); out.err != nil {
		answer.Error = out.err.Error()
		h.tell(Event{Seat: seat.ID, Message: "failed: " + answer.Error, Usage: answer.Usage})
		return out
	}

	answer.Scores, answer.Remarks = map[string]float64{}, map[string]Remark{}
	var reasons []string
	for _, d := range b.Dimensions {
		m := out.reply.mark(d.Name)
		answer.Scores[d.Name], answer.Remarks[d.Name] = *m.Score, h.remark(seat.ID, m)
		reasons = append(reasons, d.Name+": "+m.Reason)
	}
	answer.Rationale = cmp.Or(strings.TrimSpace(out.reply.Rationale), strings.Join(reasons, " "))
	// Fixed here, before anyone is told the answer.
	out.attestation = witness.Attest(seat.ID, l.artifactHash, mean(answer.Scores), answer.Rationale)
	out.attestation.Model, out.attestation.Served = answer.Model, answer.Served
	h.tell(Event{Seat: seat.ID, Message: "answered", Usage: answer.Usage})
	return out
}

// count tallies the ballots. A missing vote's weight is never shared out.
func (h *hearing) count(l layer, ballots []ballot, rulings map[string]float64) (Tally, error) {
	if len(l.scored) == 0 {
		return Tally{}, errors.New("every dimension is unverified; supply the tools that the rubric needs")
	}
	poll := Poll{Dimensions: namesOf(l.scored), Rulings: rulings, MaxSpread: h.cfg.Thresholds.Spread}
	var failures []error
	for _, b := range ballots {
		poll.Votes, failures = append(poll.Votes, b.answer.Vote), append(failures, b.failure())
	}
	if err := errors.Join(failures...); err != nil {
		return Tally{}, err
	}
	return Aggregate(poll)
}

func (b ballot) failure() error {
	if b.err == nil {
		return nil
	}
	return fmt.Errorf("%s (%s) gave no score: %w", b.seat.ID, b.answer.Model, b.err)
}

// settle has the meta-judge rule on the disputed dimensions. It sees the
// answers under neutral labels, without the models' names.
func (h *hearing) settle(ctx context.Context, l layer, ballots []ballot, tally Tally) ([]ballot, Tally, error) {
	b := brief{Kind: h.artifact.Kind, Seat: metaID}
	for i, count := range tally.Dimensions {
		if count.Disputed {
			b.Dimensions = append(b.Dimensions, l.scored[i])
		}
	}
	dispute := fmt.Sprintf("the judges are over %v apart on %s", *h.cfg.Thresholds.Spread, strings.Join(namesOf(b.Dimensions), ", "))
	if h.cfg.Meta == nil {
		return ballots, tally, errors.New(dispute + ", and there is no meta-judge to rule; seat one")
	}
	blocks := []string{l.prompt}
	for i, cast := range ballots {
		said, _ := json.Marshal(cast.reply) // it came from JSON
		blocks = append(blocks, model.Quote(fmt.Sprint("the answer of judge ", i+1), string(said)))
	}
	ruling := h.vote(ctx, l, h.cfg.metaSeat(), b, b.render("meta"), strings.Join(blocks, "\n\n"))
	all := append(slices.Clip(ballots), ruling)
	if err := ruling.failure(); err != nil {
		return all, tally, fmt.Errorf("%s, and the %w", dispute, err)
	}
	tally, err := h.count(l, ballots, ruling.answer.Scores)
	return all, tally, err
}
