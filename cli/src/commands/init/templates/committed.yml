      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          filter: blob:none
      # Ubuntu's fteqcc is too old for most mods, so nothing is compiled. If you add a step that
      # installs your compiler, have `qcvm test` take your progs.src instead.
      - name: Warn if the sources have changed since progs.dat did
        run: |
          compiled=$(git log -1 --format=%H -- '*progs.dat')
          git diff --quiet "${compiled:-HEAD}" HEAD -- '*.qc' '*.qh' '*.src' ||
            echo "::warning::These tests are of progs.dat, which is older than its sources"
