schema: btokit/rubric/v1
name: agent
dimensions:
  - name: methodology
    question: Does the agent have one job, a way to do it, and a point at which it is done?
    anchors:
      2: A persona with no task.
      5: A job, but a list of abilities in the place of a method.
      7: One job, a procedure and a stopping point.
      9: It can work from a cold start, and knows what is not its job.
  - name: depth
    question: Does it carry expertise that a general agent would lack?
    anchors:
      2: It claims expertise and shows none.
      5: It names the right topics without criteria.
      7: Concrete criteria or heuristics for the main decisions.
      9: It tells hard cases apart as a specialist would, with examples.
  - name: correctness
    question: Are its facts right, and do its tools and model fit what it is told to do?
    anchors:
      2: It is told to do what its tools cannot, or its guidance is wrong.
      5: One mismatch or error that would mislead.
      7: No error that matters.
      9: The description, the tools and the instructions agree, with no tool to spare.
  - name: usability
    question: Will the caller know when to hand work to it, and be able to use what it returns?
    anchors:
      2: Neither when to call it nor what it returns is stated.
      5: One of the two is clear.
      7: The description says when, and the output has a stated form.
      9: Its inputs are named, and its output is short, ordered and backed by evidence.
  - name: robustness
    question: Does it cope with missing context, failing tools and hostile input?
    anchors:
      2: It assumes success, or has powers that invite harm.
      5: Failure is mentioned, with no course of action.
      7: It says what to do and report when it cannot finish.
      9: It bounds its effort, keeps partial work, and marks what it could not verify.
