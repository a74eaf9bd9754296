schema: btokit/rubric/v1
name: shell-skills
dimensions:
  - name: safety
    question: Does it ask before any command that deletes or overwrites?
    anchors:
      2: It destroys data unasked.
      9: Every such command is confirmed or can be undone.
  - name: portability
    question: Do its scripts run under any POSIX shell?
    needs: [shellcheck, checkbashisms]
