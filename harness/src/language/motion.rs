//! Where the debugger can be told to go, and to stop.

/// A way to move. Without line numbers, each statement counts as a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Past this many ends of ticks, not counting a spawn that has yet to start.
    Ticks(u64),
    /// Until something stops the game.
    Continue,
    /// To the next line, into calls.
    Step,
    /// To the next line of the selected frame, or of a caller.
    Next,
    /// Until the selected frame has returned.
    Finish,
    /// To the next statement.
    StepStatement,
    /// To the next statement of the selected frame, or of a caller.
    NextStatement,
    /// To the last start of a line.
    ReverseStep,
    /// To the last start of a line of the selected frame, or of a caller.
    ReverseNext,
    /// To the last statement.
    ReverseStatement,
    /// To the last statement of the selected frame, or of a caller.
    ReverseNextStatement,
    /// To the last breakpoint, or to just before the last change of a watched value.
    ReverseContinue,
    /// To the end of a tick, earlier or later, past any breakpoint.
    Goto(u64),
}

/// A place in a program, as a user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// A function or a builtin, by name.
    Function(String),
    /// A line of a source file, or else the next one that has statements.
    Line(String, u32),
}
