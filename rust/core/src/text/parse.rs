//! The second pass: rows of text to rows of numbers.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memchr::memchr_iter;

use super::number::swap_marks;
use super::scan::{Chunk, Rows};
use super::{EMPTY, TEXT_BITS, Value};
use crate::batch::threads;
use crate::{Error, Result};

/// About what one byte of text costs to parse.
const NANOSECONDS_PER_BYTE: usize = 2;

/// How many bytes of a cell an error may quote.
const QUOTED: usize = 40;

/// How many distinct labels of one column each thread keeps, and how many bytes of each. A column
/// of dates or trees would otherwise be held in memory whole.
const MOST_LABELS: usize = 1 << 18;
const LONGEST_LABEL: usize = 200;

/// Some rows of a file, and where their cells go.
pub struct Part<'a> {
    pub rows: &'a Rows,
    pub range: Range<usize>,
    /// For each cell of a row, its column in the output, if it is wanted.
    pub slots: Vec<Option<usize>>,
}

/// A cell that is not a number.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextCell {
    pub part: usize,
    pub line: usize,
    pub text: String,
}

/// What the wanted cells held besides numbers.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// The first cell of text in each column of the output that has one. Such cells are NaN.
    pub text: BTreeMap<usize, TextCell>,
    /// If asked for, the text that each of those NaNs stands for, by its column and its bits.
    pub labels: BTreeMap<usize, HashMap<u64, String>>,
    /// Whether some cell is [`EMPTY`].
    pub empty: bool,
}

/// Fills `out`, which has `width` columns, with the rows of one part after another. Columns that a
/// part has no cell for are left as they are.
///
/// Equal text becomes NaNs with equal bits, and with `labels` the text itself is kept too.
/// `progress` is told, from any thread, what share of the work is done.
pub fn parse(
    parts: &[Part],
    width: usize,
    labels: bool,
    out: &mut [f64],
    progress: impl Fn(f64) -> Result<()> + Sync,
) -> Result<Findings> {
    let tasks = plan(parts, width, labels, out)?;
    let bytes = parts.iter().flat_map(|part| &part.rows.chunks);
    let cost = bytes.map(|chunk| chunk.length).sum::<usize>() * NANOSECONDS_PER_BYTE;
    let mut states = Vec::new();
    states.resize_with(threads::count(tasks.len(), cost), Default::default);
    let done = AtomicUsize::new(0);
    threads::for_each(tasks.len(), &mut states, |task, (buffer, findings)| {
        let mut task = tasks[task].lock().expect("each task is locked once");
        task.run(buffer, findings)?;
        progress((done.fetch_add(1, Relaxed) + 1) as f64 / tasks.len() as f64)
    })?;
    let mut all = Findings::default();
    for (_, findings) in states {
        all.empty |= findings.empty;
        for (slot, labels) in findings.labels {
            all.labels.entry(slot).or_default().extend(labels);
        }
        for (slot, cell) in findings.text {
            if all.text.get(&slot).is_none_or(|first| cell < *first) {
                all.text.insert(slot, cell);
            }
        }
    }
    Ok(all)
}

/// One chunk, and the rows of the output that it fills.
struct Task<'a> {
    index: usize,
    part: &'a Part<'a>,
    chunk: &'a Chunk,
    width: usize,
    labels: bool,
    out: &'a mut [f64],
}

fn plan<'a>(
    parts: &'a [Part],
    width: usize,
    labels: bool,
    mut out: &'a mut [f64],
) -> Result<Vec<Mutex<Task<'a>>>> {
    let misfit = || Error::invalid("the output does not fit the rows and columns asked for");
    let mut tasks = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        if width == 0 || part.slots.iter().flatten().any(|&slot| slot >= width) {
            return Err(misfit());
        }
        for chunk in &part.rows.chunks {
            let rows = chunk.rows.start.max(part.range.start)..chunk.rows.end.min(part.range.end);
            if !rows.is_empty() {
                let size = rows.len().saturating_mul(width);
                tasks.try_reserve(1)?;
                tasks.push(Mutex::new(Task {
                    index,
                    part,
                    chunk,
                    width,
                    labels,
                    out: out.split_off_mut(..size).ok_or_else(misfit)?,
                }));
            }
        }
    }
    if out.is_empty() {
        Ok(tasks)
    } else {
        Err(misfit())
    }
}

impl Task<'_> {
    fn run(&mut self, buffer: &mut Vec<u8>, findings: &mut Findings) -> Result<()> {
        let (body, chunk) = (&self.part.rows.body, self.chunk);
        let changed = || body.error(chunk.line, "the file was rewritten while it was being read");
        let text = body.read(chunk.start, chunk.length, buffer)?;
        if text.len() < chunk.length {
            return Err(changed());
        }
        let mut rows = (chunk.line..)
            .zip(body.lines(text))
            .filter(|(_, text)| body.dialect.is_row(text))
            .skip(self.part.range.start.saturating_sub(chunk.rows.start));
        let mut scratch = Default::default();
        for out in std::mem::take(&mut self.out).chunks_exact_mut(self.width) {
            let (line, text) = rows.next().ok_or_else(changed)?;
            self.row(line, text, out, findings, &mut scratch)?;
        }
        Ok(())
    }

    fn row(
        &self,
        line: usize,
        text: &[u8],
        out: &mut [f64],
        found: &mut Findings,
        [whole, single]: &mut [Vec<u8>; 2],
    ) -> Result<()> {
        let body = &self.part.rows.body;
        let wrong_count = || {
            let (cells, columns) = (body.dialect.cells(text).count(), self.part.slots.len());
            let fix = if memchr_iter(b'"', text).count() % 2 == 1 {
                "A quoted cell is not closed; remove any line break from it"
            } else {
                "Mend this line. If rows differ because a vector changes size, save only the \
                 columns that every row has: leaving those rows out would bias the draws"
            };
            let message = format!("expected {columns} cells but found {cells}. {fix}");
            body.error(line, message)
        };
        // Swapping a whole row at once lets decimal commas take the fast path.
        let swapped = body.dialect.swapped();
        let mut cells = match swapped {
            Some(dialect) => dialect.cells(swap_marks(text, whole)?),
            None => body.dialect.cells(text),
        };
        for &slot in &self.part.slots {
            if let Some(slot) = slot
                && let Some(number) = cells.next_number()
            {
                out[slot] = number;
                continue;
            }
            let cell = cells.next().ok_or_else(wrong_count)?;
            if let Some(slot) = slot {
                let cell = swapped.map_or(Ok(cell), |_| swap_marks(cell, single))?;
                out[slot] = self.unusual(cell, slot, line, found);
            }
        }
        // Separators at the end of a line add no column.
        if cells.all(<[u8]>::is_empty) {
            Ok(())
        } else {
            Err(wrong_count())
        }
    }

    /// The value of a cell that is not a bare number.
    fn unusual(&self, cell: &[u8], slot: usize, line: usize, findings: &mut Findings) -> f64 {
        let as_text = || {
            let mut hasher = DefaultHasher::new();
            hasher.write(cell);
            TEXT_BITS | hasher.finish() >> (u64::BITS - TEXT_BITS.trailing_zeros())
        };
        // Most cells of a column of labels repeat an earlier one, and need not be parsed again.
        if let Some(known) = findings.labels.get(&slot)
            && let bits = as_text()
            && known.contains_key(&bits)
        {
            return f64::from_bits(bits);
        }
        let start = |bytes: usize| String::from_utf8_lossy(&cell[..cell.len().min(bytes)]).into();
        match Value::of(cell, self.part.rows.body.dialect) {
            Value::Number(number) => number,
            Value::Empty => {
                findings.empty = true;
                EMPTY
            }
            Value::Text => {
                // A thread takes its chunks in order, so the first that it meets is its earliest.
                findings.text.entry(slot).or_insert_with(|| TextCell {
                    part: self.index,
                    line,
                    text: start(QUOTED),
                });
                let bits = as_text();
                if self.labels {
                    let known = findings.labels.entry(slot).or_default();
                    if known.len() < MOST_LABELS {
                        known.insert(bits, start(LONGEST_LABEL));
                    }
                }
                f64::from_bits(bits)
            }
        }
    }
}
