//! Reads files of rules. All that can be found wrong without the program is refused here.

use invar_front::monitoring::{Hook, Operand, OperationKind, Question, ValueClass};
use invar_report::{Diagnostic, SourceFile};

use crate::json::{Document, Fields, Json, Outcome, suggest};
use crate::monitors;
use crate::rules::{Patterns, Places, Rule, Rules, Trigger};

const MOST_FILES: usize = 16;
const MOST_STAGES: usize = 8;
const MOST_RULES: usize = 256;
/// Of arguments, of conditions, and of names in one list.
const LONGEST_LIST: usize = 64;

const FILE_KEYS: &[&str] = &["description", "monitors", "monitor-file", "rules", "stages"];
const RULE_KEYS: &[&str] = &[
    "name",
    "description",
    "on",
    "when",
    "function",
    "variable",
    "in",
    "except",
    "type",
    "library",
    "if",
    "insert",
    "arguments",
    "claim",
    "set",
    "remember",
];

/// What can be said of one kind of operation.
#[derive(Clone, Copy)]
struct Traits {
    trigger: Trigger,
    /// The key that narrows it by name.
    named_by: Option<&'static str>,
    /// The words for `when`, the default first.
    sides: &'static [&'static str],
    operands: &'static [&'static str],
    /// The operand that exists only after it.
    outcome: Option<&'static str>,
}

const fn traits(
    kind: OperationKind,
    named_by: Option<&'static str>,
    sides: &'static [&'static str],
    operands: &'static [&'static str],
    outcome: Option<&'static str>,
) -> Traits {
    Traits { trigger: Trigger::Operation(kind), named_by, sides, operands, outcome }
}

const OPERATIONS: [(&str, Traits); 10] = {
    use OperationKind::*;
    const BOTH: &[&str] = &["before", "after"];
    const ACCESS: &[&str] = &["address", "size", "value", "name"];
    let call = traits(Call, Some("function"), BOTH, &[ARGUMENT, "result", "name"], Some("result"));
    let inserted = Traits { trigger: Trigger::InsertedCall, operands: &[ARGUMENT, "name"], ..call };
    [
        ("call", call),
        ("load", traits(Load, Some("variable"), BOTH, ACCESS, Some("value"))),
        ("store", traits(Store, Some("variable"), BOTH, ACCESS, None)),
        (
            "allocation",
            traits(Allocation, None, &["after", "before"], &["address", "size"], Some("address")),
        ),
        ("free", traits(Free, None, BOTH, &["address"], None)),
        ("entry", traits(Entry, None, &["after"], &[ARGUMENT], None)),
        ("return", traits(Return, None, &["before"], &["result"], None)),
        ("start", traits(Start, None, &["after"], &[], None)),
        ("exit", traits(Exit, None, &["before"], &["status"], None)),
        ("inserted-call", inserted),
    ]
};

/// Stands for an argument at any position.
const ARGUMENT: &str = "argument 1";
const OPERANDS: [(&str, Operand); 9] = [
    (ARGUMENT, Operand::Argument(0)),
    ("result", Operand::Result),
    ("address", Operand::Address),
    ("size", Operand::Size),
    ("value", Operand::Value),
    ("status", Operand::Value),
    ("name", Operand::Name),
    ("line", Operand::Line),
    ("function", Operand::Function),
];
const OF_EVERY_OPERATION: [&str; 2] = ["line", "function"];

const CLASSES: [(&str, ValueClass); 3] = [
    ("integer", ValueClass::Integer),
    ("floating", ValueClass::Floating),
    ("pointer", ValueClass::Pointer),
];

/// The rule that is being read.
pub struct Draft<'r> {
    /// Those before it, in all files.
    pub earlier: &'r Rules,
    pub rule: Rule,
    pub hook: Hook,
    operation: &'r str,
    traits: Traits,
}

impl Rules {
    pub fn read(given: &[SourceFile], read: &dyn Fn(&str) -> Option<String>) -> Outcome<Self> {
        let mut rules = Self::default();
        for file in given.iter().filter(|file| !file.is_of_monitors()) {
            let refuse = |message| {
                Err(Diagnostic { message, location: None, help: None, source_line: None })
            };
            if rules.documents.len() == MOST_FILES {
                return refuse(format!("there are more than {MOST_FILES} files of rules"));
            }
            if rules.documents.iter().any(|earlier| earlier.name() == file.name) {
                return refuse(format!("the rules `{}` are given twice", file.name));
            }
            let document = Document::new(file);
            let value = &document.parse()?;
            let top = Json { document: &document, value }.fields("a file of rules", FILE_KEYS)?;
            top.text("description")?;
            rules.read_stages(top)?;
            let (unit, origins) = monitors::read(top, given, read)?;
            rules.units.push(unit);
            rules.origins.push(origins);
            rules.documents.push(Document::new(file));
        }
        Ok(rules)
    }

    fn read_stages(&mut self, top: Fields) -> Outcome<()> {
        let Some(stages) = top.get("stages") else { return self.read_stage(top, 0) };
        top.forbid(&["rules"], "belongs inside one of the `stages`")?;
        for (number, stage) in stages.each().enumerate() {
            let stage = stage.fields("a stage", &["description", "rules"])?;
            if number == MOST_STAGES {
                return stage.refuse(format!("there are more than {MOST_STAGES} stages"), None);
            }
            stage.text("description")?;
            self.read_stage(stage, number)?;
        }
        Ok(())
    }

    fn read_stage(&mut self, stage: Fields, number: usize) -> Outcome<()> {
        let Some(rules) = stage.get("rules") else {
            return stage.refuse("`rules` is missing", None);
        };
        for rule in rules.each() {
            let fields = rule.fields("a rule", RULE_KEYS)?;
            if self.all.len() == MOST_RULES {
                return fields.refuse(format!("there are more than {MOST_RULES} rules"), None);
            }
            let mut draft = Draft::new(self, fields, number)?;
            draft.read_match(fields)?;
            draft.read_conditions(fields)?;
            draft.read_effects(fields)?;
            let Draft { rule, hook, .. } = draft;
            self.all.push(rule);
            self.hooks.push(hook);
        }
        Ok(())
    }
}

/// The elements of a list that may be left out.
pub fn list(value: Option<Json<'_>>) -> Outcome<Vec<Json<'_>>> {
    let elements: Vec<_> = value.into_iter().flat_map(Json::each).collect();
    match elements.get(LONGEST_LIST) {
        Some(extra) => extra.refuse(format!("a list has at most {LONGEST_LIST} elements"), None),
        None => Ok(elements),
    }
}

fn patterns(value: Json) -> Outcome<Patterns> {
    let is_allowed = |it: char| it.is_alphanumeric() || matches!(it, '_' | '$' | '*');
    let pattern = |value: Json| match value.text()? {
        text if !text.is_empty() && text.chars().all(is_allowed) => Ok(text.into()),
        text => {
            let help =
                r#"write one name in each string, with `*` for any text: `["open", "*_lock"]`"#;
            value.refuse(format!("`{text}` is no name in C"), Some(help.into()))
        }
    };
    if value.each().next().is_none() {
        return value.refuse("an empty list matches nothing", Some("leave this key out".into()));
    }
    Ok(Patterns(list(Some(value))?.into_iter().map(pattern).collect::<Outcome<_>>()?))
}

impl<'r> Draft<'r> {
    fn new(earlier: &'r Rules, fields: Fields<'r>, stage: usize) -> Outcome<Self> {
        let Some(on) = fields.get("on") else {
            let help = Some(r#"say which operations it matches, as in `"on": "call"`"#.into());
            return fields.refuse("this rule has no `on`", help);
        };
        let (traits, operation) = (on.one_of("operation", &OPERATIONS)?, on.text()?);
        let side = match fields.get("when") {
            Some(when) => {
                let side = when.one_of("side", &[("before", "before"), ("after", "after")])?;
                if !traits.sides.contains(&side) {
                    return when
                        .refuse(format!("nothing can be called {side} `{operation}`"), None);
                }
                side
            }
            None => traits.sides[0],
        };
        let (monitor, opening) = (fields.text("insert")?, fields.opening());
        let place = |key| fields.get(key).map(Json::range);
        let rule = Rule {
            name: fields.text("name")?.or(monitor.clone()).unwrap_or(operation.into()),
            stage,
            on: traits.trigger,
            names: None,
            within: None,
            except: Patterns::default(),
            class: None,
            sees_library: false,
            conditions: Vec::new(),
            flag: fields.text("set")?,
            remembered: None,
            places: Places {
                opening,
                whole: fields.whole.range(),
                monitor: place("insert").unwrap_or(opening),
                list: place("arguments").or(place("insert")).unwrap_or(opening),
                arguments: Vec::new(),
                questions: Vec::new(),
            },
        };
        fields.text("description")?;
        let hook = Hook {
            unit: earlier.units.len(),
            monitor,
            arguments: Vec::new(),
            is_after: side == "after",
            claim: fields.text("claim")?,
            questions: Vec::new(),
        };
        Ok(Self { earlier, rule, hook, operation, traits })
    }

    pub fn is_on_access(&self) -> bool {
        self.traits.named_by == Some("variable")
    }

    fn read_match(&mut self, fields: Fields) -> Outcome<()> {
        let Traits { named_by, operands, .. } = self.traits;
        let is_typed = operands.contains(&"result") || operands.contains(&"value");
        let keys = [
            ("function", named_by == Some("function")),
            ("variable", self.is_on_access()),
            ("library", self.is_on_access()),
            ("type", is_typed),
        ];
        for (key, _) in keys.into_iter().filter(|(_, applies)| !applies) {
            let instead = if key == "function" { ": `in` says where it happens" } else { "" };
            fields.forbid(&[key], &format!("does not apply to `{}`{instead}", self.operation))?;
        }
        let rule = &mut self.rule;
        rule.names = named_by.and_then(|key| fields.get(key)).map(patterns).transpose()?;
        rule.within = fields.get("in").map(patterns).transpose()?;
        rule.except = fields.get("except").map(patterns).transpose()?.unwrap_or_default();
        rule.class = fields.get("type").map(|it| it.one_of("type", &CLASSES)).transpose()?;
        rule.sees_library = fields.get("library").map(Json::truth).transpose()? == Some(true);
        if rule.sees_library {
            let reason = "is not known of the library's accesses, so it cannot go with `library`";
            fields.forbid(&["variable", "type"], reason)?;
            if self.hook.is_after {
                fields.forbid(&["when"], "must be `before` for the library's accesses")?;
            }
        }
        Ok(())
    }

    fn read_effects(&mut self, fields: Fields) -> Outcome<()> {
        if let Some(pointer) = fields.get("remember") {
            self.rule.remembered = Some(self.ask(pointer, Question::Target)?);
        }
        if self.hook.monitor.is_none() {
            if self.rule.flag.is_none() && self.rule.remembered.is_none() {
                let help = "name a monitor with `insert`, or give `set` or `remember`";
                return fields.refuse("this rule does nothing", Some(help.into()));
            }
            return fields.forbid(&["arguments", "claim"], "needs a monitor to `insert`");
        }
        for argument in list(fields.get("arguments"))? {
            self.hook.arguments.push(self.operand(argument)?);
            self.rule.places.arguments.push(argument.range());
        }
        Ok(())
    }

    /// Gives the position of the new question.
    pub fn ask(&mut self, operand: Json, question: Question) -> Outcome<usize> {
        self.hook.questions.push((self.operand(operand)?, question));
        self.rule.places.questions.push(operand.range());
        Ok(self.hook.questions.len() - 1)
    }

    fn operand(&self, value: Json) -> Outcome<Operand> {
        if value.value.as_number_lit().is_some() {
            return Ok(Operand::Number(value.integer()?));
        }
        let (written, Traits { operands, outcome, .. }) = (value.text()?, self.traits);
        let position = written.strip_prefix("argument ").and_then(|it| it.parse::<u16>().ok());
        let word = if position.is_some() { ARGUMENT } else { written };
        let offered = operands.iter().copied().chain(OF_EVERY_OPERATION);
        let known = OPERANDS.iter().find(|it| it.0 == word && offered.clone().any(|it| it == word));
        let Some((_, operand)) = known else {
            let message = format!("`{}` has no `{written}`", self.operation);
            return value.refuse(message, suggest(written, offered));
        };
        if outcome == Some(word) && !self.hook.is_after {
            let message = format!("`{}` has no `{word}` yet before it happens", self.operation);
            return value.refuse(message, Some(r#"give the rule `"when": "after"`"#.into()));
        }
        if word == "value" && self.rule.sees_library {
            return value.refuse("the `value` of the library's accesses is not known", None);
        }
        match position.map(|position| position.checked_sub(1)) {
            Some(None) => value.refuse("arguments are counted from 1", None),
            Some(Some(position)) => Ok(Operand::Argument(position.into())),
            None => Ok(operand.clone()),
        }
    }
}
