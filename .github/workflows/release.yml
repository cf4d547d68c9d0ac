name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          # cargo cannot install from a shallow clone.
          fetch-depth: 0
      - run: rustup toolchain install
      - run: cargo xtask dist --install
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          # The npm package that users name is the same everywhere, so one job hands it in.
          path: |
            target/dist/*
            ${{ matrix.os != 'ubuntu-22.04' && '!target/dist/mnemo-wiki-[0-9]*.tgz' || '' }}

  publish:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}

  # Both registries must know this workflow as a trusted publisher of mnemo-wiki and, on npm, of its platform packages.
  registries:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: mkdir dist && mv -- *.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish each platform's package, then the one that depends on them
        run: for file in ./mnemo-wiki-[a-z]*.tgz ./mnemo-wiki-[0-9]*.tgz; do npm publish --access public "$file"; done
