//! `qcvm dap`: the debugger behind the Debug Adapter Protocol.
//!
//! One thread reads requests into the inbox. The other answers them in order, and plays the game
//! whenever the inbox is empty and the editor has asked for that.

mod breakpoints;
mod client;
mod console;
mod frames;
mod inbox;
mod launch;
mod request;
mod response;
mod running;
mod variables;

use std::io;

use clap::Args;
use qcvm_harness::live::Server;
use qcvm_harness::testing::Expectations;
use qcvm_harness::{Error, Session};

use crate::failure::Outcome;
use crate::flags::ProjectFlags;
use breakpoints::Breakpoints;
use client::Client;
use inbox::{Inbox, Message};
use request::Request;
use response::{Answer, Body, Event, Thread};
use running::Task;
use variables::Handles;

/// A game has one thread.
const THREAD: u32 = 1;

const CAPABILITIES: [&str; 11] = [
    "supportsConfigurationDoneRequest",
    "supportsFunctionBreakpoints",
    "supportsConditionalBreakpoints",
    "supportsDataBreakpoints",
    "supportsStepBack",
    "supportsSteppingGranularity",
    "supportsSetVariable",
    "supportsEvaluateForHovers",
    "supportsCompletionsRequest",
    "supportsExceptionInfoRequest",
    "supportsTerminateRequest",
];

/// Serves the debugger to an editor, over the Debug Adapter Protocol on standard input and output
///
/// VS Code, Neovim or Zed starts this itself, and names the game in its launch configuration.
/// docs/editors.md has the set-up for each.
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm dap")]
pub struct Arguments {}

/// A launched game, and what the editor knows of it.
struct Debuggee {
    session: Session,
    expectations: Expectations,
    /// It is there if real clients play the session.
    server: Option<Server>,
    inbox: Inbox,
    breakpoints: Breakpoints,
    handles: Handles,
    /// What the game is to do once no request is waiting.
    task: Option<Task>,
    /// What it is to do when the editor has set its breakpoints.
    first_task: Option<Task>,
    /// The tick at whose end `continue` stops.
    last_tick: Option<u64>,
    /// "Run without debugging": nothing stops the game, and its end is the session's.
    only_runs: bool,
}

pub fn execute(given: &ProjectFlags) -> Outcome {
    let inbox = Inbox::listen(io::stdin());
    let mut client = Client::default();
    let mut debuggee: Option<Debuggee> = None;
    loop {
        let is_idle = debuggee.as_ref().is_none_or(|game| game.task.is_none());
        match inbox.take(is_idle) {
            Some(Message::Request(request)) => {
                let answer = answer(&request, &mut debuggee, &mut client, &inbox, given);
                client.respond(&request, answer);
                if request.command == "disconnect" {
                    return Ok(client.check()?);
                }
            }
            Some(Message::Garbled(problem)) => {
                client.output("console", &format!("A message was ignored: {problem}"));
            }
            Some(Message::Closed(None)) => return Ok(()),
            Some(Message::Closed(Some(problem))) => {
                let problem = format!("cannot read the editor's requests: {problem}");
                return Err(Error::Usage(problem).into());
            }
            None => debuggee.iter_mut().for_each(|game| game.work(&mut client)),
        }
        if let Some(game) = debuggee.as_ref().filter(|game| game.task.is_none())
            && let Some(server) = &game.server
        {
            server.show(&game.session)?;
        }
        client.check()?;
    }
}

fn answer(
    request: &Request,
    debuggee: &mut Option<Debuggee>,
    client: &mut Client,
    inbox: &Inbox,
    given: &ProjectFlags,
) -> Answer {
    match (request.command.as_str(), debuggee.as_mut()) {
        ("initialize", _) => {
            client.initialize(request.arguments()?)?;
            Ok(Body::Capabilities(
                CAPABILITIES.map(|name| (name, true)).into(),
            ))
        }
        ("launch", Some(_)) => Err("a game has already been launched".into()),
        ("launch", None) => {
            *debuggee = Some(Debuggee::launch(
                request.arguments()?,
                client,
                inbox,
                given,
            )?);
            // Breakpoints can only be placed in a program, so they are not asked for earlier.
            client.after_response(Event::Initialized);
            Ok(Body::Empty {})
        }
        ("attach", _) => Err("qcvm plays the game itself; use a `launch` configuration".into()),
        ("threads", _) => Ok(Body::Threads {
            threads: [Thread {
                id: THREAD,
                name: "QuakeC",
            }],
        }),
        ("disconnect" | "setExceptionBreakpoints", _) => Ok(Body::Empty {}),
        ("terminate", _) => {
            *debuggee = None;
            client.after_response(Event::Terminated);
            Ok(Body::Empty {})
        }
        (_, None) => Err("no game has been launched".into()),
        ("configurationDone", Some(game)) => Ok(game.begin()),
        ("setBreakpoints", Some(game)) => game.set_line_breakpoints(request.arguments()?, client),
        ("setFunctionBreakpoints", Some(game)) => {
            game.set_function_breakpoints(request.arguments()?, client)
        }
        ("dataBreakpointInfo", Some(game)) => game.data_breakpoint_info(request.arguments()?),
        ("setDataBreakpoints", Some(game)) => game.set_data_breakpoints(request.arguments()?),
        ("pause", Some(game)) => Ok(game.pause()),
        ("stackTrace", Some(game)) => game.stack_trace(request.arguments()?, client),
        ("source", Some(game)) => game.source_text(request.arguments()?),
        ("exceptionInfo", Some(game)) => game.exception_info(),
        ("scopes", Some(game)) => game.scopes(request.arguments()?),
        ("variables", Some(game)) => game.variables(request.arguments()?),
        ("setVariable", Some(game)) => game.set_variable(request.arguments()?, client),
        ("evaluate", Some(game)) => game.evaluate(request.arguments()?, client),
        ("completions", Some(game)) => game.completions(request.arguments()?, client),
        (command, Some(game)) => game.resume(command, request.arguments()?),
    }
}
