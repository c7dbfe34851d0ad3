//! CSV that is safe to open in a spreadsheet.

use std::io::{self, Write};

use invar::Report;

/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// A cell that could run as a formula gets an apostrophe before it. All text is quoted, since some
/// spreadsheets also split at `;`.
pub fn write<const N: usize>(
    out: &mut dyn Write,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.map(|cell| {
            let cell = cell.replace(char::is_control, " ");
            if cell.trim_start().starts_with(FORMULA_STARTS) { format!("'{cell}") } else { cell }
        }))?;
    }
    writer.flush()
}

/// A row for each check.
pub fn checks(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let header =
        ["file", "line", "column", "function", "kind", "status", "engine", "certified", "message"];
    let rows = report.checks.iter().map(|check| {
        [
            check.location.file.clone(),
            check.location.line.to_string(),
            check.location.column.to_string(),
            check.function.clone(),
            check.kind.to_string(),
            check.status.to_string(),
            check.engine.map(|engine| engine.to_string()).unwrap_or_default(),
            check.certified.to_string(),
            check.message.clone(),
        ]
    });
    write(out, header, rows)
}
