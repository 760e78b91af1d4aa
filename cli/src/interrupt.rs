//! Ctrl-C and other signals, which must leave no draft of a file behind.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use qcvm_harness::disk::OutputFile;

/// Set by a prompt, where Ctrl-C stops the game and not the program.
static DIVERSION: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on, Ctrl-C only raises the flag that this gives.
pub fn divert() -> Arc<AtomicBool> {
    DIVERSION.get_or_init(Arc::default).clone()
}

/// Set by a command that has files to finish before it ends.
static ENDING: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on, the first signal to end the process only raises this flag, and that of [`divert`].
pub fn defer_ending() -> Arc<AtomicBool> {
    ENDING.get_or_init(Arc::default).clone()
}

#[cfg(unix)]
fn on_ending(end: impl FnOnce()) {
    match ENDING.get() {
        Some(flag) if !flag.swap(true, Ordering::Relaxed) => {
            divert().store(true, Ordering::Relaxed)
        }
        _ => OutputFile::discard_all(end),
    }
}

fn on_ctrl_c(end: impl FnOnce()) {
    match DIVERSION.get() {
        Some(flag) => flag.store(true, Ordering::Relaxed),
        None => OutputFile::discard_all(end),
    }
}

#[cfg(unix)]
pub fn listen() -> io::Result<()> {
    use signal_hook::consts::signal::*;

    // Those that end a process, and that come from outside it.
    let fatal = [
        SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGVTALRM,
        SIGPROF,
    ];
    let ignores_hangup = ignored_signals() & 1 << (SIGHUP - 1) != 0;
    let wanted = (fatal.into_iter()).filter(|&signal| signal != SIGHUP || !ignores_hangup);
    let mut signals = signal_hook::iterator::Signals::new(wanted)?;
    let respond = |signal| {
        // A shell leaves its loop only if the program died of the signal.
        let die = || _ = signal_hook::low_level::emulate_default_handler(signal);
        match signal {
            SIGINT => on_ctrl_c(die),
            // A write past the limit on file sizes then fails, as it would on a full disk.
            SIGXFSZ => {}
            _ => on_ending(die),
        }
    };
    let thread = std::thread::Builder::new();
    thread
        .spawn(move || signals.forever().for_each(respond))
        .map(drop)
}

/// A bit for each signal that the process started out ignoring, as under `nohup`, if the system says.
#[cfg(unix)]
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    (mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())).unwrap_or(0)
}

#[cfg(not(unix))]
pub fn listen() -> io::Result<()> {
    /// What Unix shells report.
    const INTERRUPTED: i32 = 130;

    ctrlc::set_handler(|| on_ctrl_c(|| std::process::exit(INTERRUPTED))).map_err(io::Error::other)
}
