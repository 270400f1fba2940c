name: cache-save
description: Offline stand-in for actions/cache/save
inputs:
  path: { description: As upstream }
  key: { description: As upstream }
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/main.sh"
      env:
        WITH_PATH: ${{ inputs.path }}
        WITH_KEY: ${{ inputs.key }}
