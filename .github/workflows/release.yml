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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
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
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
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
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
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
