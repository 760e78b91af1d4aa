//! Nothing that has been released leaves the command line.

use crate::support::Sandbox;

#[test]
fn every_released_flag_is_still_in_its_command() {
    let sandbox = Sandbox::empty();
    for line in include_str!("released.txt").lines() {
        let (command, flags) = line.split_once(' ').unwrap();
        let help = sandbox.qcvm(&format!("{command} --help")).succeeds().output;
        for flag in flags.split(' ') {
            let declares = |line: &str| line.split_whitespace().take(2).any(|word| word == flag);
            assert!(help.lines().any(declares), "{command} has lost {flag}");
        }
    }
}
