name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo test --locked --test portable
      - name: Pack the binary with its manual page
        run: |
          scripts/build-dist.sh
          test "$(target/dist/ctxlog version)" = "ctxlog ${GITHUB_REF_NAME#v}"
          name=ctxlog-$GITHUB_REF_NAME-$(rustc --print host-tuple)
          mkdir dist "$name"
          [ "$RUNNER_OS" = Windows ] && program=ctxlog.exe || program=ctxlog
          cp "target/dist/$program" README.md CHANGELOG.md LICENSE "$name"
          "$name/$program" man > "$name/ctxlog.1"
          tar -czf "dist/$name.tar.gz" "$name"
      - name: Build the wheel
        run: |
          pipx install maturin==1.17.3
          scripts/build-dist.sh wheel dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum ./*.tar.gz ./*.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes 'See CHANGELOG.md.' ./*.tar.gz ./*.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
