name: checkout
description: Offline stand-in for actions/checkout
inputs:
  repository: { description: As upstream, default: "${{ github.repository }}" }
  ref: { description: As upstream }
  path: { description: As upstream, default: "." }
  token: { description: As upstream }
  lfs: { description: As upstream }
  submodules: { description: As upstream, default: "false" }
  persist-credentials: { description: As upstream, default: "true" }
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/main.sh"
      env:
        WITH_REPOSITORY: ${{ inputs.repository }}
        WITH_REF: ${{ inputs.ref }}
        WITH_PATH: ${{ inputs.path }}
        WITH_SUBMODULES: ${{ inputs.submodules }}
        WITH_PERSIST_CREDENTIALS: ${{ inputs.persist-credentials }}
