//! The worker on a clock that advances a millisecond whenever it is read.

use std::cell::Cell;

use invar::protocol::{MAX_OUTPUT, Stage};
use invar::{DEFAULT_FUEL, Ending, Status};

use super::*;

const BUG: &str = "int f(int a) { return 100 / a; }";
/// One easy bug, and an assertion that needs the Collatz conjecture's arithmetic.
const HARD: &str = "int f(int a) { return 100 / a; }
    void g(unsigned long n) {
        unsigned long steps = 0;
        while (n > 1) { n = n % 2 ? 3 * n + 1 : n / 2; steps++; }
        assert(steps != 987654321);
    }";

#[derive(Default)]
struct Page {
    clock: Cell<f64>,
    heard: Vec<Response>,
}

impl Host for Page {
    fn now(&self) -> f64 {
        self.clock.replace(self.clock.get() + 1.0)
    }

    fn post(&mut self, response: Response) {
        self.heard.push(response);
    }
}

fn check(job: u32, code: &str) -> Request {
    let files = vec![SourceFile::new("main.c", code)];
    Request::Check { job, files, options: Options::default(), fuel: DEFAULT_FUEL }
}

/// What the worker says in at most `slices` slices, and whether it is still busy.
fn serve(service: &mut Service, requests: Vec<Request>, slices: u32) -> (Vec<Response>, bool) {
    let mut page = Page::default();
    requests.into_iter().for_each(|request| service.receive(request));
    let is_busy = (0..slices).all(|_| service.work(&mut page));
    (page.heard, is_busy)
}

#[test]
fn only_the_last_of_several_edits_is_answered_and_as_the_library_answers() {
    let edits = vec![check(1, HARD), Request::Stop, check(2, "int ("), check(3, BUG)];
    let (heard, is_busy) = serve(&mut Service::full(), edits, u32::MAX);
    assert!(!is_busy && heard.iter().all(|response| response.job == 3));
    let report = invar::check(&[SourceFile::new("main.c", BUG)], &Options::default()).unwrap();
    assert_eq!(heard.last().unwrap().news, News::Report(report, Stage::Finished));
}

#[test]
fn long_work_streams_its_answers_and_stopping_keeps_them() {
    let mut service = Service::full();
    let (heard, is_busy) = serve(&mut service, vec![check(1, HARD)], 100);
    assert!(is_busy && heard.iter().any(|response| matches!(response.news, News::Busy(_))));
    assert!(heard.iter().any(|response| matches!(response.news, News::Report(_, Stage::Working))));
    let (heard, is_busy) = serve(&mut service, vec![Request::Stop], 1);
    let News::Report(report, Stage::Stopped) = &heard[0].news else { panic!("{heard:?}") };
    assert!(!is_busy && report.verdict == Status::Violated && report.tally().unknown > 0);
}

#[test]
fn an_edit_to_one_function_leaves_the_answers_for_the_others() {
    let service = &mut Service::full();
    let other = "int g(unsigned char a) { return a + 1; }";
    serve(service, vec![check(1, &format!("{BUG}\n{other}"))], u32::MAX);
    let edited = format!("\n\n{BUG}\n{}", other.replace('1', "2"));
    let (heard, _) = serve(service, vec![check(2, &edited)], u32::MAX);
    let fresh = invar::check(&[SourceFile::new("main.c", edited)], &Options::default()).unwrap();
    assert_eq!(heard.last().unwrap().news, News::Report(fresh, Stage::Finished));
    assert_eq!(service.cache.statistics().recalled, 1);
}

#[test]
fn a_run_reads_its_input_and_its_output_is_bounded() {
    let code = "#include <stdio.h>
        int main(void) { int c = getchar(); for (int i = 0; i < 200000; i++) putchar(c); return 3; }";
    let run = Request::Run { run: 1, input: "x".into() };
    let (heard, _) =
        serve(&mut Service::full(), vec![check(1, code), Request::Stop, run], u32::MAX);
    let ended = heard.into_iter().find_map(|response| match response.news {
        News::Run { output, ending: Some(ending), .. } => {
            Some((output.text, output.is_cut, ending))
        }
        _ => None,
    });
    assert!(ended == Some(("x".repeat(MAX_OUTPUT), true, Ending::Exited(3))));
}

#[test]
fn a_search_goes_on_after_a_stop_or_with_more_fuel_as_if_it_had_never_paused() {
    let Request::Check { files, options, .. } = check(1, HARD) else { unreachable!() };
    let start =
        |fuel| Request::Check { job: 1, files: files.clone(), options: options.clone(), fuel };
    let last = |service: &mut Service, requests, slices| {
        let mut heard = serve(service, requests, slices).0.into_iter().map(|it| it.news);
        heard.rfind(|news| matches!(news, News::Report(..)))
    };
    let whole = last(&mut Service::full(), vec![start(4_000_000)], u32::MAX);
    assert!(matches!(whole, Some(News::Report(_, Stage::Exhausted))));

    let service = &mut Service::full();
    last(service, vec![start(3_000_000)], 2);
    last(service, vec![Request::Stop], u32::MAX);
    last(service, vec![Request::Continue { fuel: 3_000_000 }], u32::MAX);
    // Each slice is at least a portion, so these are too few to start over in.
    let slices = (1_000_000 / PORTION) as u32;
    assert_eq!(last(service, vec![Request::Continue { fuel: 4_000_000 }], slices), whole);
}
