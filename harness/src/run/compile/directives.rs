//! The paths that a source file plainly names. A macro can hide one, so this is no guard by itself.

use std::ops::Range;

/// A path in a source's text.
#[derive(Debug, PartialEq)]
pub(super) struct NamedPath {
    /// Without any quotes.
    pub(super) span: Range<usize>,
    pub(super) is_output: bool,
}

/// The same text, with a space for each byte of a comment and of a byte-order mark.
fn without_comments(text: &[u8]) -> Vec<u8> {
    let (mut code, mut at) = (text.to_vec(), 0);
    while at < text.len() {
        let rest = &text[at..];
        let line = || rest.split(|&byte| byte == b'\n').next().unwrap_or(rest);
        let (length, is_blank) = match rest {
            [0xef, 0xbb, 0xbf, ..] => (3, true),
            [b'/', b'/', ..] => (line().len(), true),
            [b'/', b'*', inside @ ..] => {
                let end = inside.windows(2).position(|pair| pair == b"*/");
                (end.map_or(rest.len(), |end| end + 4), true)
            }
            [b'"', inside @ ..] => {
                let end = inside.iter().position(|byte| b"\"\n".contains(byte));
                (end.map_or(rest.len(), |end| end + 2), false)
            }
            _ => (1, false),
        };
        for byte in code[at..at + length].iter_mut().filter(|_| is_blank) {
            *byte = if *byte == b'\n' { b'\n' } else { b' ' };
        }
        at += length;
    }
    code
}

/// The words of a line that starts at `start`. Quotes and angle brackets enclose one.
fn words(line: &[u8], start: usize) -> Vec<Range<usize>> {
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(&first) = line.get(at) {
        let is_quoted = b"\"<".contains(&first);
        let from = at + usize::from(is_quoted);
        let length = line[from..].iter().position(|byte| match is_quoted {
            true => b"\">\r\n".contains(byte),
            false => byte.is_ascii_whitespace() || b"\"<".contains(byte),
        });
        let to = length.map_or(line.len(), |length| from + length);
        words.extend((to > from).then_some(start + from..start + to));
        at = (to + usize::from(is_quoted)).max(at + 1);
    }
    words
}

/// A `.src` that does not start with a directive is a list: the output, and then the sources.
pub(super) fn named_paths(text: &[u8], is_src: bool) -> Vec<NamedPath> {
    let code = without_comments(text);
    let mut is_in_list = is_src && !code.trim_ascii_start().starts_with(b"#");
    let (mut paths, mut start, mut awaits_output) = (Vec::new(), 0, is_in_list);
    for line in code.split_inclusive(|&byte| byte == b'\n') {
        let indent = line.len() - line.trim_ascii_start().len();
        let is_directive = line.get(indent) == Some(&b'#');
        let skipped = indent + usize::from(is_directive);
        let mut spans = words(&line[skipped..], start + skipped).into_iter();
        start += line.len();
        let mut next_word = || Some(code[spans.next()?].to_ascii_lowercase());
        let mut directive = is_directive.then(&mut next_word).flatten();
        if directive.as_deref() == Some(b"pragma") {
            directive = next_word();
        }
        let is_output = match directive.as_deref() {
            None if is_in_list => false,
            Some(b"output" | b"progs_dat") => true,
            Some(b"include" | b"includedir" | b"sourcefile" | b"merge" | b"datafile" | b"pack") => {
                false
            }
            Some(word @ (b"includelist" | b"endlist")) => {
                is_in_list = word == b"includelist";
                false
            }
            _ => continue,
        };
        paths.extend(spans.map(|span| NamedPath {
            span,
            is_output: std::mem::take(&mut awaits_output) || is_output,
        }));
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::named_paths;

    #[test]
    fn paths_are_found_in_lists_and_directives_but_not_in_comments_or_code() {
        for (text, is_src, expected) in [
            (
                "\u{feff}/* a\n#output x */ // b\r\n ..\\progs.dat\r\n#pragma autoproto\r\na.qc//c",
                true,
                ">..\\progs.dat a.qc",
            ),
            (
                "#output \"../my mod.dat\"\nfloat x;\n#includelist\na.qc\n#endlist\nfloat y;",
                true,
                ">../my mod.dat a.qc",
            ),
            (
                "print(\"/*\");\n # pragma PROGS_DAT b.dat\n#include<c.qh>\n#include \"d",
                false,
                ">b.dat c.qh d",
            ),
        ] {
            let found = named_paths(text.as_bytes(), is_src)
                .into_iter()
                .map(|path| {
                    format!(
                        "{}{}",
                        if path.is_output { ">" } else { "" },
                        &text[path.span]
                    )
                });
            assert_eq!(Vec::from_iter(found).join(" "), expected);
        }
    }
}
