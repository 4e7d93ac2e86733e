#!/usr/bin/env bash
# Rebuild the published bundles' tables, figures and pages with the present code, without training.
#
#   scripts/republish.sh [STUDY ...]      by default, every folder in reports/published/
#
# A bundle is replaced only once its rebuilt copy has passed the audit, with the numbers, verdicts and confirmatory
# status that it had. ACCEPT_CHANGES=1 replaces it even if those changed; they are listed either way.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$root/.venv/bin:$PATH
published=${PUBLISHED:-$root/reports/published}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

[ $# -gt 0 ] || set -- "$published"/*/
for each in "$@"; do
  study=$(basename "$each")
  bundle=$published/$study
  mkdir "$scratch/$study"
  cd "$scratch/$study"
  pcprobe import "$bundle"
  jobs=$(pcprobe run --cores 1 --dry-run --config "study=$study" 2>&1) || { echo "$jobs" >&2; exit 1; }
  if grep -E '^(data|train|evaluate|rgp_replicate) +[0-9]' <<< "$jobs"; then
    echo "$study: the present code would make these runs again, so it cannot be republished." >&2
    exit 1
  fi
  pcprobe run --cores "${CORES:-2}" --config "study=$study"
  pcprobe export rebuilt --study "$study"
  pcprobe audit rebuilt
  python "$root/scripts/compare_bundles.py" "$bundle" rebuilt || [ "${ACCEPT_CHANGES:-}" = 1 ]
  pcprobe export "$bundle" --study "$study"
  pcprobe audit "$bundle"
done
