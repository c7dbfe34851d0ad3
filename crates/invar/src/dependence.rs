//! What a check or a variable depends on, for the page.

use invar_base::Task;
use invar_ir::CheckId;
use invar_report::{Dependence, Focus};
use invar_slice::{Criterion, show};

use crate::Session;
use crate::session::file_named;
use crate::units::Whole;

/// The criterion that a focus stands for, or else why it means nothing in the program.
pub(crate) fn criterion(whole: &Whole, focus: &Focus) -> Result<Criterion, String> {
    let Whole { program, is_wanted, .. } = whole;
    match *focus {
        Focus::Checks => Ok(Criterion::checks(is_wanted.indices().filter(|&it| is_wanted[it]))),
        Focus::Check(id) if (id as usize) < program.checks.len() => {
            Ok(Criterion::checks([CheckId::from_raw(id)]))
        }
        Focus::Check(id) => Err(format!("there is no check {id}")),
        Focus::Variable { ref file, line, ref name } => match file_named(program, file) {
            Some(file) => Criterion::variables(program, file, line, &[name]),
            None => Err(format!("there is no file `{file}`")),
        },
    }
}

impl Session {
    /// What the focus depends on, in the program as it is written. `None` if there is no such check,
    /// or no such variable at that line.
    pub fn dependence(&self, focus: &Focus) -> Task<'static, Option<Dependence>> {
        let (whole, focus) = (self.whole(), focus.clone());
        Task::new(|fuel| async move {
            let (program, criterion) = (&whole.program, criterion(&whole, &focus).ok()?);
            Some(show(program, &criterion, &fuel).await)
        })
    }
}

#[cfg(test)]
mod tests {
    use invar_report::{Options, SourceFile};

    use super::*;

    #[test]
    fn a_variable_shows_its_own_lines_and_a_bad_focus_shows_nothing() {
        let code = "int main(void) {\n int a = 1;\n int b = 2;\n return a;\n}";
        let files = [SourceFile::new("a.c", code)];
        let session = Session::new(&files, &Options::default(), &|_| None).unwrap();
        let variable =
            |name: &str| Focus::Variable { file: "a.c".into(), line: 4, name: name.into() };
        let shown = session.dependence(&variable("a")).finish().unwrap();
        assert_eq!(Vec::from_iter(shown.steps.iter().map(|it| it.location.line)), [2, 4]);
        assert_eq!(Vec::from_iter(shown.unrelated.iter().map(|it| it.line)), [3]);
        assert_eq!(session.dependence(&variable("main")).finish(), None);
        assert_eq!(session.dependence(&Focus::Check(99)).finish(), None);
    }
}
