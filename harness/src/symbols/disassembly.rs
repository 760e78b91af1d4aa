//! Statements as text: names for operands, constants in place, labels and source lines.

use std::ops::Range;

use qcvm_vm::{Body, Function, Global, Opcode, Operand, Type};

use super::layout;
use super::{RESERVED_WORDS, Symbols, is_named};

const AXES: [&str; 3] = ["_x", "_y", "_z"];

/// Of one function's listing, which is held whole.
const MAX_BYTES: usize = 64 << 20;

/// The name of a variable, or of the component of it that an operand of this type means.
fn part_of(name: &str, whole: Type, place: u32, kind: Type) -> String {
    let is_component = whole == Type::Vector && (place > 0 || kind == Type::Float);
    let axis = AXES.get(place as usize).filter(|_| is_component);
    format!("{name}{}", axis.unwrap_or(&""))
}

impl Symbols {
    /// A function's heading and statements, a line each.
    pub fn disassemble(&self, function: Function) -> Vec<String> {
        self.disassemble_at(function, None)
    }

    /// With an arrow at one statement.
    pub(crate) fn disassemble_at(&self, function: Function, current: Option<usize>) -> Vec<String> {
        let owner = self.layout.owner(function);
        if owner != function
            && current.is_none()
            && let [Some(own), Some(other)] =
                [function, owner].map(|function| self.program().function(function))
        {
            return vec![format!(
                "{}  // the same statements as {}",
                own.name, other.name
            )];
        }
        let mut lines = vec![self.heading(function)];
        lines.extend(self.listing(function, 0..usize::MAX, current));
        lines
    }

    fn heading(&self, function: Function) -> String {
        let Some(info) = self.program().function(function) else {
            return format!("<function {}>", function.0);
        };
        if let Body::Builtin(number) = info.body {
            let known = self.game.builtin(function).map(|builtin| builtin.signature);
            return format!(
                "{} = #{number}  // {}",
                info.name,
                known.unwrap_or("unknown builtin")
            );
        }
        let parameters = self.locals(function).iter().take(info.parameters.len());
        let parameters: Vec<String> = parameters
            .map(|local| format!("{} {}", local.kind, local.name))
            .collect();
        let comment = if info.file.is_empty() { "" } else { "  // " };
        format!(
            "{}({}){comment}{}",
            info.name,
            parameters.join(", "),
            info.file
        )
    }

    /// Those of a function's statements that are in a range.
    pub(crate) fn listing(
        &self,
        function: Function,
        wanted: Range<usize>,
        current: Option<usize>,
    ) -> Vec<String> {
        let (program, all) = (self.program(), self.statements(function));
        let file = program.function(function).map_or("", |info| &info.file);
        let target = |index: usize| program.statements()[index].jump_target(index);
        let mut labels: Vec<usize> = all
            .clone()
            .filter_map(target)
            .filter(|target| all.contains(target))
            .collect();
        labels.sort_unstable();
        labels.dedup();
        let label = |index: usize| Some(format!("L{}", labels.binary_search(&index).ok()? + 1));
        let mut bytes = 0;
        let (mut lines, mut last_line) = (Vec::new(), None);
        for index in wanted.start.max(all.start)..wanted.end.min(all.end) {
            if bytes > MAX_BYTES {
                lines.push(format!(
                    "          // the rest passes the limit of {} MiB for a function",
                    MAX_BYTES >> 20
                ));
                break;
            }
            let listed = lines.len();
            lines.extend(label(index).map(|label| format!("{label}:")));
            if let Some(line) = self
                .line(function, index)
                .filter(|&line| last_line.replace(line) != Some(line))
            {
                let text = self
                    .source_line(file, line)
                    .map(|text| format!(": {}", text.trim()));
                lines.push(format!(
                    "          // line {line}{}",
                    text.unwrap_or_default()
                ));
            }
            let statement = program.statements()[index];
            let returns = matches!(statement.opcode, Opcode::Return | Opcode::Done);
            let mut operands = String::new();
            for (role, offset) in layout::operands(&statement) {
                let (joint, operand) = match (role, target(index)) {
                    (Operand::Read(_), _) if returns && offset == 0 => continue,
                    (Operand::Read(kind), _) => (", ", self.operand(function, offset, kind)),
                    (Operand::Write(kind), _) => (" -> ", self.operand(function, offset, kind)),
                    (Operand::Jump, Some(target)) => {
                        (", ", label(target).unwrap_or_else(|| target.to_string()))
                    }
                    _ => continue,
                };
                operands += if operands.is_empty() { "" } else { joint };
                operands += &operand;
            }
            let arrow = if current == Some(index) { "=>" } else { "" };
            let line = format!(
                "{arrow:2}{index:6}  {:10} {operands}",
                statement.opcode.mnemonic()
            );
            lines.push(line.trim_end().to_owned());
            bytes += lines[listed..].iter().map(String::len).sum::<usize>();
        }
        lines
    }

    fn operand(&self, function: Function, offset: u32, kind: Type) -> String {
        let locals = self.locals(function);
        match locals[..locals.partition_point(|local| local.offset <= offset)].last() {
            Some(local)
                if offset >= RESERVED_WORDS
                    && offset - local.offset < local.kind.words() as u32 =>
            {
                part_of(&local.name, local.kind, offset - local.offset, kind)
            }
            _ => self.shared_operand(offset, kind),
        }
    }

    /// An operand that is no function's local.
    pub(super) fn shared_operand(&self, offset: u32, kind: Type) -> String {
        if (1..RESERVED_WORDS).contains(&offset) {
            let (register, place) = ((offset - 1) / 3, (offset - 1) % 3);
            let name = register
                .checked_sub(1)
                .map_or("RESULT".into(), |index| format!("ARG{index}"));
            return part_of(&name, Type::Vector, place, Type::Void);
        }
        let vm = self.constants();
        let (word, definition) = (self.word(offset), self.definition_at(offset));
        match definition {
            Some(global) if is_named(global) && global.kind == Type::Field => {
                format!(".{}", global.name)
            }
            // Equal constants share a word, so the name of one would often be the wrong one.
            Some(global)
                if is_named(global)
                    && (word.written
                        || global.saved
                        || matches!(global.kind, Type::Entity | Type::Function)) =>
            {
                part_of(&global.name, global.kind, offset - global.offset, kind)
            }
            _ if word.written => format!("temp{offset}"),
            _ => {
                let declared = definition.map(|global| global.kind);
                let kind = match (kind, declared) {
                    // Compilers pass any one word with the statement for floats or for vectors.
                    (Type::Void | Type::Float | Type::Vector, Some(Type::String)) => Type::String,
                    (Type::Void, declared) => declared.unwrap_or(Type::Float),
                    _ => kind,
                };
                let words = [0, 1, 2].map(|place| vm.get(Global::at(offset.saturating_add(place))));
                let text = self.layout.spell(vm, kind, &words);
                match kind {
                    Type::Vector => format!("'{text}'"),
                    Type::Function if words[0] != 0 => text.trim_end_matches("()").to_owned(),
                    _ => text,
                }
            }
        }
    }
}
