//! A plain run of the program, on an input that is given in advance.

use std::cell::RefCell;
use std::rc::Rc;

use invar::protocol::{HEARTBEAT, MAX_OUTPUT, News, Output};
use invar::{Console, Diagnostic, Ending, Options, SourceFile, Task};

use crate::PORTION;

pub(crate) struct Execution {
    run: u32,
    task: Task<'static, Ending>,
    /// At most one byte more than is shown, which tells that there was more.
    written: Rc<RefCell<Vec<u8>>>,
    reported_bytes: usize,
    last_report: f64,
}

struct Buffers {
    input: std::vec::IntoIter<u8>,
    written: Rc<RefCell<Vec<u8>>>,
}

impl Console for Buffers {
    fn read(&mut self) -> Option<u8> {
        self.input.next()
    }

    fn write(&mut self, _is_error: bool, bytes: &[u8]) {
        let mut written = self.written.borrow_mut();
        let room = MAX_OUTPUT + 1 - written.len();
        written.extend(bytes.iter().take(room));
    }
}

impl Execution {
    pub(crate) fn new(
        run: u32,
        files: &[SourceFile],
        options: &Options,
        roster: invar::Roster,
        input: String,
        now: f64,
    ) -> Self {
        let written = Rc::default();
        let console =
            Buffers { input: input.into_bytes().into_iter(), written: Rc::clone(&written) };
        let task = invar::run_with(files, options, &|_| None, roster, console).unwrap_or_else(
            |Diagnostic { message, location, .. }| {
                Task::new(|_| async { Ending::Stuck { reason: message, location } })
            },
        );
        Self { run, task, written, reported_bytes: 0, last_report: now }
    }

    /// Runs for a portion of fuel, and says whether the program goes on.
    pub(crate) fn work(&mut self, now: f64, news: &mut Vec<News>) -> bool {
        let ending = self.task.advance(PORTION);
        let goes_on = ending.is_none();
        let written = self.written.borrow();
        let is_due = written.len() > self.reported_bytes && now - self.last_report >= HEARTBEAT;
        if is_due || !goes_on {
            (self.reported_bytes, self.last_report) = (written.len(), now);
            let text = String::from_utf8_lossy(&written[..written.len().min(MAX_OUTPUT)]).into();
            let output = Output { text, is_cut: written.len() > MAX_OUTPUT };
            news.push(News::Run { run: self.run, output, ending });
        }
        goes_on
    }
}
