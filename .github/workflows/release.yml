---
name: Release

"on":
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  archives:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag, galaxy.yml and the changelog name one version
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -qxF "version: $version" galaxy.yml || { echo "::error::galaxy.yml is not at $version"; exit 1; }
          grep -qxF "v$version" CHANGELOG.rst || { echo "::error::CHANGELOG.rst has no v$version"; exit 1; }
          ! grep -qxF Unreleased CHANGELOG.rst || { echo "::error::CHANGELOG.rst has unreleased changes"; exit 1; }
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false # a release takes nothing from an earlier run
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist
        env:
          REPOSITORY: ${{ vars.REPOSITORY }} # if it is not set, the checkout's remote is used
      - name: Check that the archive names its repository, which Galaxy requires
        run: |
          tar -xzOf "dist/ferry-kube-${GITHUB_REF_NAME#v}.tar.gz" MANIFEST.json >"$RUNNER_TEMP/manifest"
          jq --exit-status .collection_info.repository "$RUNNER_TEMP/manifest" ||
            { echo "::error::The archive names no repository. Set the Actions variable REPOSITORY."; exit 1; }
      - name: Attach the archives to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" dist/ferry-kube-*.tar.gz dist/SHA256SUMS
          --draft --verify-tag --notes "Built with $(go env GOVERSION). The changes are in CHANGELOG.rst."
