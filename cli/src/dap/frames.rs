//! The call stack, and the text that each frame is in. A frame's id is its place in the backtrace.

use qcvm_harness::vm::{Function, FunctionInfo};
use qcvm_harness::world::Step;

use super::Debuggee;
use super::client::Client;
use super::request::{SourceArguments, StackTraceArguments};
use super::response::{Answer, Body, Source, StackFrame};

/// A text that is not on disk, which the editor asks for by number.
#[derive(Clone, Copy)]
pub enum Document {
    /// The file that this function is the first of.
    File(Function),
    Disassembly(Function),
}

impl Document {
    /// 0 means a file on disk.
    pub fn from_reference(reference: u32) -> Option<Self> {
        match (Function(reference / 2), reference % 2) {
            (Function::NULL, 0) => None,
            (function, 0) => Some(Self::File(function)),
            (function, _) => Some(Self::Disassembly(function)),
        }
    }

    fn reference(self) -> u32 {
        match self {
            Self::File(function) => function.0 * 2,
            Self::Disassembly(function) => function.0 * 2 + 1,
        }
    }
}

impl Debuggee {
    pub fn stack_trace(&self, arguments: StackTraceArguments, client: &Client) -> Answer {
        let plain = |id, name, presentation_hint| StackFrame {
            id,
            name,
            presentation_hint,
            ..StackFrame::default()
        };
        let mut frames = Vec::new();
        for (id, step) in (1..).zip(self.session.world().backtrace()) {
            frames.push(match step {
                Step::Function {
                    function,
                    name,
                    statement,
                    ..
                } => {
                    let (source, line) = self.source_of(function, statement)?;
                    StackFrame {
                        source: Some(source),
                        line: client.line(line),
                        column: client.first_column(),
                        ..plain(id, name, "normal")
                    }
                }
                _ => plain(id, step.to_string(), "label"),
            });
        }
        // An editor shows variables only for a frame, so there is one even between ticks.
        let world = self.session.world();
        let name = match (world.has_level(), frames.is_empty()) {
            (true, true) => format!("[end of tick {}]", world.current_tick()),
            (true, false) => format!("[tick {}]", world.current_tick()),
            (false, _) => "[no level]".into(),
        };
        let total_frames = frames.len() + 1;
        frames.push(plain(total_frames, name, "subtle"));
        let levels = arguments.levels.filter(|&levels| levels > 0);
        let later = frames.into_iter().skip(arguments.start_frame.unwrap_or(0));
        let stack_frames = later.take(levels.unwrap_or(usize::MAX)).collect();
        Ok(Body::StackTrace {
            stack_frames,
            total_frames,
        })
    }

    /// The session's number for the frame that a request names, if that runs QuakeC.
    pub fn frame_with_id(&self, id: Option<usize>) -> Answer<Option<usize>> {
        let Some(id) = id else {
            return Ok(None);
        };
        let world = self.session.world();
        let steps = world.backtrace();
        match steps.get(id.wrapping_sub(1)) {
            Some(Step::Function { depth, .. }) => Ok(Some(world.vm().depth() - 1 - depth)),
            _ if (1..=steps.len() + 1).contains(&id) => Ok(None),
            _ => Err(format!("there is no frame {id}").into()),
        }
    }

    /// Has expressions see this frame, or else the innermost.
    pub fn select(&mut self, frame: Option<usize>) -> Answer<()> {
        match frame {
            Some(frame) => self.session.select_frame(frame)?,
            None => _ = self.session.select_frame(0),
        }
        Ok(())
    }

    pub fn function_info(&self, function: Function) -> Answer<&FunctionInfo> {
        let program = self.session.world().game().program();
        Ok(program
            .function(function)
            .ok_or("there is no such source")?)
    }

    /// The source and the line of a statement, or failing those its place in a disassembly.
    fn source_of(&self, function: Function, statement: usize) -> Answer<(Source, u32)> {
        let (symbols, info) = (self.session.symbols(), self.function_info(function)?);
        let line = symbols.line(function, statement);
        let Some(line) = line.filter(|_| symbols.source_lines(&info.file).is_some()) else {
            let (listing, number) = (symbols.disassemble(function), statement.to_string());
            let is_it = |text: &String| text.split_whitespace().next() == Some(&number);
            let source = Source {
                name: Some(format!("{}.disasm", info.name)),
                path: None,
                source_reference: Some(Document::Disassembly(function).reference()),
            };
            return Ok((
                source,
                listing.iter().position(is_it).unwrap_or(0) as u32 + 1,
            ));
        };
        let mut source = Source {
            name: Some(info.file.clone()),
            ..Source::default()
        };
        match symbols.source_path(&info.file).map(std::path::absolute) {
            Some(path) => source.path = Some(path?.to_string_lossy().into()),
            None => {
                let first = (symbols.functions()).find(|(_, other)| other.file == info.file);
                let first = first.map_or(function, |(first, _)| first);
                source.source_reference = Some(Document::File(first).reference());
            }
        }
        Ok((source, line))
    }

    pub fn source_text(&self, arguments: SourceArguments) -> Answer {
        let reference = arguments.source.and_then(|source| source.source_reference);
        let reference = reference.or(arguments.source_reference).unwrap_or(0);
        let symbols = self.session.symbols();
        let content = match Document::from_reference(reference) {
            Some(Document::File(function)) => symbols
                .source_lines(&self.function_info(function)?.file)
                .map(|lines| lines.join("\n")),
            Some(Document::Disassembly(function)) => {
                self.function_info(function)?;
                Some(symbols.disassemble(function).join("\n"))
            }
            None => None,
        };
        let content = content.ok_or("there is no such source")? + "\n";
        Ok(Body::Source { content })
    }
}
