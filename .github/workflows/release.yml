# A tag such as v1.2.3 makes a draft release. Started by hand on a branch, this only builds the files.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  program:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2025, ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable --no-self-update
      - name: Check the tag, and give `qcvm init` the address of this release
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          release=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME
          echo "QCVM_LINUX_ARCHIVE=$release/qcvm-x86_64-unknown-linux-gnu.tar.gz" >>"$GITHUB_ENV"
      - name: Check that this system gives the engine's bits
        run: cargo test --locked --test tools -- conformance stored
      - run: .ci/package
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.system }}
          path: target/dist/*
          if-no-files-found: error

  extension:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable --no-self-update
      - run: .ci/checks/vscode
      - uses: actions/upload-artifact@v6
        with:
          name: vscode
          path: target/dist/qcvm.vsix
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [program, extension]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: |
          sha256sum qcvm* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag \
            --notes "CHANGELOG.md says how to upgrade." qcvm* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}

  # This needs the name `qcvm` on PyPI, with this workflow as its trusted publisher.
  wheels:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: draft
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: mkdir dist && mv -- *.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
