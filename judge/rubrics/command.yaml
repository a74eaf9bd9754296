schema: btokit/rubric/v1
name: command
dimensions:
  - name: methodology
    question: Do its steps lead from the user's invocation to a finished result?
    anchors:
      2: A wish with no steps, or steps that would not reach the goal.
      5: The steps are there, but their order or the point at which to stop is unclear.
      7: An ordered procedure with a clear end.
      9: It gathers what it needs, acts, and checks, with no step to spare.
  - name: depth
    question: Does it add more than the user would get by typing the request?
    anchors:
      2: It restates its own name.
      5: A few specifics among generic orders.
      7: Concrete criteria, commands or formats for the main steps.
      9: It captures an expert's way of doing the job, in few words.
  - name: correctness
    question: Are its commands, arguments, tools and references right, and consistent with each other?
    anchors:
      2: It would fail, or do something other than it says.
      5: One wrong command, unused argument or missing permission that would mislead.
      7: No error that matters.
      9: The hint, the arguments, the allowed tools and the steps all agree.
  - name: usability
    question: Can a user tell how to call it, and what will come back?
    anchors:
      2: Neither its purpose nor its arguments can be told.
      5: The purpose is clear; the arguments or the output are not.
      7: Purpose, arguments and output are stated.
      9: Sensible defaults, an example call, and a report that the user can act on.
  - name: robustness
    question: Does it cope with missing or bad arguments, failed steps and actions that cannot be undone?
    anchors:
      2: It assumes perfect input, or does something destructive unasked.
      5: It covers one of these and ignores the others.
      7: It handles the empty case and the likely failures.
      9: It checks its preconditions, asks before harm, and is safe to run twice.
