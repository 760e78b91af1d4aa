# What `run` and each check start with. A check that is run alone expects its tools to be installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}")
games=${QCVM_GAMES:-$HOME/.cache/qcvm-games}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Sets QCVM, unless it names a binary already. `run` sets it to the one that the tests built,
# because `cargo build` gives dependencies other features and so would compile everything again.
find_qcvm() {
    [[ -n ${QCVM:-} ]] || cargo build --quiet
    export QCVM=${QCVM:-$target/debug/qcvm}
}

# Says what is left out and why. `run` repeats these lines at its end.
skip() {
    echo "skipped $*" | tee -a "${SKIPPED:-/dev/null}"
}

# Prints the first indented block of a page that has this text in it.
block_with() {
    awk -v text="$1" '
        /^    |^$/ { block = block substr($0, 5) "\n"; next }
        index(block, text) { exit }
        { block = "" }
        END { if (!index(block, text)) exit 1; printf "%s", block }' "$2"
}
