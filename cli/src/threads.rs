//! The threads that tests, checks and searches run on. No result depends on how many there are.

use std::fmt::Display;
use std::num::NonZero;
use std::{env, fs, panic, thread};

use qcvm_harness::Error;
use rayon::ThreadPoolBuilder;

use crate::failure::Outcome;

/// What the main thread has on Linux, so that a game may nest as deeply under any command.
const STACK_BYTES: usize = 8 << 20;
/// Under `ulimit -v`, what each thread needs for its arena, its world and its traces.
const ADDRESS_SPACE_FOR_A_THREAD: usize = 768 << 20;

/// Windows gives the main thread only 1 MiB of stack, so there the work gets a thread of its own.
pub fn with_full_stack(work: impl FnOnce() -> Outcome + Send) -> Outcome {
    if !cfg!(windows) {
        return work();
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work).map_err(cannot_start)?;
        thread
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

fn cannot_start(cause: impl Display) -> Error {
    Error::Usage(format!("cannot start a thread: {cause}"))
}

/// Does parallel work on as many threads as are wanted and can be had.
pub fn in_parallel(work: impl FnOnce() -> Outcome + Send) -> Outcome {
    on_threads(usize::MAX, work)
}

/// Likewise, but on no more than some number.
pub fn on_threads(most: usize, work: impl FnOnce() -> Outcome + Send) -> Outcome {
    let chosen = env::var("RAYON_NUM_THREADS")
        .ok()
        .and_then(|count| count.parse::<NonZero<usize>>().ok());
    let wanted = chosen
        .or_else(|| thread::available_parallelism().ok())
        .map_or(1, NonZero::get);
    let affordable = address_space().map_or(wanted, |bytes| bytes / ADDRESS_SPACE_FOR_A_THREAD);
    let builder = |count| {
        ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(STACK_BYTES)
    };
    let pool = builder(wanted.min(affordable).min(most).max(1))
        .build()
        .or_else(|_| builder(1).use_current_thread().build());
    pool.map_err(cannot_start)?.install(work)
}

/// The limit, where there is one and the system tells it.
fn address_space() -> Option<usize> {
    let limits = fs::read_to_string("/proc/self/limits").ok()?;
    let row = limits
        .lines()
        .find_map(|line| line.strip_prefix("Max address space"))?;
    row.split_whitespace().next()?.parse().ok()
}
