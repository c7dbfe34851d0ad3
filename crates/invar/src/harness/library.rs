//! The inputs that come from the C library: standard input, files, `scanf`, `rand` and failing allocations.

use std::fmt::Write;

use invar_ir::InputSource;

use super::Harness;

impl Harness<'_> {
    pub(super) fn replace_library_inputs(&mut self) {
        let has = |source: InputSource| self.from(&source).next().is_some();
        let next = |c_type, source: InputSource| Self::next(c_type, self.from(&source));
        let mut text = String::new();

        // The library's `rand()` and the textbook's `rand(a, b)` are one function to the linker.
        let random = [InputSource::Random, InputSource::Result("rand".into())];
        let is_random = |draw| self.site(draw).is_some_and(|site| random.contains(&site.source));
        let mut values = self.draws.iter().filter(|(draw, _)| is_random(draw)).peekable();
        if values.peek().is_some() {
            let value = Self::next("int", values);
            let _ = writeln!(text, "\nint rand(void) {{\n  return {value};\n}}");
        }
        if has(InputSource::Random) {
            text += "\nlong random(void) {\n  return rand();\n}\n";
        }
        if self.from(&InputSource::AllocationFails).any(|(draw, _)| !draw.repeat.value.is_zero()) {
            let fails = next("int", InputSource::AllocationFails);
            let _ = write!(
                text,
                "\nstatic int invar_next_fails(void) {{\n  return {fails};\n}}\n\n{}",
                include_str!("allocation.c")
            );
        }
        if has(InputSource::Scanned) || has(InputSource::ScanCount) {
            let count = if has(InputSource::ScanCount) {
                next("int", InputSource::ScanCount)
            } else {
                "__INT_MAX__".into()
            };
            // Its 64 bits of precision hold every integer and float that `scanf` converts.
            let value = next("long double", InputSource::Scanned);
            let _ = writeln!(text, "\nstatic int invar_scan_count(void) {{\n  return {count};\n}}");
            let _ = write!(
                text,
                "\nstatic long double invar_scanned(void) {{\n  return {value};\n}}\n\n{}",
                include_str!("scanf.c")
            );
        }
        let [opening, reading] = ["fopen", "fgetc"].map(|it| InputSource::Result(it.into()));
        if has(opening.clone()) {
            let (error, byte) = (next("int", opening), next("int", reading));
            let _ = write!(
                text,
                "\nstatic int invar_open_error(void) {{\n  return {error};\n}}\n\n\
                 static int invar_file_byte(void) {{\n  return {byte};\n}}\n\n{}",
                include_str!("files.c")
            );
        }
        if has(InputSource::StdinByte) {
            let (byte, total) =
                (next("int", InputSource::StdinByte), self.from(&InputSource::StdinByte));
            // The sanitizers do not see inside the library's own.
            text += "\n__attribute__((weak)) char *gets(char *line) {\n  char *end = line;\n  int byte;\n  \
                while ((byte = getchar()) != EOF && byte != '\\n')\n    *end++ = byte;\n  \
                return byte == EOF && end == line ? NULL : (*end = 0, line);\n}\n";
            let total: u64 = total.map(|(draw, _)| draw.repeat.count).sum();
            let _ = write!(
                self.preparation,
                "  FILE *tmpfile64(void);\n  stdin = tmpfile64();\n  for (unsigned long long left = {total}u; left > 0; left--) {{\n    \
                 int byte = {byte};\n    if (byte != EOF)\n      fputc(byte, stdin);\n  }}\n  rewind(stdin);\n"
            );
        }
        self.definitions += &text;
    }
}
