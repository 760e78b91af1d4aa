//! Text that is written while the user is typing, and so must go above the prompt.

use std::io::{self, Write};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, PoisonError};

static PRINTER: Mutex<Option<Sender<String>>> = Mutex::new(None);

/// Has text go to this printer from now on, or to its own stream again.
pub fn divert(printer: Option<Sender<String>>) {
    *PRINTER.lock().unwrap_or_else(PoisonError::into_inner) = printer;
}

/// The stream, unless text is diverted. Give the result whole lines, and then drop it.
pub fn or(stream: impl Write + 'static) -> Box<dyn Write> {
    match PRINTER
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone()
    {
        Some(printer) => Box::new(Lines(Vec::new(), printer)),
        None => Box::new(stream),
    }
}

struct Lines(Vec<u8>, Sender<String>);

impl Write for Lines {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            _ = self.1.send(String::from_utf8_lossy(&self.0).into_owned());
        }
    }
}
