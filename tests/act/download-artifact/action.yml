name: download-artifact
description: Offline stand-in for actions/download-artifact
inputs:
  name: { description: As upstream }
  pattern: { description: As upstream, default: "*" }
  path: { description: As upstream, default: "." }
  merge-multiple: { description: As upstream, default: "false" }
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/main.sh"
      env:
        WITH_NAME: ${{ inputs.name }}
        WITH_PATTERN: ${{ inputs.pattern }}
        WITH_PATH: ${{ inputs.path }}
        WITH_MERGE_MULTIPLE: ${{ inputs.merge-multiple }}
