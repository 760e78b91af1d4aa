//! The constants that a program's statements can use.

use std::collections::BTreeSet;

use qcvm_vm::Type;

use super::Symbols;

/// Any number of globals can point into one long text.
const LONGEST_TEXT: usize = 4096;
const MAX_BYTES: usize = 16 << 20;

impl Symbols {
    /// The texts in its globals. The string table would not do: it has the names of definitions
    /// too, and compilers store one text as the end of another.
    pub(crate) fn texts(&self) -> &BTreeSet<Vec<u8>> {
        self.texts.get_or_init(|| {
            let program = self.program();
            let may_be_text =
                |offset| (self.layout.defined_type(offset)).is_none_or(|kind| kind == Type::String);
            let words = (0..).zip(program.initial_globals());
            let starts: BTreeSet<_> = words
                .filter_map(|(offset, &word)| may_be_text(offset).then_some(word as usize))
                .collect();
            let texts = starts.into_iter().filter_map(|start| {
                let rest = program.string_table().get(start..)?;
                let length = rest.iter().take(LONGEST_TEXT).position(|&byte| byte == 0);
                Some(&rest[..length.unwrap_or(rest.len().min(LONGEST_TEXT))])
            });
            let mut bytes = 0;
            let within_limit = texts.take_while(|text| {
                bytes += text.len();
                bytes <= MAX_BYTES
            });
            within_limit.map(<[u8]>::to_vec).collect()
        })
    }

    /// Whether this names a global that nothing changes.
    pub(crate) fn is_constant(&self, name: &str) -> bool {
        self.global(name)
            .is_some_and(|global| !global.saved && !self.word(global.offset).written)
    }
}
