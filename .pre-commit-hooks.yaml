# Hooks for pre-commit. Both look at the whole repository, since deleting one
# file can break a link in another.
- id: bto-benchmark
  name: bto benchmark
  description: Benchmark skills, commands, rules and agent files.
  language: golang
  entry: bto benchmark
  args: ["."]
  pass_filenames: false
  always_run: true
- id: bto-catalog
  name: bto catalog
  description: Check the skills as a set.
  language: golang
  entry: bto catalog --strict
  args: ["."]
  pass_filenames: false
  always_run: true
