//! The call stack, and the text that each frame is in. A frame's id is its place in the backtrace.

use qcvm_harness::vm::{Function, FunctionInfo};
use qcvm_harness::world::Step;
use serde_json::{Value, json};

use super::Debuggee;
use super::client::Client;
use super::request::{Answer, Fields};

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
    pub fn stack_trace(&self, arguments: Fields<'_>, client: &Client) -> Answer {
        let label =
            |name| json!({"name": name, "line": 0, "column": 0, "presentationHint": "label"});
        let mut frames = Vec::new();
        for step in self.session.world().backtrace() {
            frames.push(match step {
                Step::Function {
                    function,
                    name,
                    statement,
                    ..
                } => {
                    let (source, line) = self.source_of(function, statement)?;
                    let (line, column) = (client.line(line), client.first_column());
                    json!({"name": name, "source": source, "line": line, "column": column})
                }
                _ => label(step.to_string()),
            });
        }
        // An editor shows variables only for a frame, so there is one even between ticks.
        let world = self.session.world();
        let name = match (world.has_level(), frames.is_empty()) {
            (true, true) => format!("[end of tick {}]", world.current_tick()),
            (true, false) => format!("[tick {}]", world.current_tick()),
            (false, _) => "[no level]".into(),
        };
        frames.push(json!({"name": name, "line": 0, "column": 0, "presentationHint": "subtle"}));
        for (id, frame) in (1..).zip(&mut frames) {
            frame["id"] = json!(id);
        }
        let start = arguments.optional_number("startFrame")?.unwrap_or(0);
        let levels = arguments.optional_number("levels")?;
        let levels = levels.filter(|&levels| levels > 0).unwrap_or(usize::MAX);
        let wanted: Vec<_> = frames.iter().skip(start).take(levels).collect();
        Ok(json!({"stackFrames": wanted, "totalFrames": frames.len()}))
    }

    /// The session's number for the frame that a request names, if that runs QuakeC.
    pub fn frame_in(&self, arguments: Fields<'_>) -> Answer<Option<usize>> {
        let Some(id) = arguments.optional_number::<usize>("frameId")? else {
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
    fn source_of(&self, function: Function, statement: usize) -> Answer<(Value, u32)> {
        let (symbols, info) = (self.session.symbols(), self.function_info(function)?);
        let line = symbols.line(function, statement);
        let Some(line) = line.filter(|_| symbols.source_lines(&info.file).is_some()) else {
            let (listing, number) = (symbols.disassemble(function), statement.to_string());
            let is_it = |text: &String| text.split_whitespace().next() == Some(&number);
            let source = json!({
                "name": format!("{}.disasm", info.name),
                "sourceReference": Document::Disassembly(function).reference(),
            });
            return Ok((
                source,
                listing.iter().position(is_it).unwrap_or(0) as u32 + 1,
            ));
        };
        let mut source = json!({"name": info.file});
        match symbols.source_path(&info.file).map(std::path::absolute) {
            Some(path) => source["path"] = path?.to_string_lossy().into(),
            None => {
                let first = (symbols.functions()).find(|(_, other)| other.file == info.file);
                let first = first.map_or(function, |(first, _)| first);
                source["sourceReference"] = Document::File(first).reference().into();
            }
        }
        Ok((source, line))
    }

    pub fn source_text(&self, arguments: Fields<'_>) -> Answer {
        let reference = match arguments
            .part("source")
            .optional_number("sourceReference")?
        {
            Some(reference) => reference,
            None => arguments.number("sourceReference")?,
        };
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
        Ok(json!({"content": content.ok_or("there is no such source")? + "\n"}))
    }
}
