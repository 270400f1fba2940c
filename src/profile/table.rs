//! A profiler's CSV file, read by column name, also after a trip through a spreadsheet.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder};

use super::unpacked;
use crate::input::text::MAX_LINE;

/// How far down the header may be, beneath titles and blank rows.
const HEADER_WITHIN: u64 = 20;
const TELLING_COLUMNS: [&str; 2] = ["start_timestamp", "gpu_arch"];

pub struct Table {
    columns: Vec<String>,
    /// The profilers quote their headers, and spreadsheets drop the quotes.
    pub resaved: bool,
    header_line: u64,
    reader: csv::Reader<Box<dyn Read>>,
    record: ByteRecord,
}

impl Table {
    pub fn open(path: &Path) -> Result<Self, String> {
        let describe = |error: io::Error| error.to_string();
        let mut source = BufReader::new(Bounded(unpacked(path).map_err(describe)?, 0));
        for header_line in 1..=HEADER_WITHIN {
            if source.fill_buf().map_err(describe)?.is_empty() && header_line == 1 {
                return Err("it is empty".to_owned());
            }
            let line = next_line(&mut source).map_err(describe)?;
            let line = String::from_utf8_lossy(&line).to_lowercase();
            let delimiter = [',', ';', '\t'].into_iter().max_by_key(|&it| line.matches(it).count());
            let delimiter = delimiter.unwrap_or(',');
            let clean = |cell: &str| cell.trim().trim_matches('"').trim().replace([' ', '-'], "_");
            let columns: Vec<String> = line.split(delimiter).map(clean).collect();
            if columns.iter().any(|column| TELLING_COLUMNS.contains(&column.as_str())) {
                let reader = ReaderBuilder::new()
                    .has_headers(false)
                    .flexible(true)
                    .delimiter(delimiter as u8)
                    .buffer_capacity(1 << 16)
                    .from_reader(Box::new(source) as Box<dyn Read>);
                let (resaved, record) = (!line.contains('"'), ByteRecord::new());
                return Ok(Self { columns, resaved, header_line, reader, record });
            }
        }
        Err("it is not a rocpd database, an nsys SQLite export, a kernel or memory-copy trace \
             with a Start_Timestamp column, or sysinfo.csv"
            .to_owned())
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// The next row that is not blank. Kernel names hold unescaped quotes, which can split them
    /// into several cells; any cells too many are taken to belong to the column `elastic`.
    pub fn next(&mut self, elastic: Option<usize>) -> Result<Option<Row<'_>>, String> {
        loop {
            if !self.reader.read_byte_record(&mut self.record).map_err(|it| it.to_string())? {
                return Ok(None);
            }
            if !self.record.as_slice().trim_ascii().is_empty() {
                break;
            }
        }
        // The reader's count of lines lags where they end in CR or CRLF.
        let line = self.record.position().map_or(0, |it| it.line().max(it.record() + 1));
        let line = self.header_line + line;
        let (found, expected) = (self.record.len(), self.columns.len());
        let padding = self.record.iter().rev().take_while(|cell| cell.is_empty()).count();
        let extra = found.saturating_sub(padding).saturating_sub(expected);
        if found < expected || extra > 0 && elastic.is_none() {
            let cut = if found < expected { "; the file may be cut short" } else { "" };
            return Err(format!("line {line} has {found} of {expected} columns{cut}"));
        }
        let elastic = elastic.unwrap_or(expected);
        Ok(Some(Row { record: &self.record, columns: &self.columns, line, elastic, extra }))
    }
}

/// Up to the next LF, CR or CRLF.
fn next_line(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while let Some(byte) = source.by_ref().bytes().next().transpose()? {
        match byte {
            b'\r' if source.fill_buf()?.starts_with(b"\n") => {}
            b'\r' | b'\n' => break,
            _ => line.push(byte),
        }
    }
    Ok(line)
}

pub struct Row<'a> {
    record: &'a ByteRecord,
    columns: &'a [String],
    pub line: u64,
    elastic: usize,
    extra: usize,
}

impl<'a> Row<'a> {
    pub fn cell(&self, column: usize) -> &'a [u8] {
        let shift = if column > self.elastic { self.extra } else { 0 };
        unquote(&self.record[column + shift])
    }

    pub fn text(&self, column: usize) -> std::borrow::Cow<'a, str> {
        if column != self.elastic || self.extra == 0 {
            return String::from_utf8_lossy(self.cell(column));
        }
        let cells: Vec<_> = self.record.iter().skip(column).take(self.extra + 1).collect();
        String::from_utf8_lossy(unquote(&cells.join(&b','))).into_owned().into()
    }

    pub fn integer(&self, column: usize) -> Result<u64, String> {
        whole_number(self.cell(column)).ok_or_else(|| self.not_a_number(column))
    }

    /// In nanoseconds. rocprof-compute writes the mean of its passes, which need not be whole.
    pub fn timestamp(&self, column: usize) -> Result<u64, String> {
        let cell = self.cell(column);
        whole_number(cell).or_else(|| rounded_mean(cell)).ok_or_else(|| self.not_a_number(column))
    }

    fn not_a_number(&self, column: usize) -> String {
        format!(
            "{} is `{}`, not a whole number; \
             if a spreadsheet saved the file, use the profiler's own",
            self.columns[column],
            self.text(column)
        )
    }

    pub fn optional(&self, column: Option<usize>) -> Result<Option<u64>, String> {
        column.filter(|&it| !self.cell(it).is_empty()).map(|it| self.integer(it)).transpose()
    }
}

/// Never through a float: timestamps are too large for one.
fn whole_number(digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0_u64, |sum, &byte| {
        sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
    })
}

/// A float as Python prints it: `1248227792617386.5`, or from 10^16 on `1.2482277926173866e+16`.
fn rounded_mean(cell: &[u8]) -> Option<u64> {
    let text = str::from_utf8(cell).ok()?;
    // A spreadsheet's exponent is a capital E, and its digits are too few to use.
    if text.contains("e+") {
        let mean: f64 = text.parse().ok()?;
        return (1e16..1e19).contains(&mean).then_some(mean as u64);
    }
    let (whole, fraction) = text.split_once('.')?;
    // In `1.234` the point may separate thousands.
    if whole.len() <= 3 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let rounds_up = fraction.bytes().next()? >= b'5';
    whole_number(whole.as_bytes())?.checked_add(rounds_up.into())
}

/// A space before the opening quote keeps the CSV reader from removing the pair.
fn unquote(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner,
        cell => cell,
    }
}

/// Fails once a line passes the limit, before any reader above has buffered it.
struct Bounded<R>(R, usize);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let last_end = memchr::memrchr2(b'\n', b'\r', &buffer[..count]);
        self.1 = last_end.map_or(self.1 + count, |at| count - at);
        if self.1 > MAX_LINE {
            return Err(io::Error::other("a line is over the limit of 1 MiB"));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_are_read_as_python_prints_them_and_not_as_spreadsheets_do() {
        for (cell, expected) in [
            ("1248227792617386.5", Some(1_248_227_792_617_387)),
            ("1248227792617386.25", Some(1_248_227_792_617_386)),
            ("1248227792617386.0", Some(1_248_227_792_617_386)),
            ("1.2482277926173866e+16", Some(12_482_277_926_173_866)),
            ("1.24823E+15", None),
            ("1.24823e+15", None),
            ("1.234", None),
            ("1234.567.890", None),
            ("1234.", None),
        ] {
            assert_eq!(rounded_mean(cell.as_bytes()), expected, "{cell}");
        }
    }
}
