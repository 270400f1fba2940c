name: wavegate
description: Run HIP and OpenCL test suites across GPU runners, and account for every test
branding:
  icon: cpu
  color: red

inputs:
  command:
    description: plan, run, publish, review or follow-up; or, for a workflow of many jobs, matrices, first-verdict, build, upload-tests or download-tests
    required: true
  config:
    description: Path of the config file
    default: wavegate.yml
  name:
    description: Scopes artifacts, history, the check and the comment. Default is the config's name.
  level:
    description: Levels to select, such as 0,1 or 0-2
  tier:
    description: Tier to select
  runner:
    description: For plan, the runners to select. For run, the runner that this machine is.
  suite:
    description: Suites to select
  group:
    description: Groups to select
  tag:
    description: Tags to select
  exclude-tag:
    description: Tags to leave out
  filter:
    description: Glob that test names must match
  changed:
    description: Under pull_request and merge_group, select only the suites that the change can affect
    default: "false"
  job:
    description: For run, the job, as a matrix row names it. Default, with shard, is the runner's default job.
  shard:
    description: For run, the shard of the uploaded plan, as I/N. Without it, run plans on the spot.
  shards:
    description: For plan, shards per job, overriding the config
  paths:
    description: For upload-tests, the build's files and folders, one on each line
    default: build
  artifact:
    description: For download-tests, the artifact that upload-tests named
  audit:
    description: Select only disabled tests, and report those that pass now
    default: "false"
  allow-empty:
    description: Accept a selection that matches nothing
    default: "false"
  args:
    description: More flags for the command. Split like shell words, but never run by a shell.
  comment:
    description: When to comment on the pull request (always, failure or never)
    default: always
  check:
    description: Create a check run
    default: "true"
  base:
    description: For review, the revision to compare with. Default is the pull request's base.
  jobs-result:
    description: For publish, the results of the plan and test jobs, separated by spaces
  review-result:
    description: For publish, the result of the review job, so that a review that is missing is noticed
  retention-days:
    description: How long plans, results and reports are kept
    default: "30"
  history:
    description: Carry test history in the Actions cache
    default: "true"
  clean:
    description: Afterwards remove all that the action has stored in this job, results-dir included. For its last use in a job.
    default: "false"
  token:
    description: Token for publish and follow-up. No other command sees it.
    default: ${{ github.token }}
  binary:
    description: A wavegate binary to use, instead of looking for one
  release:
    description: OWNER/REPO@REF whose release holds the binary. Default is this action's own.

outputs:
  matrix:
    description: The value for strategy.matrix, as JSON. From plan, every shard; from matrices, those of one runner that are not first.
    value: ${{ steps.plan.outputs.matrix || steps.matrices.outputs.matrix }}
  has-jobs:
    description: True unless that matrix is empty
    value: ${{ steps.plan.outputs.has-jobs || steps.matrices.outputs.has-jobs }}
  first-matrix:
    description: From matrices, the shards of the runner's first jobs
    value: ${{ steps.matrices.outputs.first-matrix }}
  has-first-jobs:
    description: True unless that matrix is empty
    value: ${{ steps.matrices.outputs.has-first-jobs }}
  builder:
    description: From matrices, the platform and container in which to build the runner's tests, as JSON
    value: ${{ steps.matrices.outputs.builder }}
  is-windows:
    description: From matrices, true if the runner's platform is Windows
    value: ${{ steps.matrices.outputs.is-windows }}
  artifact:
    description: From upload-tests, the name of its artifact
    value: ${{ steps.prepare.outputs.name }}@tests@${{ inputs.runner }}@${{ github.run_attempt }}
  runners:
    description: From plan, a matrix with a row for each runner that has jobs
    value: ${{ steps.plan.outputs.runners }}
  needs-windows-build:
    description: From plan, true if there are Windows jobs and wavegate had to be built from source
    value: ${{ steps.plan.outputs.has-windows == 'true' && steps.find.outputs.build-key != '' }}
  name:
    description: The name in use
    value: ${{ steps.prepare.outputs.name }}
  results-dir:
    description: Folder of the journals, logs and profiles
    value: ${{ steps.prepare.outputs.results-dir }}
  verdict:
    description: passed, failed or incomplete
    value: ${{ steps.run.outputs.verdict || steps.publish.outputs.verdict || steps.first-verdict.outputs.verdict }}
  retry-can-help:
    description: True if no test's failure gates, and running the failed jobs again could mend every problem
    value: ${{ steps.publish.outputs.retry-can-help || steps.follow-up.outputs.retry-can-help }}
  passed:
    description: Number of tests with status passed
    value: ${{ steps.run.outputs.passed || steps.publish.outputs.passed }}
  failed:
    description: Number of tests with status failed
    value: ${{ steps.run.outputs.failed || steps.publish.outputs.failed }}
  crashed:
    description: Number of tests with status crashed
    value: ${{ steps.run.outputs.crashed || steps.publish.outputs.crashed }}
  timed-out:
    description: Number of tests with status timed-out
    value: ${{ steps.run.outputs.timed-out || steps.publish.outputs.timed-out }}
  flaky:
    description: Number of tests with status flaky
    value: ${{ steps.run.outputs.flaky || steps.publish.outputs.flaky }}
  skipped:
    description: Number of tests with status skipped
    value: ${{ steps.run.outputs.skipped || steps.publish.outputs.skipped }}
  not-run:
    description: Number of tests with status not-run
    value: ${{ steps.run.outputs.not-run || steps.publish.outputs.not-run }}
  absent:
    description: Number of tests with status absent
    value: ${{ steps.run.outputs.absent || steps.publish.outputs.absent }}
  excluded:
    description: Number of tests with status excluded
    value: ${{ steps.run.outputs.excluded || steps.publish.outputs.excluded }}

runs:
  using: composite
  steps:
    # First, because any `uses` step replaces github.action_repository and github.action_ref.
    - name: Find wavegate
      id: find
      if: runner.os != 'Windows'
      shell: sh
      run: sh "$GITHUB_ACTION_PATH/scripts/find-binary.sh" find
      env:
        WAVEGATE_CONTAINER: ${{ job.container.id }}
        WAVEGATE_JOB_PATH: ${{ env.PATH }}
        WAVEGATE_INPUT_BINARY: ${{ inputs.binary }}
        WAVEGATE_INPUT_RELEASE: ${{ inputs.release || format('{0}@{1}', github.action_repository, github.action_ref) }}

    # Desktop editions of Windows run no script file under their default policy.
    - name: Find wavegate
      id: find-windows
      if: runner.os == 'Windows'
      shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
      run: '& "$env:GITHUB_ACTION_PATH/scripts/find-binary.ps1" find'
      env:
        WAVEGATE_INPUT_BINARY: ${{ inputs.binary }}
        WAVEGATE_INPUT_RELEASE: ${{ inputs.release || format('{0}@{1}', github.action_repository, github.action_ref) }}

    # A test could upload such an artifact, so no command that may write to the repository takes one.
    # A pull request's tests could as well write its cache, but a fork's token cannot post, and the
    # follow-up reads only the default branch's.
    - name: Take over this run's build of wavegate
      if: >-
        (steps.find.outputs.build-key || steps.find-windows.outputs.build-key) &&
        contains(fromJSON('["run", "matrices", "first-verdict", "upload-tests", "download-tests"]'), inputs.command)
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: wavegate@binary@${{ steps.find.outputs.machine || steps.find-windows.outputs.machine }}@*
        path: ${{ steps.find.outputs.handed-dir || steps.find-windows.outputs.handed-dir }}

    # A cache entry matches only the same path text, so this one is relative to the workspace.
    - name: Restore a build of wavegate
      id: cached-build
      if: steps.find.outputs.build-key || steps.find-windows.outputs.build-key
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .wavegate-build
        key: ${{ steps.find.outputs.build-key || steps.find-windows.outputs.build-key }}

    - name: Build wavegate
      id: build
      if: steps.find.outputs.build-key
      shell: sh
      run: sh "$GITHUB_ACTION_PATH/scripts/find-binary.sh" build
      env:
        WAVEGATE_BUILD_CACHED: ${{ steps.cached-build.outputs.cache-hit }}

    - name: Build wavegate
      id: build-windows
      if: steps.find-windows.outputs.build-key
      shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
      run: '& "$env:GITHUB_ACTION_PATH/scripts/find-binary.ps1" build'
      env:
        WAVEGATE_BUILD_CACHED: ${{ steps.cached-build.outputs.cache-hit }}

    - name: Save the build of wavegate
      if: steps.build.outputs.compiled || steps.build-windows.outputs.compiled
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .wavegate-build
        key: ${{ steps.find.outputs.build-key || steps.find-windows.outputs.build-key }}

    # From here on wavegate is the step's shell. The runner signals only the shell on
    # cancellation, and Windows machines may have no bash.
    - name: Prepare
      id: prepare
      shell: wavegate action "{0}"
      run: prepare
      env:
        WAVEGATE_INPUT_COMMAND: ${{ inputs.command }}
        WAVEGATE_INPUT_CONFIG: ${{ inputs.config }}
        WAVEGATE_INPUT_NAME: ${{ inputs.name }}
        WAVEGATE_INPUT_RUNNER: ${{ inputs.runner }}
        WAVEGATE_INPUT_JOB: ${{ inputs.job }}
        WAVEGATE_INPUT_SHARD: ${{ inputs.shard }}

    # So that GPU machines need neither Rust nor curl.
    - name: Hand wavegate over
      if: >-
        (steps.find.outputs.bin-dir || steps.find-windows.outputs.bin-dir) &&
        (inputs.command == 'plan' || inputs.command == 'build')
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: wavegate@binary@${{ steps.find.outputs.machine || steps.find-windows.outputs.machine }}@${{ steps.prepare.outputs.name }}@${{ github.run_attempt }}
        path: ${{ steps.find.outputs.bin-dir || steps.find-windows.outputs.bin-dir }}
        retention-days: 3

    # The closing @ keeps one name's keys from being a prefix of another's.
    - name: Restore history
      if: >-
        inputs.history == 'true' &&
        (contains(fromJSON('["plan", "publish", "follow-up"]'), inputs.command) ||
        (inputs.command == 'run' && inputs.shard == ''))
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.history-file }}
        key: wavegate-history@${{ steps.prepare.outputs.name }}@${{ github.run_id }}@${{ github.run_attempt }}
        restore-keys: wavegate-history@${{ steps.prepare.outputs.name }}@

    # Downloads may fail: wavegate then names what is missing, which says more than a red step.
    - name: Download the plan
      id: plans
      if: >-
        inputs.command == 'publish' || inputs.command == 'matrices' || inputs.command == 'first-verdict' ||
        (inputs.command == 'run' && inputs.shard != '')
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.name }}@plan@*
        path: ${{ steps.prepare.outputs.plan-dir }}

    - name: Download the shard's earlier attempts
      if: inputs.command == 'run' && inputs.shard != '' && github.run_attempt > 1
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.name }}@results@${{ steps.prepare.outputs.shard-id }}@*
        path: ${{ steps.prepare.outputs.earlier-dir }}

    - name: Download the results
      id: results
      if: inputs.command == 'publish'
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.name }}@results@*
        path: ${{ steps.prepare.outputs.results-dir }}

    - name: Download the runner's results
      id: first-results
      if: inputs.command == 'first-verdict'
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.name }}@results@${{ inputs.runner }}-*
        path: ${{ steps.prepare.outputs.results-dir }}

    - name: Download the review
      id: reviews
      if: inputs.command == 'publish'
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.name }}@review@*
        path: ${{ steps.prepare.outputs.review-dir }}

    - name: Download the tests
      if: inputs.command == 'download-tests'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.prepare.outputs.parcel-dir }}

    - name: Unpack the tests
      if: inputs.command == 'download-tests'
      shell: wavegate action "{0}"
      run: unpack
      env:
        WAVEGATE_INPUT_NAME: ${{ steps.prepare.outputs.name }}

    - name: Pack the tests
      if: inputs.command == 'upload-tests'
      shell: wavegate action "{0}"
      run: pack
      env:
        WAVEGATE_INPUT_NAME: ${{ steps.prepare.outputs.name }}
        WAVEGATE_INPUT_PATHS: ${{ inputs.paths }}

    - name: Upload the tests
      if: inputs.command == 'upload-tests'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.name }}@tests@${{ inputs.runner }}@${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.parcel-dir }}
        retention-days: 7

    - name: Plan
      id: plan
      if: inputs.command == 'plan'
      shell: wavegate action "{0}"
      run: plan
      env:
        WAVEGATE_INPUT_COMMAND: ${{ inputs.command }}
        WAVEGATE_INPUT_CONFIG: ${{ inputs.config }}
        WAVEGATE_INPUT_NAME: ${{ inputs.name }}
        WAVEGATE_INPUT_LEVEL: ${{ inputs.level }}
        WAVEGATE_INPUT_TIER: ${{ inputs.tier }}
        WAVEGATE_INPUT_RUNNER: ${{ inputs.runner }}
        WAVEGATE_INPUT_SUITE: ${{ inputs.suite }}
        WAVEGATE_INPUT_GROUP: ${{ inputs.group }}
        WAVEGATE_INPUT_TAG: ${{ inputs.tag }}
        WAVEGATE_INPUT_EXCLUDE_TAG: ${{ inputs.exclude-tag }}
        WAVEGATE_INPUT_FILTER: ${{ inputs.filter }}
        WAVEGATE_INPUT_AUDIT: ${{ inputs.audit }}
        WAVEGATE_INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
        WAVEGATE_INPUT_CHANGED: ${{ inputs.changed }}
        WAVEGATE_INPUT_SHARDS: ${{ inputs.shards }}
        WAVEGATE_INPUT_ARGS: ${{ inputs.args }}
        WAVEGATE_INPUT_HISTORY_FILE: ${{ steps.prepare.outputs.history-file }}

    - name: Matrices
      id: matrices
      if: inputs.command == 'matrices'
      shell: wavegate action "{0}"
      run: matrices
      env:
        WAVEGATE_INPUT_NAME: ${{ steps.prepare.outputs.name }}
        WAVEGATE_INPUT_RUNNER: ${{ inputs.runner }}

    - name: Judge the first jobs
      id: first-verdict
      if: inputs.command == 'first-verdict'
      shell: wavegate action "{0}"
      run: first-verdict
      env:
        WAVEGATE_INPUT_DOWNLOAD_FAILED: ${{ steps.first-results.outcome == 'failure' }}
        WAVEGATE_INPUT_NAME: ${{ steps.prepare.outputs.name }}
        WAVEGATE_INPUT_RUNNER: ${{ inputs.runner }}

    - name: Run
      id: run
      if: inputs.command == 'run'
      shell: wavegate action "{0}"
      run: run
      env:
        WAVEGATE_INPUT_COMMAND: ${{ inputs.command }}
        WAVEGATE_INPUT_CONFIG: ${{ inputs.config }}
        WAVEGATE_INPUT_NAME: ${{ inputs.name }}
        WAVEGATE_INPUT_LEVEL: ${{ inputs.level }}
        WAVEGATE_INPUT_TIER: ${{ inputs.tier }}
        WAVEGATE_INPUT_RUNNER: ${{ inputs.runner }}
        WAVEGATE_INPUT_SUITE: ${{ inputs.suite }}
        WAVEGATE_INPUT_GROUP: ${{ inputs.group }}
        WAVEGATE_INPUT_TAG: ${{ inputs.tag }}
        WAVEGATE_INPUT_EXCLUDE_TAG: ${{ inputs.exclude-tag }}
        WAVEGATE_INPUT_FILTER: ${{ inputs.filter }}
        WAVEGATE_INPUT_AUDIT: ${{ inputs.audit }}
        WAVEGATE_INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
        WAVEGATE_INPUT_CHANGED: ${{ inputs.changed }}
        WAVEGATE_INPUT_JOB: ${{ inputs.job }}
        WAVEGATE_INPUT_SHARD: ${{ inputs.shard }}
        WAVEGATE_INPUT_ARGS: ${{ inputs.args }}
        WAVEGATE_INPUT_HISTORY_FILE: ${{ steps.prepare.outputs.history-file }}

    - name: Review
      if: inputs.command == 'review'
      shell: wavegate action "{0}"
      run: review
      env:
        WAVEGATE_INPUT_COMMAND: ${{ inputs.command }}
        WAVEGATE_INPUT_CONFIG: ${{ inputs.config }}
        WAVEGATE_INPUT_NAME: ${{ inputs.name }}
        WAVEGATE_INPUT_BASE: ${{ inputs.base }}
        WAVEGATE_INPUT_ARGS: ${{ inputs.args }}

    - name: Publish
      id: publish
      if: inputs.command == 'publish'
      shell: wavegate action "{0}"
      run: publish
      env:
        WAVEGATE_INPUT_COMMAND: ${{ inputs.command }}
        WAVEGATE_INPUT_CONFIG: ${{ inputs.config }}
        WAVEGATE_INPUT_NAME: ${{ inputs.name }}
        WAVEGATE_INPUT_COMMENT: ${{ inputs.comment }}
        WAVEGATE_INPUT_CHECK: ${{ inputs.check }}
        WAVEGATE_INPUT_JOBS_RESULT: ${{ inputs.jobs-result }}
        WAVEGATE_INPUT_REVIEW_RESULT: ${{ inputs.review-result }}
        WAVEGATE_INPUT_DOWNLOAD_FAILED: ${{ steps.plans.outcome == 'failure' || steps.results.outcome == 'failure' || steps.reviews.outcome == 'failure' }}
        WAVEGATE_INPUT_ARGS: ${{ inputs.args }}
        WAVEGATE_INPUT_HISTORY_FILE: ${{ steps.prepare.outputs.history-file }}
        GITHUB_TOKEN: ${{ inputs.token }}

    - name: Follow up
      id: follow-up
      if: inputs.command == 'follow-up'
      shell: wavegate action "{0}"
      run: follow-up
      env:
        WAVEGATE_INPUT_COMMAND: ${{ inputs.command }}
        WAVEGATE_INPUT_CONFIG: ${{ inputs.config }}
        WAVEGATE_INPUT_NAME: ${{ inputs.name }}
        WAVEGATE_INPUT_COMMENT: ${{ inputs.comment }}
        WAVEGATE_INPUT_CHECK: ${{ inputs.check }}
        WAVEGATE_INPUT_ARGS: ${{ inputs.args }}
        WAVEGATE_INPUT_HISTORY_FILE: ${{ steps.prepare.outputs.history-file }}
        GITHUB_TOKEN: ${{ inputs.token }}

    # Names carry the attempt, because a re-run cannot upload under a name already taken.
    - name: Upload the plan
      if: always() && inputs.command == 'plan' && steps.prepare.outcome == 'success'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.name }}@plan@${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.plan-dir }}
        if-no-files-found: ignore
        retention-days: ${{ inputs.retention-days }}

    - name: Upload the results
      if: always() && inputs.command == 'run' && steps.prepare.outcome == 'success'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.name }}@results@${{ steps.prepare.outputs.shard-id }}@${{ github.run_attempt }}
        path: |
          ${{ steps.prepare.outputs.results-dir }}
          !${{ steps.prepare.outputs.results-dir }}/*/profiles
        if-no-files-found: ignore
        retention-days: ${{ inputs.retention-days }}

    # Apart, since they are large, and the summary reads only their totals in the journal.
    - name: Upload the profiles
      if: always() && inputs.command == 'run' && steps.prepare.outcome == 'success'
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.name }}@profiles@${{ steps.prepare.outputs.shard-id }}@${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.results-dir }}/*/profiles
        if-no-files-found: ignore
        retention-days: ${{ inputs.retention-days }}

    - name: Upload the review
      if: always() && inputs.command == 'review' && steps.prepare.outcome == 'success'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.name }}@review@${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.review-dir }}
        if-no-files-found: ignore
        retention-days: ${{ inputs.retention-days }}

    # The digest, the report and the history are extras: losing them must not change the gate.
    - name: Upload the digest
      if: always() && inputs.command == 'publish' && steps.prepare.outcome == 'success'
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.name }}@digest@${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.digest-dir }}
        if-no-files-found: ignore
        retention-days: 1
    - name: Upload the report
      if: always() && inputs.command == 'publish' && steps.prepare.outcome == 'success'
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.name }}@report@${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.html-file }}
        if-no-files-found: ignore
        retention-days: ${{ inputs.retention-days }}

    - name: Save history
      if: always() && inputs.history == 'true' && steps.publish.outputs.history-recorded == 'true'
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.history-file }}
        key: wavegate-history@${{ steps.prepare.outputs.name }}@${{ github.run_id }}@${{ github.run_attempt }}

    # A composite action has no step at the job's end, and the job may yet read results-dir.
    - name: Clean up
      if: always() && inputs.clean == 'true' && runner.os != 'Windows'
      continue-on-error: true
      shell: sh
      run: sh "$GITHUB_ACTION_PATH/scripts/find-binary.sh" clean
      env:
        WAVEGATE_INPUT_HISTORY_FILE: ${{ steps.prepare.outputs.history-file }}

    - name: Clean up
      if: always() && inputs.clean == 'true' && runner.os == 'Windows'
      continue-on-error: true
      shell: powershell -NoProfile -ExecutionPolicy Bypass -File "{0}"
      run: '& "$env:GITHUB_ACTION_PATH/scripts/find-binary.ps1" clean'
      env:
        WAVEGATE_INPUT_HISTORY_FILE: ${{ steps.prepare.outputs.history-file }}
