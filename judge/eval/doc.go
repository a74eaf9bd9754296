// Package eval measures what a skill does for an agent. It runs each case with
// the skill and without it, grades the runs, and tests the difference:
//
//	result, err := eval.Run(ctx, eval.Config{Agent: a, Judge: m}, skill)
//	fmt.Println(result.Verdict, result.Effect)
//
// The cases are those that the skill already has, in evals/evals.json or in
// the folders of "claude plugin eval" (see [Load]), or [Case] values of your
// own with the graders of package [github.com/btokit/btokit/judge/eval/grade].
//
// A run that the machinery failed is in no score and makes the result
// inconclusive. An effect is reported only where the cases show one: see
// package [github.com/btokit/btokit/judge/eval/paired].
package eval
