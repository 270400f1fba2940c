# One GPU machine, no matrix. The tests share a job with a token that can write, so this suits
# repositories whose contributors are trusted.
name: GPU tests
on:
  pull_request:
  push: { branches: [main] } # records the history that pull requests are compared with

permissions: {}

jobs:
  test:
    runs-on: [self-hosted, amd_linux]
    permissions:
      contents: read
      checks: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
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
