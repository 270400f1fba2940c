name: CI
on:
  pull_request:
  push: { branches: [main] }

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  # The steps of .ci/run, less the tests that read the corpus, which is not in this repository.
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      # Debian's packages are what scripts/install.sh knows. The tag follows their security updates.
      image: rust:1.95-bookworm # zizmor: ignore[unpinned-images]
      # The act tests run in a network namespace of their own.
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install tools
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          curl --fail --silent --show-error --location --output /usr/local/bin/micromamba \
            https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64
          chmod +x /usr/local/bin/micromamba
          scripts/install.sh example catch2-3 cmake googletest suites hip windows actions browser lint
      - run: make lint
      - run: make example-hip googletest suites windows
      - run: make test TEST_FLAGS='-- --include-ignored --skip corpus'
      - run: make demo

  # What Wine cannot show: the MSVC build, and the action under Windows PowerShell.
  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update
      - run: cargo build --locked
      - uses: ./
        with:
          command: plan
          name: windows
          binary: target/debug/wavegate.exe

  # The example on the CPU, through the reusable workflow and a build of this commit.
  example:
    uses: ./.github/workflows/wavegate.yml
    permissions:
      contents: read
      packages: read
      actions: read # links from failures to their jobs
      checks: write
      pull-requests: write
    with:
      runner: cpu_linux
      setup: make example
