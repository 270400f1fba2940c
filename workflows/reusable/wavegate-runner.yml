# Written by `wavegate init`, and replaced by `wavegate init --update`. Your own steps belong in the
# workflow that calls wavegate.yml, or in .github/actions/wavegate-setup/action.yml.
#
# One runner's jobs: its build, its first jobs, and if they pass, the rest. wavegate.yml calls it,
# and describes its inputs.
name: wavegate, one runner

on:
  workflow_call:
    inputs:
      name: { type: string, required: true }
      runner: { type: string, required: true }
      required: { type: boolean, required: true }
      run-args: { type: string }
      build: { type: string }
      build-windows: { type: string }
      build-paths: { type: string }
      build-runs-on: { type: string, required: true }
      runs-on-windows: { type: string, required: true }
      setup: { type: string }
      setup-windows: { type: string }
      submodules: { type: string }
      lfs: { type: boolean, required: true }
      retention-days: { type: number, required: true }
      needs-windows-build: { type: boolean, required: true }
      timeout-minutes: { type: number, required: true }
      runs-on: { type: string, required: true }
    secrets:
      checkout-token: { required: false }
      setup-token: { required: false }

permissions:
  contents: read
  packages: read # the runner pulls from ghcr.io with the job's token, whatever its machine's login

jobs:
  # Not left to the plan job, because a job's outputs hold only 1 MB.
  matrices:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    continue-on-error: ${{ !inputs.required }}
    outputs:
      first-matrix: ${{ steps.matrices.outputs.first-matrix }}
      has-first-jobs: ${{ steps.matrices.outputs.has-first-jobs }}
      matrix: ${{ steps.matrices.outputs.matrix }}
      has-jobs: ${{ steps.matrices.outputs.has-jobs }}
      builder: ${{ steps.matrices.outputs.builder }}
      is-windows: ${{ steps.matrices.outputs.is-windows }}
      has-build: ${{ steps.matrices.outputs.is-windows == 'true' && inputs.build-windows != '' || steps.matrices.outputs.is-windows == 'false' && inputs.build != '' }}
    steps:
      - uses: OWNER/wavegate@v0.2.0
        name: Read the plan
        id: matrices
        with:
          command: matrices
          name: ${{ inputs.name }}
          runner: ${{ inputs.runner }}
          clean: true

  windows-build:
    needs: matrices
    if: inputs.needs-windows-build && needs.matrices.outputs.is-windows == 'true'
    runs-on: ${{ inputs.runs-on-windows }}
    timeout-minutes: 45
    # If it fails, a Windows machine that has Rust still runs.
    continue-on-error: true
    steps:
      - uses: OWNER/wavegate@v0.2.0
        name: Build wavegate
        with:
          command: build
          name: ${{ inputs.name }}
          clean: true

  build:
    needs: [matrices, windows-build]
    if: ${{ !cancelled() && needs.matrices.outputs.has-build == 'true' }}
    runs-on: ${{ needs.matrices.outputs.is-windows == 'true' && inputs.runs-on-windows || inputs.build-runs-on }}
    container: ${{ fromJSON(needs.matrices.outputs.builder).container }} # zizmor: ignore[unpinned-images]
    continue-on-error: ${{ !inputs.required }}
    timeout-minutes: 360
    outputs:
      artifact: ${{ steps.upload.outcome == 'success' && steps.upload.outputs.artifact || '' }}
    steps:
      - &checkout
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          token: ${{ secrets.checkout-token || github.token }}
          submodules: ${{ inputs.submodules }}
          lfs: ${{ inputs.lfs }}
          persist-credentials: false
      - name: Build (Linux)
        id: script
        if: runner.os != 'Windows'
        # Only under act, which would otherwise end the whole run here, before its summary.
        continue-on-error: ${{ env.ACT == 'true' }}
        shell: sh
        # A container's default shell is sh, even if it has bash.
        run: &linux-script |
          if command -v bash >/dev/null; then exec bash -eo pipefail -c "$SETUP_SCRIPT"; fi
          eval "$SETUP_SCRIPT"
        env:
          SETUP_SCRIPT: ${{ inputs.build }}
          SETUP_NAME: ${{ inputs.name }}
          SETUP_RUNNER: ${{ inputs.runner }}
          SETUP_MATRIX: ${{ needs.matrices.outputs.builder }}
          SETUP_TOKEN: ${{ secrets.setup-token }}
      - name: Build (Windows)
        if: runner.os == 'Windows'
        shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
        run: &windows-script |
          $ErrorActionPreference = 'Stop'
          $text = "$env:SETUP_SCRIPT"
          # PowerShell carries on past a program that fails. Unless the script looks at exit statuses
          # itself, each of its statements gets a check.
          if ($text -notmatch 'LASTEXITCODE|\$\?') {
            $isStatement = {
              $args[0] -is [Management.Automation.Language.PipelineBaseAst] -and
                $null -ne $args[0].Parent.PSObject.Properties['Statements']
            }
            $additions = foreach ($statement in [ScriptBlock]::Create($text).Ast.FindAll($isStatement, $false)) {
              @{ At = $statement.Extent.StartOffset; Code = '$global:LASTEXITCODE = 0; ' }
              @{ At = $statement.Extent.EndOffset; Code = '; if ($LASTEXITCODE) { throw ("A program exited with " + $LASTEXITCODE) }' }
            }
            foreach ($addition in $additions | Sort-Object { $_.At } -Descending) {
              $text = $text.Insert($addition.At, $addition.Code)
            }
          }
          Invoke-Expression $text
        env:
          SETUP_SCRIPT: ${{ inputs.build-windows }}
          SETUP_NAME: ${{ inputs.name }}
          SETUP_RUNNER: ${{ inputs.runner }}
          SETUP_MATRIX: ${{ needs.matrices.outputs.builder }}
          SETUP_TOKEN: ${{ secrets.setup-token }}
      - uses: OWNER/wavegate@v0.2.0
        name: Hand the build over
        id: upload
        if: steps.script.outcome != 'failure'
        with:
          command: upload-tests
          name: ${{ inputs.name }}
          runner: ${{ inputs.runner }}
          paths: ${{ inputs.build-paths }}
          clean: true
      # A later job without a container could not clean what root has written.
      - &give-back
        name: Give the workspace back to its owner
        if: always() && job.container.id != ''
        continue-on-error: true
        shell: sh
        run: '[ "$(id -u)" != 0 ] || chown -Rh "$(stat -c %u:%g "$RUNNER_TEMP")" "$GITHUB_WORKSPACE"'

  first:
    # The summary finds a failure's job by this name.
    name: ${{ matrix.id }}
    needs: [matrices, windows-build, build]
    # GitHub rejects an empty matrix. No GPU is taken for a build that failed.
    if: >-
      !cancelled() && needs.matrices.outputs.has-first-jobs == 'true' &&
      (needs.matrices.outputs.has-build != 'true' || needs.build.outputs.artifact != '')
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.matrices.outputs.first-matrix) }}
    runs-on: ${{ matrix.runs-on }}
    # The image comes from the config, and is pinned there.
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images]
    continue-on-error: ${{ !matrix.required }}
    timeout-minutes: ${{ matrix.timeout-minutes || inputs.timeout-minutes }}
    steps: &shard
      # The run stops in time for the job's limit, of which the set-up takes its share.
      - name: Note the time (Linux)
        if: matrix.timeout-minutes && runner.os != 'Windows'
        shell: sh
        run: echo "WAVEGATE_JOB_BEGAN=$(date +%s)" >>"$GITHUB_ENV"
      - name: Note the time (Windows)
        if: matrix.timeout-minutes && runner.os == 'Windows'
        shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
        run: |
          $now = [DateTimeOffset]::UtcNow.ToUnixTimeSeconds()
          [IO.File]::AppendAllText($env:GITHUB_ENV, "WAVEGATE_JOB_BEGAN=$now`n")
      - *checkout
      - uses: OWNER/wavegate@v0.2.0
        name: Take the build over
        if: needs.matrices.outputs.has-build == 'true'
        with:
          command: download-tests
          name: ${{ inputs.name }}
          artifact: ${{ needs.build.outputs.artifact }}
      # `uses` takes no expression, so the caller's action has a fixed place.
      - name: Set up (action)
        id: setup-action
        if: hashFiles('.github/actions/wavegate-setup/action.yml', '.github/actions/wavegate-setup/action.yaml') != ''
        continue-on-error: ${{ env.ACT == 'true' }}
        uses: ./.github/actions/wavegate-setup
        env:
          SETUP_NAME: ${{ inputs.name }}
          SETUP_RUNNER: ${{ matrix.runner }}
          SETUP_MATRIX: ${{ toJSON(matrix) }}
          SETUP_TOKEN: ${{ secrets.setup-token }}
      - name: Set up (Linux)
        id: setup-script
        if: inputs.setup != '' && runner.os != 'Windows'
        continue-on-error: ${{ env.ACT == 'true' }}
        shell: sh
        run: *linux-script
        env:
          SETUP_SCRIPT: ${{ inputs.setup }}
          SETUP_NAME: ${{ inputs.name }}
          SETUP_RUNNER: ${{ matrix.runner }}
          SETUP_MATRIX: ${{ toJSON(matrix) }}
          SETUP_TOKEN: ${{ secrets.setup-token }}
      - name: Warn of a Windows machine that nothing has set up
        if: >-
          runner.os == 'Windows' && steps.setup-action.outcome == 'skipped' &&
          (inputs.setup != '' || inputs.build != '') && inputs.setup-windows == '' && inputs.build-windows == ''
        shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
        run: Write-Host '::warning title=wavegate::`build` and `setup` run only on Linux. Add `build-windows` or `setup-windows`.'
      - name: Set up (Windows)
        if: inputs.setup-windows != '' && runner.os == 'Windows'
        shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
        run: *windows-script
        env:
          SETUP_SCRIPT: ${{ inputs.setup-windows }}
          SETUP_NAME: ${{ inputs.name }}
          SETUP_RUNNER: ${{ matrix.runner }}
          SETUP_MATRIX: ${{ toJSON(matrix) }}
          SETUP_TOKEN: ${{ secrets.setup-token }}
      - uses: OWNER/wavegate@v0.2.0
        name: Run
        if: steps.setup-action.outcome != 'failure' && steps.setup-script.outcome != 'failure'
        continue-on-error: ${{ env.ACT == 'true' }}
        with:
          command: run
          name: ${{ inputs.name }}
          runner: ${{ matrix.runner }}
          # A runner's own `matrix` may have a key `job`. Only a named job's row has `first` too.
          job: ${{ toJSON(matrix.first) != 'null' && matrix.job || '' }}
          shard: ${{ matrix.shard }}
          args: ${{ inputs.run-args }}
          retention-days: ${{ inputs.retention-days }}
          clean: true
      - *give-back

  # `needs.first.result` would not do: `continue-on-error` makes a success of a job that failed.
  first-verdict:
    needs: [matrices, first]
    if: ${{ !cancelled() && needs.matrices.outputs.has-first-jobs == 'true' && needs.matrices.outputs.has-jobs == 'true' }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    continue-on-error: ${{ !inputs.required }}
    outputs:
      verdict: ${{ steps.judge.outputs.verdict }}
    steps:
      - uses: OWNER/wavegate@v0.2.0
        name: Judge the first jobs
        id: judge
        with:
          command: first-verdict
          name: ${{ inputs.name }}
          runner: ${{ inputs.runner }}
          clean: true

  rest:
    name: ${{ matrix.id }}
    needs: [matrices, windows-build, build, first-verdict]
    if: >-
      !cancelled() && needs.matrices.outputs.has-jobs == 'true' &&
      (needs.matrices.outputs.has-build != 'true' || needs.build.outputs.artifact != '') &&
      (needs.matrices.outputs.has-first-jobs != 'true' || needs.first-verdict.outputs.verdict == 'passed')
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.matrices.outputs.matrix) }}
    runs-on: ${{ matrix.runs-on }}
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images]
    continue-on-error: ${{ !matrix.required }}
    timeout-minutes: ${{ toJSON(matrix.first) != 'null' && matrix.timeout-minutes || inputs.timeout-minutes }}
    steps: *shard
