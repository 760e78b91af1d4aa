//! `qcvm.toml`.

use std::process::Command;

use super::Sandbox;

#[test]
fn a_flag_beats_a_table_which_beats_the_top() {
    let sandbox = Sandbox::with_sample("game");
    let text = "progs = 'game'\nmap = 'sample'\nticks = 3\nset = { deathmatch = 2 }\n[run]\nticks = 5\njson = true\ntrace = 'out.trace'";
    sandbox.write("qcvm.toml", text);
    assert_eq!(sandbox.qcvm("run").json()["ticks"], 5);
    assert_eq!(sandbox.qcvm("run --ticks 7").json()["ticks"], 7);
    sandbox.qcvm("diff game game").shows(0, &["tick 3"]);
    sandbox.qcvm("disasm").shows(0, &["hurt"]);
    sandbox
        .qcvm_with(&["repl", "-e", "print deathmatch * 111"])
        .shows(0, &["222"]);
    sandbox.qcvm("run --no-config").shows(0, &["1914 ticks"]);

    std::fs::remove_file(sandbox.path("out.trace")).unwrap();
    let mut below = Command::new(env!("CARGO_BIN_EXE_qcvm"));
    assert!(
        below
            .arg("run")
            .current_dir(sandbox.path("game/maps"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(sandbox.path("out.trace").exists());
}

#[test]
fn mistakes_and_overreach_are_refused() {
    let sandbox = Sandbox::empty();
    for (text, problem) in [
        ("basdir = 'x'", "did you mean `basedir`"),
        ("[tets]\nseeds = 1", "did you mean `test`"),
        ("[run]\nseeds = 1", "not an option of run"),
        ("rate = 'fast'", "`rate` cannot be `fast`"),
        ("rate = [1, 2]", "takes one value"),
        ("\nrate = ", ":2:"),
        ("compiler = 'x'", "cannot be set in a file"),
        ("[repl]\nexecute = 'tick'", "cannot be set in a file"),
        ("bless = true", "cannot be set in a file"),
        ("trace = '../out'", "must stay inside"),
        ("junit = '.git/config'", "must stay inside"),
    ] {
        sandbox.write("qcvm.toml", text);
        sandbox.qcvm("run").fails(2, &["qcvm.toml", problem]);
    }
    sandbox.qcvm("run --help").shows(0, &["Example"]);
}
