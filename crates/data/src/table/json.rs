//! JSON Lines, and JSON that is one array or a series of indented objects.

use std::io::{self, BufRead};

use serde_json::Value;

use super::{Batcher, Cells, Content, Stream};
use crate::Error;

pub(super) fn read_lines(stream: &mut Stream, batcher: &mut Batcher) -> Result<(), Error> {
    for line in 1.. {
        let mut bytes = Vec::new();
        stream.start_record();
        match stream
            .read_until(b'\n', &mut bytes)
            .map_err(|error| batcher.unreadable_at(line, error))?
        {
            0 => break,
            _ if bytes.trim_ascii().is_empty() => {}
            _ => batcher.push(line, Content::Json(bytes))?,
        }
    }
    Ok(())
}

/// Cuts out each top-level value of an array, so that a file of gigabytes is never held whole.
pub(super) fn read_values(stream: &mut Stream, batcher: &mut Batcher) -> Result<(), Error> {
    let mut splitter = Splitter { line: 1, ..Splitter::default() };
    loop {
        stream.start_record();
        match splitter
            .next_value(stream)
            .map_err(|error| batcher.unreadable_at(splitter.line, error))?
        {
            Some((line, bytes)) => batcher.push(line, Content::Json(bytes))?,
            None if splitter.in_array => {
                return Err(batcher.unreadable_at(splitter.line, "the file ends inside its array"));
            }
            None => return Ok(()),
        }
    }
}

#[derive(Default)]
struct Splitter {
    line: usize,
    in_array: bool,
}

impl Splitter {
    /// The next value's first line and text.
    fn next_value(&mut self, stream: &mut Stream) -> io::Result<Option<(usize, Vec<u8>)>> {
        let (mut value, mut first_line) = (Vec::new(), self.line);
        let (mut depth, mut in_string, mut is_escaped) = (0usize, false, false);
        loop {
            let buffer = stream.fill_buf()?;
            let (available, mut used, mut is_complete) = (buffer.len(), 0, false);
            for &byte in buffer {
                used += 1;
                self.line += usize::from(byte == b'\n');
                let is_outside = depth == 0 && !in_string;
                match byte {
                    b'[' if is_outside && !self.in_array => self.in_array = true,
                    b']' if is_outside => self.in_array = false,
                    _ if is_outside && (byte == b',' || byte.is_ascii_whitespace()) => {}
                    _ => {
                        first_line = if value.is_empty() { self.line } else { first_line };
                        value.push(byte);
                        match byte {
                            _ if is_escaped => is_escaped = false,
                            b'\\' => is_escaped = in_string,
                            b'"' => in_string = !in_string,
                            b'{' | b'[' if !in_string => depth += 1,
                            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
                            _ => {}
                        }
                    }
                }
                is_complete = depth == 0
                    && !in_string
                    && !value.is_empty()
                    && matches!(byte, b'}' | b']' | b',');
                if is_complete {
                    break;
                }
            }
            stream.consume(used);
            if is_complete || available == 0 {
                return Ok((!value.is_empty()).then_some((first_line, value)));
            }
        }
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<Cells, String> {
    let text = str::from_utf8(bytes)
        .map_err(|error| format!("not UTF-8 ({error}); save the file as UTF-8"))?;
    match serde_json::from_str(text.trim_start_matches('\u{FEFF}').trim_end()) {
        Ok(Value::Object(cells)) => Ok(cells),
        Ok(_) => Err("not a JSON object; each row must be one".to_owned()),
        Err(error) => {
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            Err(format!("not JSON ({cause}); each row must be one object"))
        }
    }
}
