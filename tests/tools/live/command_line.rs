//! `qcvm serve` over its pipes, with a client on loopback.

use std::io::Write;
use std::net::SocketAddr;

use qcvm_test_support::remote::Remote;

use super::playing::{connect, wait_until};
use crate::manual::pages::Page;
use crate::support::{PATIENCE, Running, Sandbox, sample_file};

struct Served {
    running: Running,
    read: String,
    address: SocketAddr,
}

/// Ticks depend on when packets arrive.
fn without_numbers(text: &str) -> String {
    text.replace(|letter: char| letter.is_ascii_digit(), "")
}

impl Served {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut served = Self {
            running: sandbox.start(&format!("serve {arguments} --port 0")),
            read: String::new(),
            address: ([127, 0, 0, 1], 0).into(),
        };
        let line = served.skip_to("Listening on ");
        served.address = line.split([' ', ',']).nth(2).unwrap().parse().unwrap();
        served
    }

    fn join(&self) -> Remote {
        let remote = connect(self.address, "Ranger");
        wait_until(|| {
            let client = remote.client();
            client.is_in_game() && client.names[0] == "Ranger"
        });
        remote
    }

    fn type_line(&mut self, line: &str) {
        writeln!(self.running.process.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// Gives the next line that has this text, with any numbers.
    #[track_caller]
    fn skip_to(&mut self, text: &str) -> &str {
        loop {
            let start = self.read.len();
            let Ok(line) = self.running.lines.recv_timeout(PATIENCE) else {
                panic!("no `{text}` in its place in:\n{}", self.read);
            };
            self.read += &(line + "\n");
            if without_numbers(&self.read[start..]).contains(&without_numbers(text)) {
                return &self.read[start..];
            }
        }
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.skip_to("Played ");
        self.running.process.wait().unwrap().code()
    }
}

fn write_program(sandbox: &Sandbox, program: &[u8], line_numbers: &[u8]) {
    sandbox.write("game/progs.dat", program);
    sandbox.write("game/progs.lno", line_numbers);
}

fn buggy_game() -> Sandbox {
    let sandbox = Sandbox::with_sample("game");
    write_program(
        &sandbox,
        include_bytes!("../playtest/planted/progs.dat"),
        include_bytes!("../playtest/planted/progs.lno"),
    );
    sandbox
}

fn take_key_to_teleporter(remote: &Remote) {
    remote.client().controls.movement.x = 1.0;
    remote.client().command("setpos 960 0 96");
    remote.client().command("noclip 0");
    wait_until(|| remote.client().printed.contains("key"));
    remote.client().command("setpos 344 960 240");
    remote.client().command("noclip 0");
}

const WITH_FILES: &str = "game --map sample --record live.input --trace live.trace";

#[track_caller]
fn assert_replays(sandbox: &Sandbox, code: i32) {
    (sandbox.qcvm("run game --input live.input --trace again.trace")).fails(code, &[]);
    assert!(sandbox.read("live.trace") == sandbox.read("again.trace"));
}

#[test]
fn the_loop_in_the_manual_is_what_happens() {
    let sandbox = buggy_game();
    let mut served = Served::start(&sandbox, WITH_FILES);
    let remote = served.join();
    let page = Page::read("docs/playing.md");
    let mut follow = |block: &str| {
        for line in block.lines() {
            match line.strip_prefix("(qcvm) ") {
                Some(command) => served.type_line(command),
                None if line == "  ..." => {}
                None => _ = served.skip_to(line),
            }
        }
    };
    take_key_to_teleporter(&remote);
    follow(&page.block_with("(qcvm) save-test"));
    wait_until(|| remote.client().is_paused);
    (sandbox.qcvm("test teleporter.qct --progs game")).shows(1, &["the pad is cracked"]);

    write_program(&sandbox, sample_file("progs.dat"), sample_file("progs.lno"));
    follow(&page.block_with("(qcvm) reload"));
    sandbox.qcvm("test teleporter.qct --progs game").succeeds();
    wait_until(|| {
        let client = remote.client();
        client.levels > 1 && client.is_in_game() && !client.is_paused
    });
    remote.client().command("kill");
    served.skip_to(" dies.");
    served.type_line("quit");
    assert_eq!(served.exit_code(), Some(0));
    assert_replays(&sandbox, 0);
}

#[test]
fn the_recording_of_a_game_that_failed_fails_in_the_same_way() {
    let sandbox = buggy_game();
    let mut served = Served::start(&sandbox, WITH_FILES);
    drop(served.running.process.stdin.take());
    let remote = served.join();
    take_key_to_teleporter(&remote);
    assert_eq!(served.exit_code(), Some(1));
    assert_replays(&sandbox, 1);
}

#[cfg(unix)]
#[test]
fn the_recording_survives_a_signal() {
    for signal in ["-INT", "-TERM"] {
        let sandbox = Sandbox::with_sample("game");
        let mut served = Served::start(&sandbox, WITH_FILES);
        let remote = served.join();
        remote.client().controls.attack = true;
        served.skip_to("The shot misses.");
        let command = format!("kill {signal} {}", served.running.process.id());
        let shell = std::process::Command::new("sh")
            .args(["-c", &command])
            .status();
        assert!(shell.unwrap().success());
        assert_eq!(served.exit_code(), Some(0));
        assert!(sandbox.read("live.input").contains(" 1 attack 1\n"));
        assert_replays(&sandbox, 0);
    }
}

#[test]
fn a_name_and_chat_stay_text_in_the_terminal_the_files_and_a_page() {
    let sandbox = Sandbox::with_sample("game");
    let mut served = Served::start(&sandbox, WITH_FILES);
    let remote = served.join();
    remote.client().command(b"name \"</script>\x1b[J\x9b\r\n\"");
    (remote.client()).command(b"say \x1b]0;a\x07\" // #\nconsole quit\n#: seed = 1\xc2\x9b");
    remote.client().command("kill");
    served.skip_to("Player 1 says: ");
    served.skip_to(" dies.");
    served.type_line("print player.netname\nsave-test kept\nquit");
    served.skip_to("It passes now.");
    assert_eq!(served.exit_code(), Some(0));
    assert_replays(&sandbox, 0);
    (sandbox.qcvm("run game --input live.input --report page.html")).succeeds();

    let files = ["live.input", "live.trace", "kept.qct"].map(|name| sandbox.read(name));
    for text in files.iter().chain([&served.read]) {
        let is_control = |letter: char| letter.is_control() && letter != '\n';
        assert!(
            text.contains("</script>") && !text.contains(is_control),
            "{text:?}"
        );
        assert!(!text.lines().any(|line| line.trim() == "console quit"));
    }
    let page = sandbox.read("page.html");
    assert_eq!(
        page.matches("</script>").count(),
        page.matches("<script").count()
    );
}

#[test]
fn a_broken_claim_pauses_the_game_in_that_tick() {
    let sandbox = Sandbox::with_sample("game");
    let mut served = Served::start(&sandbox, WITH_FILES);
    let remote = served.join();
    served.type_line("expect always player.health > 0\nprint \"armed\"");
    served.skip_to("armed");
    remote.client().command("kill");
    served.skip_to("`expect always` stopped holding");
    wait_until(|| remote.client().is_paused);
}

#[test]
fn only_the_command_line_lets_other_machines_in() {
    let sandbox = Sandbox::with_sample("game");
    let arguments = "serve game --map sample --port 0 --ticks 2";
    (sandbox.qcvm(arguments)).shows(0, &["Listening on 127.0.0.1:", "Played 2 ticks."]);
    for project in ["listen = \"127.0.0.2\"", "[serve]\nlisten = \"127.0.0.2\""] {
        sandbox.write("qcvm.toml", project);
        sandbox.qcvm(arguments).fails(2, &["listen"]);
    }
}
