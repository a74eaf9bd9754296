// Package authors keeps track of the models that write an artifact. A gateway
// may serve one under any name, and which it was shows only in the reply.
package authors

import (
	"cmp"
	"context"
	"slices"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/provenance"
)

// Watch returns m, and stores in served the name under which it last answered.
func Watch(m model.Model, served *string) model.Model {
	return model.Func(m.Identity(), func(ctx context.Context, req model.Request) (model.Response, error) {
		resp, err := m.Complete(ctx, req)
		*served = cmp.Or(resp.Model, *served)
		return resp, err
	})
}

// With adds a served model that is not yet among authors. A name of no known
// family is left out: some servers give one, such as "default", to every model.
func With(authors []model.Identity, served string) []model.Identity {
	listed := slices.ContainsFunc(authors, func(id model.Identity) bool { return provenance.Same(id.Name, served) })
	if listed || provenance.Family(served) == "" {
		return authors
	}
	return append(slices.Clip(authors), model.Identity{Name: served})
}

// Named returns authors as package provenance takes them.
func Named(authors []model.Identity) []provenance.Model {
	named := make([]provenance.Model, len(authors))
	for i, author := range authors {
		named[i] = provenance.Model{Name: author.Name, Family: author.Family}
	}
	return named
}
