name: GPU tests
on:
  pull_request:
  push: { branches: [main] } # records the history that pull requests are compared with
permissions: {}
jobs:
  gpu: # require the check "gpu / summary"
    uses: OWNER/wavegate/.github/workflows/wavegate.yml@v0.1.0
    permissions: { contents: read, actions: read, checks: write, pull-requests: write }
    with:
      setup: cmake -S . -B build && cmake --build build # or fetch your build
