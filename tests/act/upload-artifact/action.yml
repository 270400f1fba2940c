name: upload-artifact
description: Offline stand-in for actions/upload-artifact
inputs:
  name: { description: As upstream, default: "artifact" }
  path: { description: As upstream }
  retention-days: { description: As upstream }
  if-no-files-found: { description: As upstream, default: "warn" }
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/main.sh"
      env:
        WITH_NAME: ${{ inputs.name }}
        WITH_PATH: ${{ inputs.path }}
        WITH_IF_NO_FILES_FOUND: ${{ inputs.if-no-files-found }}
