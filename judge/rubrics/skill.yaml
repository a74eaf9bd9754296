schema: btokit/rubric/v1
name: skill
dimensions:
  - name: methodology
    question: Does the skill give a sound way to do its task, in an order that an agent can follow?
    anchors:
      2: A topic with no method, or steps that would not reach the goal.
      5: A plausible outline that leaves the hard decisions to the agent.
      7: A clear method whose main decisions come with criteria.
      9: Each step earns its place, and is strict where a mistake is costly and free where it is not.
  - name: depth
    question: Does it teach what a capable model would not already know or do?
    anchors:
      2: Generic advice or padding; the agent would do as well without it.
      5: Some specifics among much that is obvious.
      7: Concrete knowledge of the task, with an example where one is needed.
      9: Dense, hard-won detail, with the rarely needed part kept in files that load on demand.
  - name: correctness
    question: Are its facts, commands, code and references right, and consistent with each other?
    anchors:
      2: Following it gives wrong results, or it contradicts itself on a main point.
      5: Mostly right, with an error or an unsupported claim that would mislead.
      7: No error that matters; a few claims cannot be checked.
      9: Everything checks out, and the examples agree with the instructions and the bundled files.
  - name: usability
    question: Will it load for the right requests, and can an agent then act on it without guessing?
    anchors:
      2: The description does not say when to use it, and the text is hard to act on.
      5: Usable after some hunting; the trigger or the expected output is vague.
      7: The description says what and when, and the inputs, steps and output are plain.
      9: Near misses are ruled out, terms are steady, and each thing is found where it is needed.
  - name: robustness
    question: Does it hold when the input is odd, a tool fails or an action is risky?
    anchors:
      2: Only the happy path, or it invites harm.
      5: Names some pitfalls without saying what to do about them.
      7: Handles the likely failures, and checks its result.
      9: Says how to notice and recover from each likely failure, and when to stop and ask.
