//! Tests of the harness and of the `qcvm` binary, with a module for each feature.

mod adapter;
mod changes;
mod check;
mod command_line;
mod conformance;
mod damage;
mod debugger;
mod editors;
mod engines;
mod everyday;
mod formats;
mod growth;
mod inspection;
mod layout;
mod live;
mod manual;
mod playtest;
mod report;
mod routes;
mod stored;
mod support;
mod testing;
mod vscode;
