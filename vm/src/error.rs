//! What can go wrong while a program is read, and while it runs.

use thiserror::Error;

/// Why a file is not a program, or not that program's line table.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum LoadError {
    #[error("the file has {length} bytes, too few for the {needed}-byte header of a program")]
    TooShort { length: usize, needed: usize },
    #[error("the program has version {0}, and only 3, 6 and 7 are known")]
    Version(i32),
    #[error("the program cannot be run, since it has {0}")]
    Unsupported(&'static str),
    #[error("the header gives a negative {what}: {value}")]
    Negative { what: String, value: i32 },
    #[error(
        "the {section} section ({count} entries at offset {offset}) runs past the end of the \
         file, which has {length} bytes"
    )]
    Section {
        section: &'static str,
        offset: usize,
        count: usize,
        length: usize,
    },
    #[error("the program has {count} {what}, and the limit is {limit}")]
    TooMany {
        what: &'static str,
        count: usize,
        limit: usize,
    },
    #[error("{table} {index}: {problem}")]
    Entry {
        table: &'static str,
        index: usize,
        problem: String,
    },
    #[error("the line table {0}")]
    Lines(&'static str),
}

/// Why a running program cannot go on.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Fault {
    #[error("call of a null function")]
    NullFunction,
    #[error("call of function {index}, which is out of range: the program has {count} functions")]
    BadFunction { index: i32, count: usize },
    #[error("entity {index} is out of range: there are {count} entities")]
    BadEntity { index: i32, count: usize },
    #[error("field offset {offset} is out of range: an entity has {words} words")]
    BadField { offset: i32, words: usize },
    #[error(
        "pointer {0:#x} is out of range: it points to no field, global or other memory of the program"
    )]
    BadPointer(u32),
    #[error("array index {index} is out of range: it must be at least {first} and less than {end}")]
    BadIndex { index: i64, first: i64, end: i64 },
    #[error("string offset {0} is out of range")]
    BadString(i32),
    #[error("assignment to a field of the world entity")]
    WorldAssignment,
    #[error("stack overflow: the call depth reached {0}")]
    CallDepth(usize),
    #[error("stack overflow: the locals of the running functions take more than {0} words")]
    LocalsOverflow(usize),
    #[error("runaway loop: more than {0} statements in one call from the engine")]
    Runaway(u64),
    #[error("runaway loop: the calls from the engine used up their budget of {0} statements")]
    Budget(u64),
    #[error("execution ran past the last statement of the program")]
    PastEnd,
    #[error("a frame function needs `self`, `time`, `.nextthink`, `.frame` and `.think`")]
    NoFrameFields,
    #[error("there is no room for more than {0} entities")]
    TooManyEntities(usize),
    #[error("the strings made while running take more than {0} bytes")]
    StringSpace(usize),
    #[error("a string is longer than the limit of {0} bytes")]
    LongString(usize),
}
