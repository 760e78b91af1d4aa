# The maps that the tests play must be in this repository, or fetched by a step of their own.
name: qcvm
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      # {steps}
      - name: Install qcvm
        run: {install}
      - run: qcvm test {flags} --junit results.xml --coverage lcov.info
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: qcvm
          path: |
            results.xml
            lcov.info
