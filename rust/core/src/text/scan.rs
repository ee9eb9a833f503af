//! The first pass: where the rows are.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use memchr::{memchr_iter, memrchr};

use super::Dialect;
use crate::batch::threads;
use crate::{Error, Result, interrupt, memory};

/// The longest line, in bytes.
pub const MAX_LINE: usize = 64 << 20;

/// A chunk stays in the second-level cache between being read and being parsed.
const CHUNK: usize = if cfg!(test) { 64 } else { 256 << 10 };

pub enum Input {
    File(PathBuf),
    Bytes(Vec<u8>),
}

/// The part of a file that follows its header.
pub struct Body {
    /// What errors call the file.
    pub name: String,
    pub input: Input,
    /// The offset of the first byte.
    pub start: u64,
    /// The number of the first line, from 1.
    pub line: usize,
    pub dialect: Dialect,
}

/// Whole lines.
pub(super) struct Chunk {
    pub start: u64,
    pub length: usize,
    pub line: usize,
    pub rows: Range<usize>,
}

/// The rows that a body held when it was scanned.
pub struct Rows {
    pub(super) body: Body,
    pub(super) chunks: Vec<Chunk>,
    unterminated: Option<Vec<u8>>,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.chunks.last().map_or(0, |chunk| chunk.rows.end)
    }

    /// The last row, if no line break ends it. It may have been cut short.
    pub fn unterminated(&self) -> Option<&[u8]> {
        self.unterminated.as_deref()
    }
}

/// Finds the rows of each body.
pub fn scan(bodies: Vec<Body>) -> Result<Vec<Rows>> {
    let found = threads::map(bodies.len(), usize::MAX, |i, buffer| bodies[i].scan(buffer))?;
    let rows = bodies.into_iter().zip(found);
    memory::collect(rows.map(|(body, (chunks, unterminated))| Rows {
        body,
        chunks,
        unterminated,
    }))
}

impl Body {
    fn scan(&self, buffer: &mut Vec<u8>) -> Result<(Vec<Chunk>, Option<Vec<u8>>)> {
        let mut chunks = Vec::new();
        let (mut start, mut line, mut row) = (self.start, self.line, 0);
        let mut size = CHUNK;
        loop {
            interrupt::check()?;
            let text = self.read(start, size, buffer)?;
            let at_end = text.len() < size;
            let whole = memrchr(self.dialect.newline, text).map_or(0, |at| at + 1);
            if whole == 0 && !at_end {
                if size > MAX_LINE {
                    let limit = MAX_LINE >> 20;
                    return Err(self.error(line, format!("it is over the limit of {limit} MiB")));
                }
                size = (size * 4).min(MAX_LINE + 1);
                continue;
            }
            let length = if at_end { text.len() } else { whole };
            let mut chunk = Chunk {
                start,
                length,
                line,
                rows: row..row,
            };
            for text in self.lines(&text[..length]) {
                line += 1;
                row += usize::from(self.dialect.is_row(text));
            }
            chunk.rows.end = row;
            chunks.try_reserve(1)?;
            chunks.push(chunk);
            if at_end {
                let last = Some(&text[whole..]).filter(|last| self.dialect.is_row(last));
                let last = last.map(|last| memory::collect(last.iter().copied()));
                return Ok((chunks, last.transpose()?));
            }
            start += length as u64;
        }
    }

    pub(super) fn lines<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let mut start = 0;
        let ends = memchr_iter(self.dialect.newline, text).chain([text.len()]);
        ends.filter_map(move |end| {
            let line = (start < text.len()).then(|| &text[start..end]);
            start = end + 1;
            line
        })
    }

    /// `length` bytes from `start`, or fewer at the end of the input.
    pub(super) fn read<'a>(
        &'a self,
        start: u64,
        length: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        match &self.input {
            Input::Bytes(bytes) => {
                let rest = bytes.get(start as usize..).unwrap_or_default();
                Ok(&rest[..length.min(rest.len())])
            }
            Input::File(path) => {
                buffer.clear();
                buffer.try_reserve_exact(length)?;
                // Opened anew each time, so that threads share no cursor and any number of files fit.
                let mut read = || -> io::Result<usize> {
                    let mut file = File::open(path)?;
                    file.seek(SeekFrom::Start(start))?;
                    file.take(length as u64).read_to_end(buffer)
                };
                read().map_err(|error| Error::invalid(format!("{}: {error}", self.name)))?;
                Ok(buffer)
            }
        }
    }

    pub(super) fn error(&self, line: usize, message: impl Display) -> Error {
        Error::invalid(format!("{}, line {line}: {message}", self.name))
    }
}
