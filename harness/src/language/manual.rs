//! Every command: how it is parsed, and what `help` and completion know of it.

use super::command::{Action, Setting, View};
use super::motion::Motion;
use super::reader::Reader;
use crate::error::Result;
use crate::run::COMMANDS;

type Parser = fn(&mut Reader<'_>) -> Result<Action>;

pub(crate) struct Page {
    usage: &'static str,
    short: &'static str,
    summary: &'static str,
    example: &'static str,
    /// Reads what follows the name.
    pub(super) parse: Parser,
}

const fn page(
    usage: &'static str,
    short: &'static str,
    summary: &'static str,
    example: &'static str,
    parse: Parser,
) -> Page {
    Page {
        usage,
        short,
        summary,
        example,
        parse,
    }
}

#[rustfmt::skip]
pub(crate) const MANUAL: &[Page] = &[
    page("tick [N]", "t", "Play N more ticks", "tick 72",
        |line| Ok(Action::Go(Motion::Ticks(line.optional(|line| line.parsed("a whole number of ticks"))?.unwrap_or(1))))),
    page("wait TIME | until EXPR [within TIME]", "", "Play for a time, or until EXPR holds", "wait until player.health < 100 within 30s",
        |line| line.wait()),
    page("walk to ENT|PLACE [within TIME]", "", "Have the first player find a way there, and take it", "walk to find(targetname, \"gate\") within 10s",
        |line| line.walk()),
    page("continue", "c", "Play until something stops the game", "continue",
        |_| Ok(Action::Go(Motion::Continue))),
    page("call F(ARGS) [as ENT]", "", "Call a function in the game, with ENT as `self`", "call hurt(player, 10)",
        |line| line.invocation(false)),
    page("use ENT", "", "Fire an entity, with the player as activator", "use find(targetname, \"gate\")",
        |line| Ok(Action::Use(line.expression()?))),
    page("map NAME", "", "Start a new game, and a new history", "map e1m1",
        |line| Ok(Action::Map(line.text("the name of a map")?))),
    page("save FILE", "", "Write a saved game, between ticks", "save s0.sav",
        |line| Ok(Action::Save(line.text("the path of a .sav file")?))),
    page("load FILE", "", "Go on from a saved game, with a new history", "load s0.sav",
        |line| Ok(Action::Load(line.text("the path of a .sav file")?))),
    page("quickload", "", "Save and load, losing what the engine loses", "quickload",
        |_| Ok(Action::Quickload)),
    page("set CVAR VALUE", "", "Set a cvar; after `map`, for the spawn", "set skill 2",
        |line| Ok(Action::Set(line.name("the name of a cvar")?.into(), line.bytes("a value")?))),
    page("player [N] COMMAND", "", "Have a player act in the next tick", "player move 400 0 0",
        |line| line.player()),
    page("console TEXT", "", "Type at the server; it runs in the second tick", "console restart",
        |line| line.console()),
    page("input FILE", "", "Play an input file; its ticks count from now", "input walk.input",
        |line| Ok(Action::Input(line.text("the path of an input file")?))),
    page("spawn CLASSNAME [KEY VALUE]...", "", "Place an entity as a map would, as `spawned`", "spawn item_health origin '0 0 24'",
        |line| line.placement()),
    page("seed N", "", "Seed the random numbers, before the spawn", "seed 7",
        |line| Ok(Action::Configure(Setting::Seed(line.parsed("a whole number")?)))),
    page("rate N", "", "Set the ticks in a second, before the spawn", "rate 250",
        |line| Ok(Action::Configure(Setting::Rate(line.parsed("the ticks in a second")?)))),
    page("players N", "", "Set how many join, before the spawn", "players 2",
        |line| Ok(Action::Configure(Setting::Players(line.parsed("a number of players")?)))),
    page("slots N", "", "Make room for late joins, before the spawn", "slots 4",
        |line| Ok(Action::Configure(Setting::Slots(line.parsed("a number of client slots")?)))),
    page("engine NAME", "", "Choose the engine, before the spawn", "engine ironwail",
        |line| Ok(Action::Configure(Setting::Engine(line.parsed("quakespasm, ironwail, id or extended")?)))),
    page("break FUNCTION|FILE:LINE [if EXPR]", "b", "Stop there; alone, list what is set", "break hurt if amount > 10",
        |line| line.optional(|line| line.location())?.map_or(Ok(Action::Breakpoints), |location| Ok(Action::Break(location, line.clause("if")?)))),
    page("watch EXPR", "", "Stop when the value changes", "watch player.health",
        |line| Ok(Action::Watch(line.expression()?))),
    page("delete [N]", "d", "Remove a breakpoint or watch, or all", "delete 1",
        |line| Ok(Action::Delete(line.optional(|line| line.parsed("a breakpoint's number"))?))),
    page("step [F(ARGS) [as ENT]]", "s", "Run to the next line, into calls", "step hurt(player, 10)",
        |line| Ok(line.optional(|line| line.invocation(true))?.unwrap_or(Action::Go(Motion::Step)))),
    page("next", "n", "Run to the next line, over calls", "next",
        |_| Ok(Action::Go(Motion::Next))),
    page("finish", "", "Run until this function returns", "finish",
        |_| Ok(Action::Go(Motion::Finish))),
    page("stepi", "si", "Run one statement", "stepi",
        |_| Ok(Action::Go(Motion::StepStatement))),
    page("nexti", "ni", "Run one statement, over calls", "nexti",
        |_| Ok(Action::Go(Motion::NextStatement))),
    page("reverse-step", "rs", "Go back a line, into calls", "reverse-step",
        |_| Ok(Action::Go(Motion::ReverseStep))),
    page("reverse-next", "rn", "Go back a line, over calls", "reverse-next",
        |_| Ok(Action::Go(Motion::ReverseNext))),
    page("reverse-stepi", "rsi", "Go back one statement", "reverse-stepi",
        |_| Ok(Action::Go(Motion::ReverseStatement))),
    page("reverse-nexti", "rni", "Go back one statement, over calls", "reverse-nexti",
        |_| Ok(Action::Go(Motion::ReverseNextStatement))),
    page("reverse-continue", "rc", "Go back to a breakpoint or a watched write", "reverse-continue",
        |_| Ok(Action::Go(Motion::ReverseContinue))),
    page("goto TICK", "", "Go to the end of a tick, past breakpoints", "goto 100",
        |line| Ok(Action::Go(Motion::Goto(line.parsed("a tick's number")?)))),
    page("rewind TIME", "", "Go back, and drop the later history", "rewind 10s",
        |line| Ok(Action::Rewind(line.duration()?))),
    page("reload", "", "Replay the history under the latest code", "reload",
        |_| Ok(Action::Reload)),
    page("print EXPR", "p", "Show a value; the game never changes", "print vlen(player.velocity)",
        |line| Ok(Action::Look(View::Print(line.expression()?)))),
    page("let NAME = EXPR", "", "Give a value a name", "let door = find(classname, \"func_door\")",
        |line| line.binding()),
    page("locals", "", "Show the frame's parameters and locals", "locals",
        |_| Ok(Action::Look(View::Locals))),
    page("backtrace", "bt", "Show what is running, innermost first", "backtrace",
        |_| Ok(Action::Look(View::Backtrace))),
    page("frame [N]", "f", "Look from a frame of the backtrace", "frame 1",
        |line| Ok(Action::Look(View::Frame(line.optional(|line| line.parsed("a frame's number"))?)))),
    page("list [FUNCTION|FILE:LINE]", "l", "Show source lines", "list combat.qc:12",
        |line| Ok(Action::Look(View::List(line.optional(|line| line.location())?)))),
    page("disasm [FUNCTION]", "", "Show a function's statements", "disasm hurt",
        |line| Ok(Action::Look(View::Disassembly(line.optional(|line| line.text("a function"))?)))),
    page("entity EXPR", "", "Show an entity's fields that are set", "entity #12",
        |line| Ok(Action::Look(View::Entity(line.expression()?)))),
    page("entities [where EXPR]", "", "List entities, by their own fields", "entities where health > 0",
        |line| Ok(Action::Look(View::Entities(line.clause("where")?)))),
    page("globals", "", "Show the variables that are set", "globals",
        |_| Ok(Action::Look(View::Globals))),
    page("expect [always] EXPR | [no] EVENT", "", "Check a value, an event, or `no findings`", "expect sound \"doors/hydro1.wav\"",
        |line| Ok(Action::Expect(line.expectation()?))),
    page("snapshot NAME [brief]", "", "In a test, compare with a golden trace", "snapshot door-opens",
        |line| line.snapshot()),
    page("test NAME", "", "In a scenario file, start a test", "test the door opens",
        |line| line.title()),
    page("save-test FILE [last TIME]", "", "Write what was typed or played as a scenario", "save-test door.qct",
        |line| line.save_test()),
    page("save-input FILE", "", "Write the players' history as an input file", "save-input bug.input",
        |line| Ok(Action::SaveInput(line.text("the path of an input file")?))),
    page("help [COMMAND|expressions]", "h", "Explain, with an example", "help break",
        |line| Ok(Action::Help(line.optional(|line| line.topic())?))),
    page("quit", "q", "Leave", "quit",
        |_| Ok(Action::Quit)),
];

const EXPRESSIONS: &str = "expressions";
const ABOUT_EXPRESSIONS: &str = "\
Expressions are QuakeC's, with its precedence: `&` and `|` bind like `*`, and `!` takes in comparisons.
  1.5  '0 0 24'  \"text\"  #12            a number, a vector, a string, an entity
  amount  time  self.origin_z           locals, globals and fields
  player  player2  tick                 the players' entities, and the current tick
  vlen(player.velocity)                 a call, made in a copy of the game
  find(classname, \"func_door\")          the first entity with that value
  count(classname, \"func_door\")         how many have it
  count(where health > 0)               the same by a condition, as `find` can too
  sum(health where takedamage)          a total over those entities
  player.health = 50                    changes the game, and drops later history";

impl Page {
    pub(crate) fn name(&self) -> &'static str {
        self.usage.split(' ').next().unwrap_or_default()
    }
}

pub(crate) fn find(word: &str) -> Option<&'static Page> {
    let is_word = |name: &str| !name.is_empty() && name.eq_ignore_ascii_case(word);
    MANUAL
        .iter()
        .find(|page| is_word(page.name()) || is_word(page.short))
}

pub(crate) fn topics() -> impl Iterator<Item = &'static str> {
    MANUAL.iter().map(Page::name).chain([EXPRESSIONS])
}

pub(super) fn topic(word: &str) -> Option<&'static str> {
    (find(word).map(Page::name)).or(word
        .eq_ignore_ascii_case(EXPRESSIONS)
        .then_some(EXPRESSIONS))
}

pub(crate) fn help(topic: Option<&str>) -> Vec<String> {
    let Some(topic) = topic else {
        let row = |usage: &str, summary: &str| format!("{usage:37} {summary}");
        let rows = MANUAL.iter().map(|page| row(page.usage, page.summary));
        let closing = [
            row("LVALUE = EXPR", "Change the game; later history is dropped"),
            "Example: `break hurt`, `continue`, `backtrace`, then `reverse-step`.".into(),
        ];
        return rows.chain(closing).collect();
    };
    let Some(page) = find(topic) else {
        return ABOUT_EXPRESSIONS.lines().map(str::to_owned).collect();
    };
    let mut lines = vec![page.usage.to_owned(), format!("  {}.", page.summary)];
    if !page.short.is_empty() {
        lines.push(format!("  Short form: {}", page.short));
    }
    if topic == "player" {
        let row = |(name, usage)| format!("    {name} {usage}").trim_end().to_owned();
        lines.extend(COMMANDS.map(row));
        lines.push("  In place of X Y Z, an entity or a vector will do: player look at dog".into());
    }
    lines.push(format!("  Example: {}", page.example));
    lines
}
