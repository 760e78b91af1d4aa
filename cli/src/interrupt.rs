//! Ctrl-C, which must leave no draft of a file behind.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use qcvm_harness::OutputFile;

/// Set by a prompt, where Ctrl-C stops the game and not the program.
static DIVERSION: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on, Ctrl-C only raises the flag that this gives.
pub fn divert() -> Arc<AtomicBool> {
    DIVERSION.get_or_init(Arc::default).clone()
}

fn on_ctrl_c(end: impl FnOnce()) {
    match DIVERSION.get() {
        Some(flag) => flag.store(true, Ordering::Relaxed),
        None => OutputFile::discard_all(end),
    }
}

#[cfg(unix)]
pub fn listen() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    let respond = |signal| {
        // A shell leaves its loop only if the program died of the signal.
        let die = || _ = signal_hook::low_level::emulate_default_handler(signal);
        match signal {
            SIGINT => on_ctrl_c(die),
            SIGTERM => OutputFile::discard_all(die),
            // A write past the limit on file sizes then fails, as it would on a full disk.
            _ => {}
        }
    };
    let thread = std::thread::Builder::new();
    thread
        .spawn(move || signals.forever().for_each(respond))
        .map(drop)
}

#[cfg(not(unix))]
pub fn listen() -> io::Result<()> {
    /// What Unix shells report.
    const INTERRUPTED: i32 = 130;

    ctrlc::set_handler(|| on_ctrl_c(|| std::process::exit(INTERRUPTED))).map_err(io::Error::other)
}
