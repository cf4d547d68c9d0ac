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
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    # The programs need a C library as new as the one that they were linked with, so that must not follow the runner's.
    container: ${{ startsWith(matrix.os, 'ubuntu') && 'rust:1-bookworm' || '' }}
    steps:
      - if: runner.os == 'Linux'
        run: |
          apt-get update && apt-get install --yes python3-venv
          git config --system --add safe.directory '*'
      - uses: actions/setup-node@v5
        with:
          node-version: 24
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
            ${{ matrix.os != 'ubuntu-24.04' && '!target/dist/mnemo-wiki-[0-9]*.tgz' || '' }}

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
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --prerelease="$PRERELEASE" --generate-notes -- *.tar.gz SHA256SUMS
        env:
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
          GH_TOKEN: ${{ github.token }}

  # Both registries must know this workflow as a trusted publisher of mnemo-wiki and, on npm, of its platform packages.
  registries:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    env:
      NPM_TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check the npm packages, since neither registry takes a version back
        run: |
          for file in ./*.tgz; do
            tar -xzOf "$file" package/package.json |
              jq --exit-status --arg url "git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" --arg version "${GITHUB_REF_NAME#v}" \
                '.repository.url == $url and .version == $version'
          done
      # What an earlier attempt has published is skipped, so a failed job can be run again.
      - name: Publish each platform's package, then the one that depends on them
        run: |
          for file in ./mnemo-wiki-[a-z]*.tgz ./mnemo-wiki-[0-9]*.tgz; do
            package=$(tar -xzOf "$file" package/package.json | jq --raw-output '.name + "@" + .version')
            [ -n "$(npm view "$package" version 2>/dev/null)" ] || npm publish --access public --tag "$NPM_TAG" "$file"
          done
      - run: mkdir dist && mv -- *.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
