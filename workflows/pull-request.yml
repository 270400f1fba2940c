name: GPU tests
on:
  pull_request:
  merge_group:
  push: { branches: [main] } # records the history that pull requests are compared with
concurrency: # a push cancels its pull request's last run
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
permissions: {}
jobs:
  gpu: # require the check "gpu / summary"
    uses: ./.github/workflows/wavegate.yml
    permissions: { contents: read, packages: read, actions: read, checks: write, pull-requests: write }
    with:
      changed: true # leaves out the suites whose `paths` a change does not touch
      build: cmake -S . -B build && cmake --build build # once, without a GPU, in the runner's container
      build-windows: cmake -S . -B build; cmake --build build # in Windows PowerShell
