#!/usr/bin/env bash
# Prints a file of workflows/reusable as this repository has it in .github/workflows, for callers of
# the same owner. There `uses: ./` would mean the caller's repository, so each job checks this one
# out beside it. That keeps the action at the workflow's own commit, under whatever owner it has.
set -euo pipefail
name=${1:?usage: scripts/own-workflow.sh NAME >.github/workflows/NAME}

echo "# Made from workflows/reusable/$name by scripts/own-workflow.sh. Edit that file instead."
awk '
  NR <= 2 { next }
  /- uses: OWNER\/wavegate@/ {
    print "      - name: Fetch the wavegate action"
    print "        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"
    print "        with:"
    print "          repository: ${{ job.workflow_repository }}"
    print "          ref: ${{ job.workflow_sha }}"
    print "          path: .wavegate-action"
    print "          persist-credentials: false"
    print "      - uses: ./.wavegate-action"
    next
  }
  { print }
  /^ +command: / { print "          release: ${{ job.workflow_ref }}" }
' "$(dirname "$0")/../workflows/reusable/$name"
