# Copy this to .github/workflows/checks.yml, and set BATONLOG_SOURCE.
name: Checks

on: [push, pull_request]

permissions:
  contents: read

env:
  # Where your batonlog comes from: a git URL pinned to a commit, or the path of a checkout.
  BATONLOG_SOURCE: git+https://example.com/OWNER/batonlog.git@COMMIT
  # Every job records in this run, each in a store of its own.
  BATONLOG_RUN: ci-${{ github.run_id }}

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - gate: lint
            command: ruff check --output-format sarif --output-file lint.sarif
            report: lint.sarif
          - gate: tests
            command: pytest --junitxml=junit.xml
            report: junit.xml
    env:
      BATONLOG_TASK: ${{ matrix.gate }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: pip install "$BATONLOG_SOURCE" pytest ruff
      - name: Start the task
        id: start
        run: batonlog task start "$BATONLOG_TASK" --gate ${{ matrix.gate }}
      - name: Run the gate
        run: batonlog gate run ${{ matrix.gate }} --from ${{ matrix.report }} -- ${{ matrix.command }}
      - name: Finish the task and export its log
        if: ${{ !cancelled() && steps.start.outcome == 'success' }}
        run: |
          batonlog task finish || batonlog task fail --reason "its gate did not run"
          batonlog export --out "$RUNNER_TEMP/bundles/$BATONLOG_TASK.bundle"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: bundle-${{ matrix.gate }}
          path: ${{ runner.temp }}/bundles
          overwrite: true

  audit:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The audit looks up the commits that the log names.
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
      - name: Audit
        run: batonlog audit --fail-on error
      - name: Require every job
        # A job that died before it exported has left nothing for the audit to find.
        if: ${{ needs.check.result != 'success' }}
        run: exit 1
