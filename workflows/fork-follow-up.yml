# A fork's pull request gets a token that cannot write. This posts its check and comment afterwards.
name: GPU tests, follow-up
on:
  # Safe as written: it runs only the default branch's code, and reads the fork's artifacts as data.
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [GPU tests] # the name of your test workflow
    types: [completed]

permissions: {}

jobs:
  follow-up:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.head_repository.full_name != github.repository &&
      github.event.workflow_run.conclusion != 'action_required' &&
      github.event.workflow_run.conclusion != 'skipped'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
      checks: write
      pull-requests: write
    steps:
      # The default branch, for the name in wavegate.yml. Never check the fork out here.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/wavegate@v0.2.0
        with:
          command: follow-up
          clean: true
