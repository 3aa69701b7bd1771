# Copy this to .github/workflows/checks.yml, and set BATONLOG_SOURCE.
# The commands come from batonlog.toml, which the base branch must already have:
#
#   [gates.lint]
#   command = ["ruff", "check", "--output-format", "sarif", "--output-file", "lint.sarif"]
#   reports = ["lint.sarif"]
#
#   [gates.tests]
#   command = ["pytest", "--junitxml=junit.xml"]
#   reports = ["junit.xml"]
name: Checks

on: pull_request

permissions:
  contents: read

env:
  # Where your batonlog comes from: a git URL pinned to a commit, or the path of a checkout.
  BATONLOG_SOURCE: git+https://example.com/OWNER/batonlog.git@COMMIT
  # Every job records in this run, each in a store of its own.
  BATONLOG_RUN: ci-${{ github.run_id }}

jobs:
  gate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        gate: [lint, tests]
    env:
      BATONLOG_TASK: ${{ matrix.gate }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: pip install "$BATONLOG_SOURCE" pytest ruff
      - name: Run the gate
        run: batonlog gate run "$BATONLOG_TASK"
      - name: Export the log
        if: ${{ !cancelled() }}
        run: batonlog export --out "$RUNNER_TEMP/bundles/$BATONLOG_TASK.bundle"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: bundle-${{ matrix.gate }}
          path: ${{ runner.temp }}/bundles
          overwrite: true

  # Make this job the required one. A gate whose job died has no result, and so fails it.
  check:
    needs: gate
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The check reads the base, and the messages of the commits since.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: pip install "$BATONLOG_SOURCE"
      - uses: actions/download-artifact@v5
        with:
          pattern: bundle-*
          merge-multiple: true
          path: ${{ runner.temp }}/bundles
      - name: Merge the logs
        run: |
          batonlog import "$RUNNER_TEMP"/bundles/*.bundle
          batonlog run finish
          batonlog verify
      - name: Write the job summary
        run: batonlog report --format md >> "$GITHUB_STEP_SUMMARY"
      - name: Check
        run: batonlog check --base "$BASE"
