//! Lays a function's statements out as lines, and names its locals.

use invar_base::HashMap;
use invar_ir::NodeId;

use crate::names::{Names, SymbolId, mentions, resolve};
use crate::tree::Item;

/// How a local is declared.
pub(crate) struct Local {
    /// Absent for a temporary.
    pub name: Option<String>,
    pub declaration: String,
    /// For a pointer that stands for an array of variable length, that array's declaration.
    pub array: Option<String>,
}

pub(crate) struct Layout<'a> {
    /// The name of each symbol. Those of locals are filled in here.
    pub names: &'a mut [String],
    pub locals: &'a HashMap<SymbolId, Local>,
    pub counts: HashMap<SymbolId, u32>,
    pub visible: Names,
    pub temporaries: u32,
    pub labels: HashMap<NodeId, usize>,
    pub text: String,
}

/// Counts the mentions of each symbol in some statements.
pub(crate) fn count_mentions(items: &mut [Item], counts: &mut HashMap<SymbolId, u32>) {
    for item in items {
        for symbol in item.texts().flat_map(|text| mentions(text)) {
            *counts.entry(symbol).or_default() += 1;
        }
        item.blocks().for_each(|block| count_mentions(block, counts));
    }
}

impl Layout<'_> {
    pub(crate) fn name(&mut self, local: SymbolId) {
        let wanted = self.locals[&local].name.clone().unwrap_or_else(|| {
            self.temporaries += 1;
            format!("t{}", self.temporaries)
        });
        self.names[local.index()] = self.visible.fresh(&wanted);
    }

    fn line(&mut self, depth: usize, text: &str) {
        for line in resolve(text, self.names).lines() {
            self.text.extend(std::iter::repeat_n("  ", depth).chain([line, "\n"]));
        }
    }

    fn is_only_in(&self, local: SymbolId, items: &mut [Item]) -> bool {
        let mut inside = HashMap::default();
        count_mentions(items, &mut inside);
        inside.get(&local) == self.counts.get(&local)
    }

    fn label(&mut self, node: NodeId) -> String {
        let next = self.labels.len() + 1;
        format!("L{}", self.labels.entry(node).or_insert(next))
    }

    pub(crate) fn block(&mut self, items: &mut [Item], depth: usize) {
        let (mut declared, mut start) = (Vec::new(), String::new());
        for at in 0..items.len() {
            let (item, rest) = items[at..].split_first_mut().expect("it is in range");
            let counter = match rest.first() {
                Some(Item::Loop { step: Some((counter, _)), .. }) => Some(*counter),
                _ => None,
            };
            let needs_statement =
                matches!(rest.first(), None | Some(Item::Declare { .. } | Item::Comment(_)));
            let colon = if needs_statement { ":;" } else { ":" };
            let text = match item {
                Item::Assign { target, text, .. } if counter == Some(*target) => {
                    start = text.clone();
                    continue;
                }
                Item::Declare { local, value } => {
                    self.name(*local);
                    let Local { declaration, array, .. } = &self.locals[local];
                    let text = match (value, array) {
                        (Some(_), Some(array)) => array.clone(),
                        (Some(value), None) => format!("{declaration} = {value}"),
                        (None, _) => declaration.clone(),
                    };
                    if counter == Some(*local) && self.is_only_in(*local, &mut rest[..1]) {
                        start = text;
                        continue;
                    }
                    declared.push(*local);
                    text
                }
                Item::Do(text) | Item::Stop(text) | Item::Assign { text, .. } => text.clone(),
                Item::Goto(node) => format!("goto {}", self.label(*node)),
                Item::Break => "break".into(),
                Item::Continue => "continue".into(),
                Item::Label(node) => {
                    let label = self.label(*node);
                    self.line(depth - 1, &format!("{label}{colon}"));
                    continue;
                }
                Item::Case(label) => {
                    self.line(depth - 1, &format!("{label}{colon}"));
                    continue;
                }
                _ => {
                    self.compound(item, &std::mem::take(&mut start), depth);
                    if let Some(Item::Declare { local, .. }) =
                        at.checked_sub(1).map(|it| &items[it])
                        && declared.last() != Some(local)
                    {
                        self.visible.release(&self.names[local.index()]);
                    }
                    continue;
                }
            };
            self.line(depth, &format!("{text};"));
        }
        declared.iter().for_each(|local| self.visible.release(&self.names[local.index()]));
    }

    /// `start` is the first clause of a `for`.
    fn compound(&mut self, mut item: &mut Item, start: &str, depth: usize) {
        let (mut opening, mut closing) = ("", String::from("}"));
        loop {
            let (header, body) = match item {
                Item::Comment(text) => return self.line(depth, text),
                Item::If { test, then, otherwise } => {
                    if then.is_empty() {
                        std::mem::swap(then, otherwise);
                        *test = test.clone().negated();
                    }
                    let header = format!("{opening}if ({})", test.holds);
                    if let ([only], [], "") = (&then[..], &otherwise[..], opening)
                        && (only.is_jump() || matches!(only, Item::Do(_) | Item::Assign { .. }))
                    {
                        self.line(depth, &header);
                        return self.block(then, depth + 1);
                    }
                    self.line(depth, &format!("{header} {{"));
                    self.block(then, depth + 1);
                    if let [Item::If { .. }] = otherwise[..] {
                        (item, opening) = (&mut otherwise[0], "} else ");
                        continue;
                    }
                    if otherwise.is_empty() {
                        break;
                    }
                    ("} else ".into(), otherwise)
                }
                Item::Loop { test, tests_last, step, body } => {
                    let test = test.as_deref().unwrap_or(if step.is_some() { "" } else { "1" });
                    let header = match step {
                        Some((_, step)) => format!("for ({start}; {test}; {step}) "),
                        None if *tests_last => {
                            closing += &format!(" while ({test});");
                            "do ".into()
                        }
                        None => format!("while ({test}) "),
                    };
                    (header, body)
                }
                Item::Switch { value, body } => (format!("switch ({value}) "), body),
                Item::Block(body) => (String::new(), body),
                _ => return,
            };
            self.line(depth, &format!("{header}{{"));
            self.block(body, depth + 1);
            break;
        }
        self.line(depth, &closing);
    }
}
