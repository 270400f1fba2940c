name: cache-restore
description: Offline stand-in for actions/cache/restore
inputs:
  path: { description: As upstream }
  key: { description: As upstream }
  restore-keys: { description: As upstream }
outputs:
  cache-hit:
    description: As upstream
    value: ${{ steps.main.outputs.cache-hit }}
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/main.sh"
      env:
        WITH_PATH: ${{ inputs.path }}
        WITH_KEY: ${{ inputs.key }}
        WITH_RESTORE_KEYS: ${{ inputs.restore-keys }}
