//! One module for each command: its `Arguments`, which only the command line gives, and its
//! `Options`, which `qcvm.toml` can give too.

mod builtins;
mod call;
mod check;
mod completions;
mod demo;
mod diff;
mod disasm;
mod files;
mod init;
mod inspect;
mod map;
mod playtest;
mod repl;
mod run;
mod scenario_files;
pub mod serve;
mod solve;
mod test;

use clap::{Parser, Subcommand};
use qcvm_harness::route::MAX_THREADS;

use crate::failure::{Failure, Outcome};
use crate::flags::{NoOptions, ProjectFlags, Table};
use crate::render::problems::ProblemFlags;
use crate::threads::{in_parallel, on_threads};
use crate::{CommandLine, dap, watch};

#[derive(Subcommand)]
pub enum Command {
    Run(Box<run::Arguments>),
    Call(call::Arguments),
    Repl(Box<repl::Arguments>),
    Serve(Box<serve::Arguments>),
    Dap(dap::Arguments),
    Inspect(inspect::Arguments),
    Disasm(disasm::Arguments),
    Builtins(builtins::Arguments),
    Test(Box<test::Arguments>),
    Diff(Box<diff::Arguments>),
    Init(init::Arguments),
    Map(Box<map::Arguments>),
    Demo(demo::Arguments),
    Files(files::Arguments),
    Check(Box<check::Arguments>),
    Playtest(Box<playtest::Arguments>),
    Solve(Box<solve::Arguments>),
    Completions(completions::Arguments),
}

/// The tables that `qcvm.toml` may have.
pub const TABLES: &[Table] = &[
    Table::of::<run::Options>("run"),
    Table::of::<NoOptions>("call"),
    Table::of::<NoOptions>("repl"),
    Table::of::<serve::Options>("serve"),
    Table::of::<NoOptions>("dap"),
    Table::of::<inspect::Options>("inspect"),
    Table::of::<NoOptions>("disasm"),
    Table::of::<test::Options>("test"),
    Table::of::<diff::Options>("diff"),
    Table::of::<NoOptions>("init"),
    Table::of::<map::Options>("map"),
    Table::of::<demo::Options>("demo"),
    Table::of::<files::Options>("files"),
    Table::of::<check::Options>("check"),
    Table::of::<playtest::Options>("playtest"),
    Table::of::<solve::Options>("solve"),
];

impl Command {
    pub fn execute(self, flags: &ProjectFlags) -> Outcome {
        let (problems, is_repeated) = match &self {
            Self::Test(it) => (it.problems, it.watch.watch),
            Self::Check(it) => (it.problems, it.watch.watch),
            Self::Diff(it) => (ProblemFlags::default(), it.watch.watch),
            _ => Default::default(),
        };
        let once = |command: Self, flags: &ProjectFlags| {
            command.execute_once(flags).inspect_err(|failure| {
                if let Failure::Harness(error) = failure {
                    _ = problems.tell_error(error);
                }
            })
        };
        match is_repeated {
            // A command uses up its arguments, so they are read again for each run.
            true => watch::repeat(|it| once(CommandLine::parse().command, &flags.watched_by(it))),
            false => once(self, flags),
        }
    }

    fn execute_once(self, flags: &ProjectFlags) -> Outcome {
        let context = |command| flags.context(command);
        match self {
            Self::Run(it) => run::execute(*it, &context("run")?),
            Self::Call(it) => call::execute(it, &context("call")?),
            Self::Repl(it) => repl::execute(*it, &context("repl")?),
            Self::Serve(it) => serve::execute(*it, &context("serve")?),
            Self::Dap(_) => dap::execute(flags),
            Self::Inspect(it) => inspect::execute(it, &context("inspect")?),
            Self::Disasm(it) => disasm::execute(it, &context("disasm")?),
            Self::Builtins(it) => builtins::execute(&it),
            Self::Test(it) => in_parallel(|| test::execute(*it, &context("test")?)),
            Self::Diff(it) => diff::execute(*it, &context("diff")?),
            Self::Init(it) => in_parallel(|| init::execute(&it, flags)),
            Self::Map(it) => map::execute(*it, &context("map")?),
            Self::Demo(it) => demo::execute(it, &context("demo")?),
            Self::Files(it) => files::execute(it, &context("files")?),
            Self::Check(it) => in_parallel(|| check::execute(*it, &context("check")?)),
            Self::Playtest(it) => in_parallel(|| playtest::execute(*it, &context("playtest")?)),
            Self::Solve(it) => on_threads(MAX_THREADS, || solve::execute(*it, &context("solve")?)),
            Self::Completions(it) => completions::execute(&it),
        }
    }
}
