schema: btokit/rubric/v1
name: quick
dimensions:
  - name: clarity
    question: Can each instruction be read in only one way?
    anchors:
      2: The purpose itself is unclear.
      5: The gist is clear, and several instructions are ambiguous.
      7: Plain, with a vague spot or two.
      9: Nothing is left to interpret.
  - name: completeness
    question: Does it cover what its stated purpose needs, and no more?
    anchors:
      2: A stub.
      5: The main path only, with a gap that matters.
      7: All the main parts are there.
      9: Nothing is missing, and nothing is spare.
  - name: actionability
    question: Could an agent act on it now?
    anchors:
      2: Aims with no actions.
      5: Actions that need guesswork.
      7: Concrete actions and a clear result.
      9: Concrete actions, each with a way to tell that it worked.
  - name: quality
    question: Is the content accurate, specific and well ordered?
    anchors:
      2: Wrong, or filler.
      5: Sound but generic.
      7: Accurate and specific.
      9: The work of someone who knows the task well.
  - name: anti-patterns
    question: Is it free of padding, contradiction and vague orders, and does it warn of the task's own pitfalls?
    anchors:
      2: Full of such faults.
      5: Several such faults, or no word on plain pitfalls.
      7: Few faults, and the main pitfalls are named.
      9: None of these faults, and each pitfall comes with its remedy.
