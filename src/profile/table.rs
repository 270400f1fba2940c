//! A profiler's CSV file, read by column name, also after a trip through a spreadsheet.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder};

use super::format::unpacked;
use crate::input::text::MAX_LINE;

/// How far down the header may be, beneath titles and blank rows.
const HEADER_WITHIN: u64 = 20;
/// A line that names one of these columns is the header.
const HEADER_MARKS: [&str; 2] = ["start_timestamp", "gpu_arch"];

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
        let mut source = BufReader::new(LineLimit::new(unpacked(path).map_err(describe)?));
        if source.fill_buf().map_err(describe)?.is_empty() {
            return Err("it is empty".to_owned());
        }
        for header_line in 1..=HEADER_WITHIN {
            let line = next_line(&mut source).map_err(describe)?;
            let line = String::from_utf8_lossy(&line).to_lowercase();
            let delimiter = commonest_delimiter(&line);
            let columns: Vec<String> = line.split(delimiter).map(column_name).collect();
            if columns.iter().any(|column| HEADER_MARKS.contains(&column.as_str())) {
                let reader = ReaderBuilder::new()
                    .has_headers(false)
                    .flexible(true)
                    .delimiter(delimiter as u8)
                    .buffer_capacity(1 << 16)
                    .from_reader(Box::new(source) as Box<dyn Read>);
                let resaved = !line.contains('"');
                return Ok(Self {
                    columns,
                    resaved,
                    header_line,
                    reader,
                    record: ByteRecord::new(),
                });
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
    /// into several cells; any cells too many are taken to belong to `name_column`.
    pub fn next_row(&mut self, name_column: Option<usize>) -> Result<Option<Row<'_>>, String> {
        loop {
            let has_record = self
                .reader
                .read_byte_record(&mut self.record)
                .map_err(|error| error.to_string())?;
            if !has_record {
                return Ok(None);
            }
            if !self.record.as_slice().trim_ascii().is_empty() {
                break;
            }
        }
        let line = self.current_line();
        let found = self.record.len();
        let expected = self.columns.len();
        if found < expected {
            return Err(format!(
                "line {line} has {found} of {expected} columns; the file may be cut short"
            ));
        }
        let padding = self.record.iter().rev().take_while(|cell| cell.is_empty()).count();
        let extra_cells = found.saturating_sub(padding).saturating_sub(expected);
        if extra_cells > 0 && name_column.is_none() {
            return Err(format!("line {line} has {found} of {expected} columns"));
        }
        Ok(Some(Row {
            record: &self.record,
            columns: &self.columns,
            line,
            name_column: name_column.unwrap_or(expected),
            extra_cells,
        }))
    }

    fn current_line(&self) -> u64 {
        let Some(position) = self.record.position() else { return self.header_line };
        // The reader's count of lines lags where they end in CR or CRLF.
        self.header_line + position.line().max(position.record() + 1)
    }
}

fn commonest_delimiter(line: &str) -> char {
    let delimiters = [',', ';', '\t'].into_iter();
    delimiters.max_by_key(|&delimiter| line.matches(delimiter).count()).unwrap_or(',')
}

fn column_name(header_cell: &str) -> String {
    header_cell.trim().trim_matches('"').trim().replace([' ', '-'], "_")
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
    /// Past the last column, in a table without kernel names.
    name_column: usize,
    /// How many cells the name takes beyond its own.
    extra_cells: usize,
}

impl<'a> Row<'a> {
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    pub fn cell(&self, column: usize) -> &'a [u8] {
        let shift = if column > self.name_column { self.extra_cells } else { 0 };
        unquote(&self.record[column + shift])
    }

    pub fn text(&self, column: usize) -> Cow<'a, str> {
        if column != self.name_column || self.extra_cells == 0 {
            return String::from_utf8_lossy(self.cell(column));
        }
        let pieces: Vec<_> = self.record.iter().skip(column).take(self.extra_cells + 1).collect();
        let name = pieces.join(&b',');
        Cow::Owned(String::from_utf8_lossy(unquote(&name)).into_owned())
    }

    /// `None` where the column is absent or the cell is empty.
    pub fn optional_integer(&self, column: Option<usize>) -> Result<Option<u64>, String> {
        let Some(column) = column else { return Ok(None) };
        let cell = self.cell(column);
        if cell.is_empty() {
            return Ok(None);
        }
        match whole_number(cell) {
            Some(number) => Ok(Some(number)),
            None => Err(self.not_a_number(column)),
        }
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
}

/// Never through a float: timestamps are too large for one.
fn whole_number(digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    let mut number: u64 = 0;
    for &byte in digits {
        let digit = char::from(byte).to_digit(10)?;
        number = number.checked_mul(10)?.checked_add(digit.into())?;
    }
    Some(number)
}

/// A float as Python prints it: `1248227792617386.5`, or from 10^16 on `1.2482277926173866e+16`.
fn rounded_mean(cell: &[u8]) -> Option<u64> {
    let text = str::from_utf8(cell).ok()?;
    // A spreadsheet's exponent is a capital E, and its digits are too few to use.
    if text.contains("e+") {
        let mean: f64 = text.parse().ok()?;
        return if (1e16..1e19).contains(&mean) { Some(mean as u64) } else { None };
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
struct LineLimit<R> {
    source: R,
    /// Of the line that the last read ended in.
    line_length: usize,
}

impl<R> LineLimit<R> {
    fn new(source: R) -> Self {
        Self { source, line_length: 0 }
    }
}

impl<R: Read> Read for LineLimit<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        match memchr::memrchr2(b'\n', b'\r', &buffer[..count]) {
            Some(last_line_end) => self.line_length = count - last_line_end,
            None => self.line_length += count,
        }
        if self.line_length > MAX_LINE {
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
