//! What the page is told.

use invar_base::Task;
use invar_ir::*;
use invar_report::{Dependence, Options};
use invar_slice::Criterion;

use crate::{checks_of, compile, generator, own_file};

fn show(program: &Program, criterion: &Criterion) -> Dependence {
    let task = Task::new(|fuel| async move { invar_slice::show(program, criterion, &fuel).await });
    task.finish()
}

/// Each step's text, the lines of its data and then of its control, and last the unrelated lines.
fn outline(code: &str, criterion: impl Fn(&Program) -> Criterion) -> Vec<String> {
    let program = compile(code, &Options::default());
    let Dependence { steps, unrelated } = show(&program, &criterion(&program));
    let line = |index: u32| steps[index as usize].location.line;
    let rows = steps.iter().map(|step| {
        let at = &step.location;
        let text = code.lines().nth(at.line as usize - 1).unwrap();
        let mut data: Vec<_> =
            step.data.iter().map(|it| format!(" {}@{}", it.name, line(it.step))).collect();
        data.sort();
        let control: String = step.control.iter().map(|&it| format!(" ?{}", line(it))).collect();
        let mark = if step.is_focus {
            "!"
        } else if step.is_assumption {
            "~"
        } else {
            ""
        };
        let text = &text[at.column as usize - 1..at.end_column as usize - 1];
        format!("{mark}{text} <-{}{control}", data.concat())
    });
    rows.chain([format!("{:?}", Vec::from_iter(unrelated.iter().map(|it| it.line)))]).collect()
}

#[test]
fn a_check_shows_its_data_and_control_across_calls() {
    let code = "
        int limit = 16;
        void clear(char *buffer, int size) {
          int n = __VERIFIER_nondet_int();
          if (n > 99) abort();
          for (int i = 0; i < n; i++) {
            if (i >= size)
              reach_error();
            buffer[i] = 0;
          }
        }
        int twice(int a) { return 2 * a; }
        int main(void) {
          char line[16];
          clear(line, twice(limit));
        }";
    assert_eq!(
        outline(code, |it| checks_of(it, CheckKind::ReachError)),
        [
            "limit <-",
            "size <- size@15",
            "int n = __VERIFIER_nondet_int(); <- ?15",
            "n > 99 <- n@4 ?15",
            "~abort(); <- ?5",
            "int i = 0; <- ?15",
            "i < n <- i@6 i@6 n@4 ?15",
            "i++ <- i@6 i@6 ?6",
            "i >= size <- i@6 i@6 size@3 ?6",
            "!reach_error(); <- ?7",
            "a <- a@15",
            "return 2 * a; <- a@12 ?15",
            "~clear(line, twice(limit)); <- limit@2 twice()@12",
            "[9, 14]"
        ]
    );
}

#[test]
fn memory_is_named_as_it_is_written() {
    let code = "
        struct pair { int a, b; };
        int main(void) {
          struct pair *p = malloc(sizeof *p);
          int x;
          memset(p, 0, sizeof *p);
          p->a = 1;
          p->b = 2;
          x = p->a;
          free(p);
        }";
    assert_eq!(
        outline(code, |it| Criterion::variables(it, own_file(it), 9, &["x"]).unwrap()),
        [
            "struct pair *p = malloc(sizeof *p); <-",
            "memset(p, 0, sizeof *p); <- p@4",
            "p->a = 1; <- p@4",
            "!x = p->a; <- p->a@6 p->a@7 p@4",
            "[8, 10]"
        ]
    );
}

#[test]
fn an_observed_value_leads_to_its_writes() {
    let code = r#"
        int scanf(const char *, ...);
        int frosts;
        int main(void) {
          for (int day = 0; day < 30; day++) {
            int degrees;
            scanf("%d", &degrees);
            if (degrees < 0)
              frosts++;
          }
          return 0;
        }"#;
    let rows = outline(code, |it| Criterion::variables(it, own_file(it), 11, &["frosts"]).unwrap());
    assert!(rows.contains(&"!return 0; <- frosts@3 frosts@9".into()), "{rows:#?}");
    assert!(rows.contains(&"degrees < 0 <- degrees@7 ?5".into()), "{rows:#?}");
}

#[test]
fn random_programs_show_only_the_users_text() {
    for seed in 0..20 {
        let program = compile(&generator::program(seed), &Options::default());
        let Dependence { steps, unrelated } =
            show(&program, &checks_of(&program, CheckKind::ReachError));
        assert!(steps.iter().any(|step| step.is_focus));
        for step in &steps {
            assert!(step.location.file == "test.c" && !unrelated.contains(&step.location));
            assert!(
                step.data.iter().all(|it| !it.name.contains("__invar") && !it.name.contains('%'))
            );
        }
    }
}
