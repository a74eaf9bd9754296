version: 1
level: static
scoring: 1
hosts: [claude-code, codex]
golden: [skills/exemplar, default]
enable: [script]
severity:
  size: info
  anti-patterns: "off"
glossary:
  pull request: [merge request, MR]
weights: {B0: 0.2}
thresholds: {block_below: 0.6, pass_above: 0.8, max_lines: 300, max_tokens: 4000}
ignore: [vendor, "**/draft-*"]
overrides:
  - paths: [skills/legacy]
    hosts: [claude-code]
    severity: {link: warning}
    thresholds: {block_below: 0}
limits: {file_bytes: 4194304, files: 20000, depth: 80}
models:
  probe: openai:qwen2.5:0.5b
  author: anthropic:a
  quick: openai:b
  expert: openai:c
  critic: openai:d
  auditor: openai:e
  meta: openai:f
  judge: claude-cli:g
  mutator: anthropic:h
