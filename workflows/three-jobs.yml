# One matrix written out, for test jobs that need their own steps, secrets or permissions. It holds
# at most 256 shards, and starts first jobs beside the others.
name: GPU tests
on:
  pull_request:
  push: { branches: [main] } # records the history that pull requests are compared with
concurrency: # a push cancels its pull request's last run
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

permissions:
  contents: read
  packages: read # for a private image on ghcr.io

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      has-jobs: ${{ steps.plan.outputs.has-jobs }}
      needs-windows-build: ${{ steps.plan.outputs.needs-windows-build }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: plan
        uses: OWNER/wavegate@v0.2.0
        with:
          command: plan
          clean: true

  windows-build: # so that Windows GPU machines need no Rust
    needs: plan
    if: needs.plan.outputs.needs-windows-build == 'true'
    runs-on: windows-latest
    steps:
      - uses: OWNER/wavegate@v0.2.0
        with:
          command: build
          clean: true

  test:
    name: ${{ matrix.id }} # the summary finds a failure's job by this name
    needs: [plan, windows-build]
    if: ${{ !cancelled() && needs.plan.outputs.has-jobs == 'true' }} # GitHub rejects an empty matrix
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.runs-on }}
    # The image comes from wavegate.yml, and is pinned there.
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images]
    continue-on-error: ${{ !matrix.required }}
    timeout-minutes: ${{ matrix.timeout-minutes || 360 }}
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
          runner: ${{ matrix.runner }}
          job: ${{ matrix.job }}
          shard: ${{ matrix.shard }}
          clean: true

  summary: # the only check to require
    needs: [plan, test]
    if: always() # a skipped job would satisfy a required check
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # links from failures to their jobs
      checks: write
      pull-requests: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/wavegate@v0.2.0
        with:
          command: publish
          jobs-result: ${{ needs.plan.result }} ${{ needs.test.result }}
          clean: true
