# Every level, with a process per test. That finds tests which pass only thanks to an earlier one.
name: GPU tests, nightly
on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
permissions: {}
jobs:
  gpu:
    uses: ./.github/workflows/wavegate.yml
    permissions: { contents: read, packages: read, actions: read, checks: write }
    with:
      name: nightly # its own check and history: isolated tests take longer
      run-args: --isolate
      build: cmake -S . -B build && cmake --build build # once, without a GPU, in the runner's container
      build-windows: cmake -S . -B build; cmake --build build # in Windows PowerShell
