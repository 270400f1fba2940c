# Runs the disabled tests and lists those that pass now. Their failures do not fail the run.
name: GPU tests, audit
on:
  schedule:
    - cron: "41 3 * * 0"
  workflow_dispatch:
permissions: {}
jobs:
  gpu:
    uses: ./.github/workflows/wavegate.yml
    permissions: { contents: read, packages: read, actions: read, checks: write }
    with:
      name: audit # its own check, beside the commit's real one
      audit: true
      allow-empty: true # nothing disabled is good news
      build: cmake -S . -B build && cmake --build build # once, without a GPU, in the runner's container
      build-windows: cmake -S . -B build; cmake --build build # in Windows PowerShell
