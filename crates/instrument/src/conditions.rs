//! Reads a rule's `if`. A condition may only speak of the rules of earlier stages in its file.

use invar_front::monitoring::{Operand, Question};

use crate::json::{Fields, Json, Outcome, suggest};
use crate::reading::{Draft, list};
use crate::rules::{Condition, Rule};

/// A condition has just one of these.
const KINDS: [&str; 11] = [
    "may-be-null",
    "may-be-freed",
    "may-be-out-of-bounds",
    "may-be-outside",
    "may-be-within",
    "may-alias",
    "flag",
    "no-flag",
    "inserted",
    "not-inserted",
    "any",
];
const ENDS: [&str; 2] = ["least", "greatest"];
const REMEMBERER: &str = "remembered-by";

impl Draft<'_> {
    pub fn read_conditions(&mut self, rule: Fields) -> Outcome<()> {
        for value in list(rule.get("if"))? {
            let condition = self.condition(value, true)?;
            self.rule.conditions.push(condition);
        }
        Ok(())
    }

    fn condition(&mut self, value: Json, is_outermost: bool) -> Outcome<Condition> {
        let fields = value.fields("a condition", &[&KINDS[..], &ENDS, &[REMEMBERER]].concat())?;
        let Some((kind, subject)) = KINDS.iter().find_map(|&key| Some((key, fields.get(key)?)))
        else {
            return fields.refuse("this condition says nothing", suggest("", KINDS.into_iter()));
        };
        let others: Vec<&str> = KINDS.into_iter().filter(|&other| other != kind).collect();
        fields.forbid(&others, "needs a condition of its own: make `if` a list")?;
        if !matches!(kind, "may-be-outside" | "may-be-within") {
            fields.forbid(&ENDS, "goes only with `may-be-outside` and `may-be-within`")?;
        }
        if kind != "may-alias" {
            fields.forbid(&[REMEMBERER], "goes only with `may-alias`")?;
        }
        match kind {
            "any" if is_outermost => {
                let leaves = list(Some(subject))?.into_iter().map(|it| self.condition(it, false));
                match leaves.collect::<Outcome<Vec<_>>>()? {
                    none if none.is_empty() => subject.refuse("`any` of nothing never holds", None),
                    leaves => Ok(Condition::Any(leaves)),
                }
            }
            "any" => fields.refuse("an `any` cannot be inside another", None),
            "flag" | "no-flag" => {
                let setters =
                    self.earlier(subject, "sets the flag", &|rule| rule.flag.as_deref())?;
                Ok(Condition::Flag { setters, is_set: kind == "flag" })
            }
            "inserted" | "not-inserted" => {
                let rules = self.earlier(subject, "is named", &|rule| Some(&rule.name))?;
                Ok(Condition::Inserted { rules, is_there: kind == "inserted" })
            }
            _ => self.fact(kind, subject, fields),
        }
    }

    fn fact(&mut self, kind: &str, subject: Json, fields: Fields) -> Outcome<Condition> {
        let mut rememberers = Vec::new();
        let question = match kind {
            "may-be-null" => Question::MayBeNull,
            "may-be-freed" => Question::MayBeFreed,
            "may-be-out-of-bounds" => Question::MayBeOutOfBounds,
            "may-alias" => {
                let Some(name) = fields.get(REMEMBERER) else {
                    return fields.refuse(format!("`may-alias` needs `{REMEMBERER}`"), None);
                };
                let deed = "has `remember` and is named";
                rememberers = self.earlier(name, deed, &|it| it.remembered.and(Some(&it.name)))?;
                Question::Target
            }
            _ => match ENDS.map(|end| fields.get(end).map(Json::integer).transpose()) {
                [Err(error), _] | [_, Err(error)] => return Err(error),
                [Ok(None), Ok(None)] => {
                    return fields
                        .refuse(format!("`{kind}` needs `least`, `greatest` or both"), None);
                }
                [Ok(Some(least)), Ok(Some(greatest))] if least > greatest => {
                    return fields.refuse("`least` is greater than `greatest`", None);
                }
                [Ok(least), Ok(greatest)] if kind == "may-be-within" => {
                    Question::MayBeWithin(least, greatest)
                }
                [Ok(least), Ok(greatest)] => Question::MayBeOutside(least, greatest),
            },
        };
        let is_of_bounds = question == Question::MayBeOutOfBounds;
        let question = self.ask(subject, question)?;
        if is_of_bounds
            && !(self.is_on_access() && self.hook.questions[question].0 == Operand::Address)
        {
            return subject.refuse("only the `address` of a `load` or a `store` has bounds", None);
        }
        Ok(Condition::Fact { question, rememberers })
    }

    /// The rules that go by the name in `value`. `deed` says how they come by it.
    fn earlier(
        &self,
        value: Json,
        deed: &str,
        name_of: &dyn Fn(&Rule) -> Option<&str>,
    ) -> Outcome<Vec<usize>> {
        let (name, all) = (value.text()?, self.earlier.all.iter().zip(&self.earlier.hooks));
        let named = all.enumerate().filter_map(|(index, (rule, hook))| {
            let is_seen = hook.unit == self.hook.unit && rule.stage < self.rule.stage;
            Some((index, name_of(rule).filter(|_| is_seen)?))
        });
        let rules: Vec<usize> = named.clone().filter(|it| it.1 == name).map(|it| it.0).collect();
        if rules.is_empty() {
            let help = suggest(name, named.map(|it| it.1))
                .unwrap_or("a rule sees only what the `stages` before its own have done".into());
            return value
                .refuse(format!("no rule of an earlier stage {deed} `{name}`"), Some(help));
        }
        Ok(rules)
    }
}
