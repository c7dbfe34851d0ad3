//! JSON values with their positions, and errors that point at them.

use invar_base::Int;
use invar_front::syntax::nearest;
use invar_ir::{FileId, Sources, Span};
use invar_report::{Diagnostic, Location, SourceFile};
use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

pub const MOST_BYTES: usize = 1 << 20;

pub type Outcome<T> = Result<T, Diagnostic>;

/// One file, with no byte-order mark and `\n` at the end of each line.
pub struct Document(Sources, FileId);

#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub document: &'a Document,
    pub value: &'a Value<'a>,
}

/// An object in which every key is known, and none is there twice.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub whole: Json<'a>,
    properties: &'a [ObjectProp<'a>],
}

impl Document {
    pub fn new(file: &SourceFile) -> Self {
        let mut sources = Sources::default();
        let id = sources.add(&file.name, &file.code, false);
        Self(sources, id)
    }

    pub fn name(&self) -> &str {
        &self.0.files[self.1].name
    }

    pub fn text(&self) -> &str {
        &self.0.files[self.1].text
    }

    fn span(&self, range: Range) -> Span {
        let text = self.text();
        let boundary = |at: usize| (at..text.len()).find(|&at| text.is_char_boundary(at));
        let [start, end] = [range.start, range.end].map(|at| boundary(at).unwrap_or(text.len()));
        Span { file: self.1, start: start as u32, end: end.max(start) as u32 }
    }

    pub fn locate(&self, range: Range) -> Location {
        self.0.locate(self.span(range))
    }

    pub fn error(&self, range: Range, message: String, help: Option<String>) -> Diagnostic {
        self.0.diagnose(self.span(range), message, help)
    }

    pub fn parse(&self) -> Outcome<Value<'_>> {
        let refuse = |range, message, help: &str| self.error(range, message, Some(help.into()));
        if self.text().len() > MOST_BYTES {
            let message = format!("`{}` has more than {MOST_BYTES} bytes", self.name());
            let help = Some("put the monitors in a `monitor-file`, or split the rules".into());
            return Err(Diagnostic { message, location: None, help, source_line: None });
        }
        let strict = ParseOptions {
            allow_comments: false,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        match parse_to_ast(self.text(), &CollectOptions::default(), &strict) {
            Ok(parsed) => parsed.value.ok_or_else(|| {
                let help = r#"start with `{"monitors": [], "rules": []}`"#;
                refuse(Range::new(0, 0), "this file of rules is empty".into(), help)
            }),
            Err(error) => {
                let message =
                    format!("this is not JSON: {}", error.kind().to_string().to_lowercase());
                Err(self.error(error.range(), message, None))
            }
        }
    }

    pub fn top_level_text(&self, key: &str) -> Option<String> {
        Some(self.parse().ok()?.as_object()?.get_string(key)?.value.to_string())
    }
}

/// What to write instead of a word that is not among the choices.
pub fn suggest<'a>(word: &str, choices: impl Iterator<Item = &'a str> + Clone) -> Option<String> {
    if let Some(meant) = nearest(word, choices.clone()) {
        return Some(format!("did you mean `{meant}`?"));
    }
    let all: Vec<String> = choices.map(|choice| format!("`{choice}`")).collect();
    (!all.is_empty()).then(|| format!("the choices are {}", all.join(", ")))
}

impl<'a> Json<'a> {
    pub fn range(self) -> Range {
        self.value.range()
    }

    pub fn refuse<T>(self, message: impl Into<String>, help: Option<String>) -> Outcome<T> {
        Err(self.document.error(self.range(), message.into(), help))
    }

    pub fn text(self) -> Outcome<&'a str> {
        match self.value {
            Value::StringLit(string) => Ok(&string.value),
            _ => self.refuse("this must be a string, in double quotes", None),
        }
    }

    pub fn truth(self) -> Outcome<bool> {
        match self.value {
            Value::BooleanLit(truth) => Ok(truth.value),
            _ => self.refuse("this must be `true` or `false`", None),
        }
    }

    /// Any value of a 64-bit type, signed or not.
    pub fn integer(self) -> Outcome<Int> {
        let number = self.value.as_number_lit().and_then(|it| it.value.parse::<i128>().ok());
        match number.filter(|it| (i64::MIN.into()..=u64::MAX.into()).contains(it)) {
            Some(number) => Ok(number.into()),
            None => self.refuse("this must be a whole number that fits in 64 bits", None),
        }
    }

    /// The elements of an array. Any other value stands for an array of just itself.
    pub fn each(self) -> impl Iterator<Item = Json<'a>> {
        let elements = self.value.as_array().map(|array| &array.elements[..]);
        let elements = elements.unwrap_or(std::slice::from_ref(self.value));
        elements.iter().map(move |value| Json { value, ..self })
    }

    /// `noun` is what the choices are.
    pub fn one_of<T: Clone>(self, noun: &str, choices: &[(&str, T)]) -> Outcome<T> {
        let word = self.text()?;
        match choices.iter().find(|choice| choice.0 == word) {
            Some(choice) => Ok(choice.1.clone()),
            None => {
                let help = suggest(word, choices.iter().map(|choice| choice.0));
                self.refuse(format!("`{word}` is no {noun}"), help)
            }
        }
    }

    /// `noun` is what the object is, with its article.
    pub fn fields(self, noun: &str, keys: &[&str]) -> Outcome<Fields<'a>> {
        let Value::Object(object) = self.value else {
            return self.refuse(format!("{noun} must be an object, in `{{` and `}}`"), None);
        };
        for (position, ObjectProp { name, .. }) in object.properties.iter().enumerate() {
            let key = name.as_str();
            let (message, help) = if !keys.contains(&key) {
                (format!("{noun} has no key `{key}`"), suggest(key, keys.iter().copied()))
            } else if object.properties[..position].iter().any(|it| it.name.as_str() == key) {
                (format!("`{key}` is given twice"), None)
            } else {
                continue;
            };
            return Err(self.document.error(name.range(), message, help));
        }
        Ok(Fields { whole: self, properties: &object.properties })
    }
}

impl<'a> Fields<'a> {
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        let property = self.properties.iter().find(|it| it.name.as_str() == key)?;
        Some(Json { value: &property.value, ..self.whole })
    }

    pub fn text(self, key: &str) -> Outcome<Option<String>> {
        self.get(key).map(|value| value.text().map(String::from)).transpose()
    }

    /// The brace that opens it, which is all of it that an error should underline.
    pub fn opening(self) -> Range {
        let start = self.whole.range().start;
        Range::new(start, start + 1)
    }

    pub fn refuse<T>(self, message: impl Into<String>, help: Option<String>) -> Outcome<T> {
        Err(self.whole.document.error(self.opening(), message.into(), help))
    }

    /// Refuses any of these keys that is there. `reason` follows its name.
    pub fn forbid(self, keys: &[&str], reason: &str) -> Outcome<()> {
        match self.properties.iter().map(|it| &it.name).find(|it| keys.contains(&it.as_str())) {
            Some(name) => {
                let message = format!("`{}` {reason}", name.as_str());
                Err(self.whole.document.error(name.range(), message, None))
            }
            None => Ok(()),
        }
    }
}
