# Written by `wavegate init`, and replaced by `wavegate init --update`. Your own steps belong in the
# workflow that calls wavegate.yml, or in .github/actions/wavegate-setup/action.yml.
#
# One runner's jobs: its first ones, and if they pass, the rest. wavegate.yml calls it, and describes
# its inputs.
name: wavegate, one runner

on:
  workflow_call:
    inputs:
      name: { type: string, required: true }
      runner: { type: string, required: true }
      required: { type: boolean, required: true }
      run-args: { type: string }
      setup: { type: string }
      setup-windows: { type: string }
      submodules: { type: string }
      timeout-minutes: { type: number, required: true }
      runs-on: { type: string, required: true }
    secrets:
      setup-token: { required: false }

permissions:
  contents: read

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
    steps:
      - uses: OWNER/wavegate@v0.2.0
        name: Read the plan
        id: matrices
        with:
          command: matrices
          name: ${{ inputs.name }}
          runner: ${{ inputs.runner }}
          clean: true

  first:
    # The summary finds a failure's job by this name.
    name: ${{ matrix.id }}
    needs: matrices
    # GitHub rejects an empty matrix.
    if: needs.matrices.outputs.has-first-jobs == 'true'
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
      - uses: actions/checkout@v7
        with:
          submodules: ${{ inputs.submodules }}
          persist-credentials: false
      # `uses` takes no expression, so the caller's action has a fixed place.
      - name: Set up (action)
        id: setup-action
        if: hashFiles('.github/actions/wavegate-setup/action.yml') != ''
        # Only under act, which would otherwise end the whole run here, before its summary.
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
        run: eval "$SETUP_SCRIPT"
        env:
          SETUP_SCRIPT: ${{ inputs.setup }}
          SETUP_NAME: ${{ inputs.name }}
          SETUP_RUNNER: ${{ matrix.runner }}
          SETUP_MATRIX: ${{ toJSON(matrix) }}
          SETUP_TOKEN: ${{ secrets.setup-token }}
      - name: Set up (Windows)
        if: (inputs.setup != '' || inputs.setup-windows != '') && runner.os == 'Windows'
        shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
        run: |
          $ErrorActionPreference = 'Stop'
          $text = "$env:SETUP_SCRIPT"
          if (-not $text -and -not (Test-Path .github/actions/wavegate-setup/action.yml)) {
            Write-Host '::warning title=wavegate::`setup` runs only on Linux, so nothing has set this machine up. Add `setup-windows`.'
          }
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
          if ($text) { Invoke-Expression $text }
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
          clean: true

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
    needs: [matrices, first-verdict]
    if: >-
      !cancelled() && needs.matrices.outputs.has-jobs == 'true' &&
      (needs.matrices.outputs.has-first-jobs != 'true' || needs.first-verdict.outputs.verdict == 'passed')
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.matrices.outputs.matrix) }}
    runs-on: ${{ matrix.runs-on }}
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images]
    continue-on-error: ${{ !matrix.required }}
    timeout-minutes: ${{ toJSON(matrix.first) != 'null' && matrix.timeout-minutes || inputs.timeout-minutes }}
    steps: *shard
