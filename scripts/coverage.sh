#!/usr/bin/env bash
# Fail if the tests run under 85% of the statements of a library package.
# An internal package is covered through the packages that use it.
set -euo pipefail
cd "$(dirname "$0")/.."
profile=$(mktemp)
trap 'rm -f "$profile"' EXIT

packages=$(go list ./... | grep -v '/examples/')
# shellcheck disable=SC2086 # one argument for each package
BTO_CORPUS='' go test -coverpkg="$(echo $packages | tr ' ' ,)" -coverprofile="$profile" $packages >/dev/null
awk '
  NR > 1 { statements[$1] = $2; if ($3 > 0) ran[$1] = 1 }
  END {
    for (block in statements) {
      package = block; sub(/\/[^\/]*$/, "", package)
      all[package] += statements[block]; covered[package] += statements[block] * ran[block]
    }
    for (package in all) {
      # These two are helpers of tests, some of them opt-in.
      if (package ~ /\/(apimock|wiretest)$/) continue
      share = 100 * covered[package] / all[package]
      printf "%5.1f%%  %s%s\n", share, package, (share < 85 ? "  is under 85%" : "") | "sort -n"
      if (share < 85) failed = 1
    }
    close("sort -n")
    exit failed
  }' "$profile"
