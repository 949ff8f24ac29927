name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable && rustup default stable
      - run: scripts/release.sh
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: |
            dist/*.whl
            dist/*.tar.gz
      - if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*.whl dist/*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
