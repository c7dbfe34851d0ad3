//! Certificates, as text and before another solver.

use invar_certify::{Certificate, is_certificate};

use super::*;

fn certificate(subject: &Subject, proofs: &[Rc<Proof>]) -> Option<String> {
    let mut certificate = Certificate::new(&subject.program, Rc::clone(&subject.outline));
    Task::new(|fuel| async move {
        for proof in proofs {
            certificate.add(proof, &subject.checks(), BUDGET, &fuel).await;
        }
        let left_out: Vec<_> =
            subject.program.checks.indices().filter(|&it| !certificate.covers(it)).collect();
        invar_certify::script(&subject.program, &certificate.into_sections(), &left_out)
    })
    .finish()
}

fn of_draft(draft: &Draft) -> Option<String> {
    certificate(&draft.subject, &[Rc::new(draft.proof())])
}

/// Z3's answer to each query.
fn answers(script: &str) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let output =
        std::process::Command::new("z3").args(["-smt2", "-T:60"]).arg(file.path()).output();
    let answers: Vec<String> =
        String::from_utf8(output.unwrap().stdout).unwrap().lines().map(Into::into).collect();
    assert_eq!(
        answers.len(),
        script.lines().filter(|&line| line == "(check-sat)").count(),
        "{answers:?}\n{script}"
    );
    answers
}

#[test]
fn a_broken_proof_has_no_certificate() {
    assert_eq!(of_draft(&Draft::new(TWO_LOOPS, &[SECOND])), None);
}

#[test]
fn a_certificate_says_what_it_covers() {
    let subject = Subject::new("int f(int x) { return x > 0 && x < 9 ? x + 1 : x * 2; }");
    let script = certificate(&subject, &[Rc::new(Proof::Analysed(Box::default()))]).unwrap();
    assert!(is_certificate(&script) && !is_certificate("; Something else"));
    let (header, queries) = script.split_once("(set-logic").unwrap();
    assert!(header.contains("`x * 2` fits") && !header.contains("`x + 1`"), "{script}");
    assert!(queries.contains("`x + 1` fits") && !queries.contains("`x * 2`"), "{script}");
}

#[test]
fn the_users_text_stays_in_comments() {
    let code = "int f(int push, int assert) { return push > 0 && push < 9 && assert == 1 ? push /*\r(exit)|*/\n + assert : 0; }";
    let (files, purpose) =
        ([SourceFile::new("a\n(exit)\r(exit).c", code)], invar_front::Purpose::Verify);
    let subject =
        Subject::of(invar_front::compile(&files, &Options::default(), purpose, &|_| None).unwrap());
    let script = certificate(&subject, &[Rc::new(Proof::Analysed(Box::default()))]).unwrap();
    assert!(script.contains("(exit)"));
    assert!(
        script.split(['\n', '\r']).all(|line| line.starts_with(';') || !line.contains("(exit)")),
        "{script}"
    );
}

#[test]
#[ignore = "needs z3"]
fn z3_confirms_every_kind_of_certificate() {
    let mut scripts = vec![
        of_draft(&Draft::new(TWO_LOOPS, &[FIRST, SECOND])),
        of_draft(&inductive::filling(7, 0)),
    ];
    let awkward = "int f(int push, int assert, int and) { return push == 1 && assert == push && and == 1 ? assert + and : 0; }";
    scripts.push(certificate(
        &Subject::new(awkward),
        &[Rc::new(Proof::Unrolled { bits: true, bounds: Vec::new() })],
    ));
    for (_, code) in analysed::PROVABLE {
        let subject = analysed::provable(code);
        scripts.push(certificate(
            &subject,
            &subject.analyse().into_iter().map(|it| it.0).collect::<Vec<_>>(),
        ));
    }
    for script in scripts.into_iter().map(Option::unwrap) {
        assert!(answers(&script).iter().all(|answer| answer == "unsat"), "{script}");
    }
}

#[test]
#[ignore = "needs z3"]
fn z3_objects_when_any_invariant_is_weakened() {
    let script = of_draft(&Draft::new(TWO_LOOPS, &[FIRST, SECOND])).unwrap();
    let lines: Vec<&str> = script.lines().collect();
    let heads: Vec<usize> =
        (0..lines.len()).filter(|&at| lines[at].starts_with("(define-fun invariant")).collect();
    assert_eq!(heads.len(), 2);
    for head in heads {
        for weaker in [" true)".to_string(), lines[head + 1].replace("(= ", "(<= ")] {
            let mut weakened = lines.clone();
            weakened[head + 1] = &weaker;
            assert!(answers(&weakened.join("\n")).contains(&"sat".into()), "{weaker}\n{script}");
        }
    }
}
