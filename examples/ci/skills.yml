# Copy this to .github/workflows/skills.yml, commit bto-baseline.json, and set
# two repository variables: BTOKIT_REPOSITORY (owner/name of your clone of
# btokit) and BTOKIT_REF (a commit of it). If that clone is private, add the
# secret BTOKIT_TOKEN, with the right to read it.
name: Skills

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      security-events: write # for code scanning only
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Fetch btokit
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.BTOKIT_REPOSITORY }}
          ref: ${{ vars.BTOKIT_REF }}
          token: ${{ secrets.BTOKIT_TOKEN || github.token }}
          path: .btokit
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: .btokit/go.mod
          cache-dependency-path: .btokit/go.sum

      - name: Build bto
        run: |
          go build -C .btokit -o "$RUNNER_TEMP/bin/bto" ./examples/bto
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          mv .btokit "$RUNNER_TEMP" # or its sample skills would be measured with yours

      - name: Write the reports
        # The next step fails the job, so the status is of no use here.
        run: |
          bto benchmark --baseline bto-baseline.json --format markdown . >> "$GITHUB_STEP_SUMMARY" || true
          bto benchmark --baseline bto-baseline.json --format sarif . > "$RUNNER_TEMP/bto.sarif" || true

      - name: Fail on what is new
        run: bto benchmark --baseline bto-baseline.json --format github .

      - name: Send to code scanning
        # Set the variable BTOKIT_SARIF to true if the repository has code scanning.
        if: ${{ !cancelled() && vars.BTOKIT_SARIF == 'true' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/bto.sarif
          category: btokit
