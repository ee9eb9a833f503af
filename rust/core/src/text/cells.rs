//! Telling rows from other lines, and cutting a row into cells.

use memchr::memchr;

use super::number::Value;

/// How a file spells its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    pub decimal_comma: bool,
    /// Whether the decimal mark was given rather than guessed, so that `1,234` can be trusted.
    pub known_decimal: bool,
    /// The last byte of a line: `\n`, or `\r` where there is no `\n` after it.
    pub newline: u8,
}

impl Dialect {
    /// Whether `line` is neither a comment nor a row of empty cells.
    pub fn is_row(self, line: &[u8]) -> bool {
        let is_filler = |&b: &u8| b.is_ascii_whitespace() || b == self.separator || b == b'"';
        match line.iter().position(|b| !is_filler(b)) {
            None => false,
            // A spreadsheet's `#N/A` starts a row, not a comment.
            Some(at) if line[at] == b'#' => self
                .cells(&line[at..])
                .next()
                .is_some_and(|cell| Value::of(cell, self.with_decimal_points()) != Value::Text),
            Some(_) => true,
        }
    }

    /// The dialect of a row whose commas and points are swapped, if that gives it decimal points.
    pub(super) fn swapped(self) -> Option<Self> {
        (self.decimal_comma && self.separator != b',').then_some(self.with_decimal_points())
    }

    fn with_decimal_points(self) -> Self {
        Self {
            decimal_comma: false,
            ..self
        }
    }

    pub fn cells(self, line: &[u8]) -> Cells<'_> {
        Cells {
            rest: Some(line.strip_suffix(b"\r").unwrap_or(line)),
            dialect: self,
        }
    }
}

/// The cells of one line, without their padding and enclosing quotes.
pub struct Cells<'a> {
    rest: Option<&'a [u8]>,
    dialect: Dialect,
}

impl<'a> Cells<'a> {
    /// Takes the next cell if it is a bare number with a decimal point, in one pass over it.
    #[inline]
    pub(super) fn next_number(&mut self) -> Option<f64> {
        let rest = self.unpadded().filter(|_| !self.dialect.decimal_comma)?;
        let (number, length) = fast_float2::parse_partial(rest).ok()?;
        self.rest = match rest[length..].split_first() {
            None => None,
            Some((&next, after)) if self.separates(next) => Some(after),
            Some(_) => return None,
        };
        Some(number)
    }

    #[inline]
    fn separates(&self, byte: u8) -> bool {
        byte == self.dialect.separator || (byte == b'\t' && self.dialect.separator == b' ')
    }

    /// What is left, from the first byte of the next cell.
    #[inline]
    fn unpadded(&self) -> Option<&'a [u8]> {
        let mut rest = self.rest?;
        while let [first, after @ ..] = rest
            && (*first == b' ' || (*first == b'\t' && self.dialect.separator != b'\t'))
        {
            rest = after;
        }
        Some(rest)
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let rest = self.unpadded()?;
        if rest.is_empty() && self.dialect.separator == b' ' {
            return None;
        }
        let quoted = quoted_length(rest);
        let end = rest[quoted..].iter().position(|&b| self.separates(b));
        self.rest = end.map(|end| &rest[quoted + end + 1..]);
        let cell = rest[..end.map_or(rest.len(), |end| quoted + end)].trim_ascii_end();
        Some(match cell {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            _ => cell,
        })
    }
}

/// The length of the quoted text that `text` starts with, in which `""` is a quote; else zero.
fn quoted_length(text: &[u8]) -> usize {
    let mut length = 0;
    while text.get(length) == Some(&b'"')
        && let Some(inner) = memchr(b'"', &text[length + 1..])
    {
        length += inner + 2;
    }
    length
}
