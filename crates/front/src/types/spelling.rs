//! Types as C writes them.

use invar_ir::FloatFormat;

use super::{Integer, Kind, Length, Rank, Type, Types};
use crate::syntax::written_name;

impl Types {
    pub fn spell(&self, mut ty: Type) -> String {
        let mut declarator = String::new();
        let bind_pointer = |declarator: &mut String| {
            if declarator.starts_with('*') {
                *declarator = format!("({})", declarator.trim_end());
            }
        };
        let base = loop {
            ty = match self.kind(ty) {
                Kind::Pointer(target) => {
                    declarator = format!("*{}{declarator}", qualifiers(ty));
                    *target
                }
                Kind::Array(element, length) => {
                    bind_pointer(&mut declarator);
                    declarator += &match length {
                        Length::Fixed(length) => format!("[{length}]"),
                        _ => "[]".into(),
                    };
                    *element
                }
                Kind::Function(signature) => {
                    bind_pointer(&mut declarator);
                    let mut list: Vec<_> =
                        signature.parameters.iter().flatten().map(|&ty| self.spell(ty)).collect();
                    if signature.is_variadic {
                        list.push("...".into());
                    } else if list.is_empty() && signature.parameters.is_some() {
                        list.push("void".into());
                    }
                    declarator += &format!("({})", list.join(", "));
                    signature.result
                }
                Kind::Void => break "void".into(),
                Kind::Integer(integer) => break self.spell_integer(*integer),
                Kind::Float(FloatFormat::Single) => break "float".into(),
                Kind::Float(FloatFormat::Double) => break "double".into(),
                Kind::Float(FloatFormat::Extended) => break "long double".into(),
                Kind::Opaque { name, .. } => break name.to_string(),
                Kind::Record(id) => {
                    let record = &self.records[*id];
                    let keyword = if record.is_union { "union" } else { "struct" };
                    break match (&record.tag, &record.alias) {
                        (Some(tag), _) => format!("{keyword} {}", written_name(tag)),
                        (None, Some(alias)) => written_name(alias).into(),
                        (None, None) => format!("{keyword} {{...}}"),
                    };
                }
            };
        };
        let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{}{base}{gap}{}", qualifiers(ty), declarator.trim_end())
    }

    fn spell_integer(&self, integer: Integer) -> String {
        if let Some(id) = integer.enumeration {
            return self.enumerations[id].0.clone();
        }
        let name = match integer.rank {
            Rank::Bool => return "_Bool".into(),
            Rank::Char if integer.signed => "signed char",
            Rank::PlainChar | Rank::Char => "char",
            Rank::Short => "short",
            Rank::Int => "int",
            Rank::Long => "long",
            Rank::LongLong => "long long",
            Rank::Int128 => "__int128",
            Rank::BitField if integer.bits > 32 => &format!("long long : {}", integer.bits),
            Rank::BitField => &format!("int : {}", integer.bits),
        };
        format!("{}{name}", if integer.signed { "" } else { "unsigned " })
    }
}

fn qualifiers(ty: Type) -> &'static str {
    match (ty.is_const, ty.is_volatile) {
        (false, false) => "",
        (true, false) => "const ",
        (false, true) => "volatile ",
        (true, true) => "const volatile ",
    }
}
