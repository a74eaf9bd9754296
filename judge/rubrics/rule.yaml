schema: btokit/rubric/v1
name: rule
dimensions:
  - name: methodology
    question: Does it state behaviour that can be followed and checked, with a reason?
    anchors:
      2: A slogan; nobody could tell whether it was followed.
      5: Some orders can be checked, and others are matters of taste.
      7: Each order says what to do and can be checked.
      9: Each order has a reason that lets the agent extend it to new cases.
  - name: depth
    question: Is it particular to its project or field, and worth its place in every context?
    anchors:
      2: It repeats what a model does anyway.
      5: A few specifics among truisms.
      7: Particular conventions, with an example where words would not do.
      9: Every line changes behaviour, and wrong and right are shown side by side.
  - name: correctness
    question: Are its claims, examples and file patterns right, and free of contradiction?
    anchors:
      2: It orders something harmful, or contradicts itself.
      5: An example or a pattern disagrees with the text.
      7: No error that matters.
      9: The text, the examples and the scope agree exactly.
  - name: usability
    question: Can an agent tell at a glance when it applies and what to do instead?
    anchors:
      2: The scope is unclear, and the orders are buried in prose.
      5: It forbids things without naming the alternative.
      7: A clear scope and short, direct orders.
      9: Scoped to just the files that need it, and readable in one pass.
  - name: robustness
    question: Does it hold at its edges, in exceptions and in conflict with other needs?
    anchors:
      2: Absolutes that will plainly misfire.
      5: Right for the common case, and silent on the rest.
      7: The main exceptions are named.
      9: It says what wins in a conflict, and how a breach is noticed.
