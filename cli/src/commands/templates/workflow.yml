# Set the repository variable QCVM_GIT to the address of the qcvm repository that you install from.
# The maps that the tests play must be in this repository, or fetched by a step of their own.
name: qcvm
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y fteqcc
      - run: rustup update stable && cargo install --locked --git "$QCVM_GIT" qcvm-cli
        env:
          QCVM_GIT: ${{ vars.QCVM_GIT }}
      - run: qcvm test --junit results.xml --coverage lcov.info
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: qcvm
          path: |
            results.xml
            lcov.info
