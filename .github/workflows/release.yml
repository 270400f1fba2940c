# Publishes what scripts/find-binary.* and cargo binstall download: a binary per machine, SHA256SUMS
# and COMMIT. Each binary is also published in a wheel.
name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.asset }}
    strategy:
      matrix:
        include:
          - { asset: wavegate-linux-x64, runs-on: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { asset: wavegate-linux-arm64, runs-on: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { asset: wavegate-windows-x64.exe, runs-on: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runs-on }}
    timeout-minutes: 45
    env:
      ASSET: ${{ matrix.asset }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the musl compiler
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        # The Linux binary is static, so its one wheel serves both glibc and musl.
        run: |
          rustup update stable --no-self-update
          rustup target add "$TARGET"
          pipx run maturin==1.17.1 build --release --target "$TARGET" --out dist \
            --compatibility manylinux2014 musllinux_1_1
          cp "target/$TARGET/release/wavegate$SUFFIX" "dist/$ASSET"
        env:
          RUSTFLAGS: -C target-feature=+crt-static
          SUFFIX: ${{ runner.os == 'Windows' && '.exe' || '' }}
      - name: Check that the binary has the tag's version
        run: test "$("dist/$ASSET" --version)" = "wavegate ${GITHUB_REF_NAME#v}"
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file "dist/$ASSET" | grep -E 'static(ally|-pie) linked'
      - name: Check that the wheel installs
        run: pipx run --spec dist/*.whl wavegate --version
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.asset }}
          path: dist
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Publish
        working-directory: dist
        run: |
          sha256sum wavegate-* >SHA256SUMS
          echo "$GITHUB_SHA" >COMMIT
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
