//! The engine's tokeniser, which entity text, saves and console commands share.

/// A word, a quoted text without its quotes, or one punctuation mark.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) quoted: bool,
    pub(crate) line: usize,
}

impl Token<'_> {
    pub(crate) fn is_mark(&self, mark: u8) -> bool {
        !self.quoted && self.text == [mark]
    }
}

#[doc(alias = "COM_Parse")]
pub(crate) struct Tokens<'a> {
    rest: &'a [u8],
    line: usize,
}

impl<'a> Tokens<'a> {
    /// The text ends at its first zero byte, if it has one.
    pub(crate) fn new(text: &'a [u8]) -> Self {
        let rest = text.split(|&byte| byte == 0).next().unwrap_or_default();
        Self { rest, line: 1 }
    }

    /// For text that starts further down a file.
    pub(crate) fn starting_on(self, line: usize) -> Self {
        Self { line, ..self }
    }

    /// The words up to the first line feed, and the text as it stands from the second word on.
    #[doc(alias = "Cmd_TokenizeString")]
    pub(crate) fn into_command(mut self) -> (Vec<&'a [u8]>, &'a [u8]) {
        let (mut words, mut remainder) = (Vec::new(), &[][..]);
        loop {
            self.take_until(|byte| !is_blank(byte) || byte == b'\n');
            if words.len() == 1 {
                remainder = self.rest;
            }
            match (self.rest.first(), self.next()) {
                (Some(b'\n'), _) | (_, None) => return (words, remainder),
                (_, Some(token)) => words.push(token.text),
            }
        }
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        self.line += taken.iter().filter(|&&byte| byte == b'\n').count();
        taken
    }

    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().take_while(|&&byte| !stop(byte)).count())
    }
}

/// C's `char` is signed, so the engine takes bytes above 127 for blanks too.
fn is_blank(byte: u8) -> bool {
    byte as i8 <= b' ' as i8
}

fn ends_word(byte: u8) -> bool {
    is_blank(byte) || b"{}()'".contains(&byte)
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.take_until(|byte| !is_blank(byte));
            let line = self.line;
            let (text, quoted) = match self.rest {
                [] => return None,
                [b'/', b'/', ..] => {
                    self.take_until(|byte| byte == b'\n');
                    continue;
                }
                [b'/', b'*', body @ ..] => {
                    let end = body.windows(2).position(|pair| pair == b"*/");
                    self.take(end.unwrap_or(body.len()) + 4);
                    continue;
                }
                [b'"', ..] => {
                    self.take(1);
                    let text = self.take_until(|byte| byte == b'"');
                    self.take(1);
                    (text, true)
                }
                // A colon stands alone at the start of a token, but not within one.
                [first, ..] if ends_word(*first) || *first == b':' => (self.take(1), false),
                _ => (self.take_until(ends_word), false),
            };
            return Some(Token { text, quoted, line });
        }
    }
}
