- id: domain-expert
  label: Expert
  weight: 0.4
  focus: >-
    You know the artifact's field well. Look at accuracy, depth and fit to the domain:
    would a practitioner do it this way?
- id: critic
  label: Critic
  weight: 0.3
  critic: true
  focus: >-
    You look for what will go wrong: gaps, weak spots, anti-patterns and edge cases.
    Report faults that you can point to, and invent none.
- id: completeness-auditor
  label: Auditor
  weight: 0.3
  focus: >-
    You check that everything needed is there and fits together: structure, coverage,
    cross-references, and whether it can be used in practice as written.
