# Re-runs the failed jobs of a run that its machines let down, once. Each keeps its passes.
name: GPU tests, retry
on:
  # Safe as written: it runs only the default branch's code, and reads the run's artifacts as data.
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [GPU tests] # the name of your test workflow
    types: [completed]

permissions: {}

jobs:
  retry:
    if: >-
      github.event.workflow_run.conclusion == 'failure' &&
      github.event.workflow_run.run_attempt == 1
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: write
    steps:
      # The default branch, for the name in wavegate.yml. Never check a fork out here.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: results
        uses: OWNER/wavegate@v0.2.0
        continue-on-error: true # it exits by the verdict
        with:
          command: follow-up
          check: false
          comment: never
          clean: true
      - if: steps.results.outputs.retry-can-help == 'true'
        run: gh run rerun "$RUN" --failed --repo "$GITHUB_REPOSITORY"
        env:
          RUN: ${{ github.event.workflow_run.id }}
          GH_TOKEN: ${{ github.token }}
