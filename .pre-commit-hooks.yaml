- id: wavegate-lint
  name: wavegate lint
  description: Finds mistakes in wavegate.yml and in test manifests
  entry: wavegate lint
  # pip builds the binary through maturin, with the versions in Cargo.lock.
  language: python
  # It reads the config and all its manifests, whichever of them changed.
  pass_filenames: false
  files: (?i)(\.(ya?ml|exclude)|(^|/)config_\w+(\.json)?)$
