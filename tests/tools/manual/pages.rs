//! The README and the pages of `docs/`, and the examples in them.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

pub fn root() -> &'static Path {
    env!("CARGO_MANIFEST_DIR").as_ref()
}

/// The pieces of text between backticks, outside fenced blocks.
pub fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    let unfenced = text.split("```").step_by(2);
    unfenced.flat_map(|part| part.split('`').skip(1).step_by(2))
}

impl Page {
    pub fn read(name: impl AsRef<Path>) -> Self {
        let path = root().join(name);
        let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        Self { path, text }
    }

    /// The files of a folder whose names have this extension.
    pub fn all_in(folder: &str, extension: &str) -> Vec<Self> {
        let entries = fs::read_dir(root().join(folder)).unwrap();
        let paths = entries.map(|entry| entry.unwrap().path());
        let files = paths.filter(|path| path.extension().is_some_and(|end| end == extension));
        files.map(Self::read).collect()
    }

    pub fn all() -> Vec<Self> {
        let mut pages = Self::all_in("docs", "md");
        pages.push(Self::read("README.md"));
        pages
    }

    pub fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    /// Each indented block, without its indent.
    pub fn blocks(&self) -> Vec<String> {
        let (mut blocks, mut is_in_block) = (Vec::<String>::new(), false);
        let unfenced = self.text.split("```").step_by(2);
        for paragraph in unfenced.flat_map(|part| part.split("\n\n")) {
            let lines: Option<Vec<_>> = paragraph
                .lines()
                .map(|line| line.strip_prefix("    "))
                .collect();
            let text = lines
                .filter(|lines| !lines.is_empty())
                .map(|lines| lines.join("\n") + "\n");
            match (&text, blocks.last_mut()) {
                (Some(text), Some(block)) if is_in_block => *block += &format!("\n{text}"),
                _ => blocks.extend(text.clone()),
            }
            is_in_block = text.is_some();
        }
        blocks
    }

    /// The language and the text of each fenced block.
    pub fn fenced(&self) -> impl Iterator<Item = (&str, &str)> {
        let insides = self.text.split("```").skip(1).step_by(2);
        insides.filter_map(|inside| inside.split_once('\n'))
    }

    /// The first block that has this text in it.
    #[track_caller]
    pub fn block_with(&self, part: &str) -> String {
        let fenced = self.fenced().map(|(_, block)| block.to_owned());
        let found = self
            .blocks()
            .into_iter()
            .chain(fenced)
            .find(|block| block.contains(part));
        found.expect("the page has lost an example that a test runs")
    }
}
