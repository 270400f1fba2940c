# One GPU machine, no matrix. The tests share a job with a token that can write, so this suits
# repositories whose contributors are trusted.
name: GPU tests
on:
  pull_request:
  push: { branches: [main] } # records the history that pull requests are compared with
concurrency: # a push cancels its pull request's last run
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

permissions: {}

jobs:
  test:
    runs-on: [self-hosted, amd_linux]
    permissions:
      contents: read
      checks: write
      pull-requests: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build, or fetch your build
        run: |
          cmake -S . -B build
          cmake --build build
      - uses: OWNER/wavegate@v0.2.0
        with:
          command: run
          runner: amd_linux
      - if: always()
        uses: OWNER/wavegate@v0.2.0
        with:
          command: publish
          jobs-result: ${{ job.status }}
          clean: true
