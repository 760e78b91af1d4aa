//! Commands that qcvm prints for the user to paste: into PowerShell on Windows, and into a POSIX
//! shell elsewhere.

use qcvm_world::text;

/// PowerShell takes typographic quotes for the plain ones.
const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];
const SPECIAL_IN_DOUBLE_QUOTES: [char; 6] = ['$', '`', '"', '\u{201c}', '\u{201d}', '\u{201e}'];

/// `qcvm` and these arguments, quoted for this system's shell.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    let words = words.iter().map(|word| shell_word(word.as_ref()));
    format!("qcvm {}", Vec::from_iter(words).join(" "))
}

/// One argument, quoted for this system's shell if it has to be.
pub fn shell_word(word: &str) -> String {
    let word = text::name(word.as_bytes());
    match cfg!(windows) {
        true => for_powershell(word),
        false => for_posix(word),
    }
}

fn is_plain(word: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:=,+".contains(letter);
    !word.is_empty() && word.chars().all(is_plain)
}

fn for_posix(word: String) -> String {
    match is_plain(&word) {
        true => word,
        // Only a NUL cannot be quoted, and `text::name` leaves none.
        false => shlex::try_quote(&word).unwrap_or_default().into_owned(),
    }
}

fn for_powershell(word: String) -> String {
    // A comma makes a list. What starts with a dash is a parameter, which ends at a dot or a colon.
    let is_split = word.contains(',') || word.starts_with('-') && word.contains(['.', ':']);
    if is_plain(&word) && !is_split {
        word
    } else if !word.contains(SPECIAL_IN_DOUBLE_QUOTES) {
        // These work in cmd.exe too, where single quotes do not.
        format!("\"{word}\"")
    } else {
        let doubled = |text: String, quote: &char| text.replace(*quote, &format!("{quote}{quote}"));
        format!("'{}'", SINGLE_QUOTES.iter().fold(word, doubled))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_back_the_word() {
        for (word, posix, powershell) in [
            ("tests/a.qct:3", "tests/a.qct:3", "tests/a.qct:3"),
            ("--seed", "--seed", "--seed"),
            ("", "''", r#""""#),
            ("10,72", "10,72", r#""10,72""#),
            ("-Da.b", "-Da.b", r#""-Da.b""#),
            ("@a", "@a", r#""@a""#),
            ("C:/Quake (x86)", "'C:/Quake (x86)'", r#""C:/Quake (x86)""#),
            ("$(quit)", "'$(quit)'", "'$(quit)'"),
            ("say \"a\"", "'say \"a\"'", "'say \"a\"'"),
            ("a’s `b", "'a’s `b'", "'a’’s `b'"),
        ] {
            let quoted = for_posix(word.into());
            assert_eq!(shlex::split(&quoted), shlex::split(posix), "{word}");
            assert_eq!(for_powershell(word.into()), powershell);
        }
    }
}
