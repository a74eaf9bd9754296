package skills_test

import (
	"testing"

	"github.com/btokit/btokit/benchmark/skilltest"
)

func TestSkills(t *testing.T) {
	skilltest.Run(t, skilltest.Params{MinScore: 0.8})
}
