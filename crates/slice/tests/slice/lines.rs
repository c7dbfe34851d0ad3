//! What slices keep. A line that ends in `//+` must stay, and one that ends in `//-` must go.

use invar_ir::*;
use invar_report::Options;
use invar_slice::{Criterion, Keep, Slice, Stops};

use crate::{checks_of, compile, line_of, own_file, slice, unguarded};

fn expect(code: &str, options: &Options, criterion: impl Fn(&Program) -> Criterion) -> Slice {
    let program = compile(code, options);
    let slice = slice(&program, &criterion(&program));
    let mut kept = Vec::new();
    for function in slice.derived.program.functions.iter().filter(|it| it.origin == Origin::User) {
        for node in Order::new(function).positions.iter().map(|it| &function.nodes[it.node]) {
            let is_assumption = program.sources.text(node.span).contains("assume");
            let works = |it: &Statement| is_assumption || !matches!(it, Statement::Assume(_));
            if node.statements.iter().any(works)
                || !matches!(node.exit, Exit::Goto(_) | Exit::Return(None))
            {
                kept.push(line_of(&program, node.span));
            }
        }
    }
    for (line, text) in (1..).zip(code.lines()).filter(|it| it.1.contains("//")) {
        assert_eq!(kept.contains(&line), text.ends_with("//+"), "line {line}: {text}");
    }
    slice
}

fn errors(program: &Program) -> Criterion {
    Criterion { other_checks: Keep::Free, ..checks_of(program, CheckKind::ReachError) }
}

fn check(code: &str) -> Slice {
    expect(code, &Options::default(), errors)
}

#[test]
fn loops_branches_and_overwritten_values_go() {
    let slice = check(
        "
        int main(void) {
          unsigned x = 1, noise = 0; //-
          x = __VERIFIER_nondet_uint(); //+
          for (int i = 0; i < 1000; i++) //-
            noise += x; //-
          switch (noise) { case 1: noise = 2; break; default: goto done; } //-
          noise++; //-
        done:
          if (x == 3) reach_error(); //+
          x = 0; //-
        }",
    );
    assert!(slice.dropped.loops && !slice.dropped.assumptions);
}

#[test]
fn a_block_ends_before_another_may_take_its_address() {
    let code = "
        int main(void) {
          void *first = malloc(4), *other = malloc(4);
          union { void *pointer; long number; } second = {malloc(4)};
          long cast = (long)first, punned = second.number;
          free(first); //+
          free(second.pointer); //+
          free(other); //-
          long last = (long)malloc(4);
          if (last == cast || last == punned) reach_error();
        }";
    check(code);
}

#[test]
fn only_related_assumptions_stay() {
    let slice = check(
        "
        void require(int c) { if (!c) abort(); }
        int main(void) {
          unsigned x = __VERIFIER_nondet_uint(); //+
          unsigned limit = __VERIFIER_nondet_uint(); //+
          unsigned other = __VERIFIER_nondet_uint(); //-
          require(x < limit); //+
          require(other < 5); //-
          __VERIFIER_assume(limit < 9); //+
          __VERIFIER_assume(other > 1); //-
          if (other == 3) exit(1); //-
          while (x == 2) {} //+
          if (x == 9) reach_error(); //+
          require(x < 4); //-
        }",
    );
    assert_eq!(slice.dropped, Stops { assumptions: true, ..Stops::default() });
}

#[test]
fn a_loop_that_may_not_end_stays_only_in_an_exact_slice() {
    let code = "
        int main(void) {
          unsigned spin = 0, noise = 0;
          while (spin != 7) { //+
            spin += 2; //+
            noise++; //-
          }
          reach_error(); //+
        }";
    assert!(expect(code, &Options::default(), |it| errors(it).exact()).is_exact());
    let program = compile(code, &Options::default());
    assert!(slice(&program, &errors(&program)).dropped.loops);
}

#[test]
fn an_endless_loop_keeps_the_branches_that_matter() {
    check(
        "
        int main(void) {
          unsigned x = 0, noise = 0;
          for (;;) {
            if (noise & 1) //-
              noise += 3; //-
            if (__VERIFIER_nondet_int()) //+
              x++; //+
            if (x > 5) reach_error(); //+
          }
        }",
    );
}

#[test]
fn a_certain_failure_keeps_what_guards_it_but_no_earlier_loop() {
    check(
        "
        int main(void) {
          unsigned a = __VERIFIER_nondet_uint(), noise = 0;
          if (a * a != 2) abort(); //+
          for (unsigned i = 0; i < 99; i++) //-
            if (noise++ > 5) break; //-
          __VERIFIER_assume(__VERIFIER_nondet_int()); //+
          reach_error(); //+
        }",
    );
}

#[test]
fn calls_are_told_apart() {
    check(
        "
        unsigned total, calls;
        unsigned add(unsigned a, unsigned b, unsigned unused) {
          calls += unused; //-
          return a + b; //+
        }
        void count(unsigned n) {
          total += n; //+
        }
        int main(void) {
          unsigned p = 1; //+
          unsigned q = 2; //-
          unsigned x = add(p, p, q); //+
          unsigned y = add(q, q, q); //-
          count(y); //-
          total = 0; //+
          count(x); //+
          if (total == 7) reach_error(); //+
        }",
    );
}

#[test]
fn members_objects_and_overwrites_are_told_apart() {
    check(
        "
        struct pair { unsigned a, b; };
        void set(struct pair *p) {
          p->a += 1; //+
          p->b = 2; //-
        }
        int main(void) {
          struct pair s, t;
          s.a = 5; //-
          s.a = 6; //+
          t.a = 7; //-
          s.b = 8; //-
          set(&s); //+
          if (s.a == 3) reach_error(); //+
          s.a = t.a; //-
        }",
    );
}

#[test]
fn a_store_through_a_pointer_that_may_be_foreign_stays() {
    let code = |mark| {
        format!(
            "
            unsigned cell[1];
            struct box {{ unsigned *p; }};
            int main(void) {{
              unsigned other;
              struct box box;
              if (__VERIFIER_nondet_int()) box.p = &other;
              *box.p = 1; //{mark}
              if (cell[0]) reach_error();
            }}"
        )
    };
    expect(&code('+'), &unguarded(), errors);
    check(&code('-'));
    check(
        "
        unsigned cell[1];
        int main(void) {
          unsigned *p = __VERIFIER_nondet_pointer(), before = *p;
          cell[0] = 1; //+
          if (*p != before) reach_error();
        }",
    );
}

#[test]
fn unsupported_constructs_keep_what_they_may_touch() {
    check(
        r#"
        unsigned g;
        int main(void) {
          unsigned noise = 1; //-
          __asm__ volatile("nop" ::: "memory"); //+
          if (g) reach_error();
        }"#,
    );
    check(
        "
        int _setjmp(void *);
        long buffer[32];
        int main(void) {
          unsigned noise = 1; //+
          if (_setjmp(buffer)) reach_error();
          noise++; //+
        }",
    );
}

#[test]
fn earlier_draws_from_a_site_stay() {
    check(
        "
        int draw(void) { return __VERIFIER_nondet_int(); }
        int main(void) {
          draw(); //+
          if (draw()) reach_error(); //+
          draw(); //-
        }",
    );
}

#[test]
fn the_guards_of_kept_arithmetic_stay_as_assumptions() {
    let code = "
        int main(void) {
          int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int();
          if (a / b + 1 == 3) reach_error();
        }";
    let slice = check(code);
    let nodes = slice.derived.program.functions.iter().flat_map(|it| &it.nodes);
    let statements = nodes.flat_map(|it| &it.statements);
    assert_eq!(statements.filter(|it| matches!(it, Statement::Assume(_))).count(), 3);
    assert!(slice.is_exact());
}

#[test]
fn a_leak_needs_the_pointers_and_not_the_data() {
    let code = "
        struct node { unsigned data; struct node *next; };
        int main(void) {
          struct node *p = malloc(sizeof *p); //+
          if (!p) return 1; //+
          p->next = malloc(sizeof *p); //+
          unsigned n = 3; //-
          p->data = n; //-
          free(p); //+
        }";
    let leaks =
        |it: &Program| Criterion { other_checks: Keep::Free, ..checks_of(it, CheckKind::Leak) };
    expect(code, &Options::default(), leaks);
}

#[test]
fn an_exact_slice_keeps_the_read_for_which_a_temporary_holds_a_block() {
    let code = "
        static void *quit(void) { exit(0); }
        int main(void) { int same = malloc(1) == quit(); }";
    let program = compile(code, &Options::default());
    let sliced = slice(&program, &checks_of(&program, CheckKind::Leak).exact()).derived.program;
    let mut statements =
        sliced.functions.iter().flat_map(|it| &it.nodes).flat_map(|it| &it.statements);
    assert!(statements.any(|statement| {
        statement
            .target()
            .and_then(|it| sliced.variables[it].declaration.as_ref())
            .is_some_and(|it| it.name == "same")
    }));
}

#[test]
fn a_variable_at_a_line_is_a_criterion() {
    let code = "
        unsigned product = 1;
        void scale(unsigned i) { product *= i; }
        int main(void) {
          unsigned sum = 0; //-
          for (unsigned i = 1; i < 9; i++) { //+
            sum += i; //-
            scale(i); //+
          }
          return sum; //-
        }";
    let at = |it: &Program, line, name| Criterion::variables(it, own_file(it), line, &[name]);
    expect(code, &Options::default(), |it| at(it, 10, "product").unwrap());
    let program = compile(code, &Options::default());
    assert_eq!(at(&program, 10, "i"), Err("no variable `i` is in scope at line 10".into()));
    assert_eq!(at(&program, 40, "sum"), Err("line 40 has no statement".into()));
}

#[test]
fn a_formula_keeps_the_memory_that_it_reads() {
    let code = r"
        int a[4];
        int main(void) {
          unsigned noise = 1; //-
          a[2] = 1; //+
          /*@ assert \forall integer i; 0 <= i < 4 ==> a[i] == 0; */
        }";
    expect(code, &Options::default(), |it| checks_of(it, CheckKind::Assertion));
}

#[test]
fn a_lemma_outside_the_criterion_is_not_taken_for_granted() {
    let code = r"
        /*@ lemma wrong: \forall integer i; i * i > 0; */
        int main(void) { reach_error(); }";
    let program = compile(code, &Options::default());
    let is_vacuous = |criterion| {
        let sliced = slice(&program, &criterion).derived.program;
        sliced.exprs.as_int(sliced.theory.laws[0].formula).is_some()
    };
    assert!(is_vacuous(errors(&program)));
    assert!(!is_vacuous(Criterion::checks(program.checks.indices())));
}
