//! Values and relations as C, and in the notation of lecture slides.

use invar_domains::{
    Constraint, Dimension, FloatInterval, INFINITY, Interval, Lattice, Linear, Strided,
};
use invar_ir::*;
use invar_report::Fact;

use super::sight::Sighting;
use crate::memory::{Base, Pointer, Site, Value};

/// The bounds that say more than the type does.
pub fn informative(range: Interval, ty: Scalar) -> (Option<i128>, Option<i128>) {
    let all = Interval::of_type(ty);
    if range.as_point().is_some() {
        return (range.as_point(), range.as_point());
    }
    let is_sure = |bound: &i128| bound.abs() < INFINITY - 1;
    let low = Some(range.low()).filter(|&low| low > all.low()).filter(is_sure);
    (low, Some(range.high()).filter(|&high| high < all.high()).filter(is_sure))
}

fn between(name: &str, low: Option<String>, high: Option<String>) -> Option<String> {
    Some(match (low, high) {
        (Some(low), Some(high)) if low == high => format!("{name} == {low}"),
        (Some(low), Some(high)) => format!("{low} <= {name} && {name} <= {high}"),
        (Some(low), None) => format!("{name} >= {low}"),
        (None, Some(high)) => format!("{name} <= {high}"),
        (None, None) => return None,
    })
}

fn float(value: f64, ty: Scalar) -> String {
    let format = if ty == Scalar::Float(FloatFormat::Single) {
        FloatFormat::Single
    } else {
        FloatFormat::Double
    };
    format.to_c(format.from_f64(value + 0.0))
}

/// What a target is in C, where it is one place with a name that `is_visible`.
fn address(
    program: &Program,
    (base, offsets): (Base, Strided),
    pointee: Option<TypeId>,
    is_visible: &dyn Fn(Place) -> bool,
) -> Option<String> {
    let offset = u64::try_from(offsets.range().as_point()?).ok()?;
    let object = match base {
        Base::Null if offset == 0 => return Some("NULL".into()),
        Base::Function(function) if offset == 0 => {
            return Some(program.functions[function].name.clone());
        }
        Base::Block(name) if name.is_single() => match name.site() {
            Site::Object(object) if is_visible(Place::Object(object)) => object,
            _ => return None,
        },
        _ => return None,
    };
    let Declaration { name, c_type, .. } = program.objects[object].declaration.as_ref()?;
    let symbols = &program.symbols;
    let is_pointee = |part: &SourceType, _| {
        pointee.is_some_and(|pointee| symbols.types[pointee].name.ends_with(&part.name))
    };
    let is_element = |part: &SourceType, _| !matches!(part.shape, Shape::Array { .. });
    let (path, _) = symbols
        .path(*c_type, offset, is_pointee)
        .or_else(|| symbols.path(*c_type, offset, is_element))?;
    Some(format!("&{name}{path}"))
}

fn pointee(program: &Program, sighting: &Sighting) -> Option<TypeId> {
    if let Shape::Pointer(pointee) = program.symbols.types[sighting.c_type].shape {
        Some(pointee)
    } else {
        None
    }
}

fn pointer_fact(
    program: &Program,
    sighting: &Sighting,
    pointer: &Pointer,
    is_visible: &dyn Fn(Place) -> bool,
) -> Option<String> {
    let name = &sighting.name;
    let spell = |target| address(program, target, pointee(program, sighting), is_visible);
    let choices: Option<Vec<String>> = pointer
        .targets()
        .iter()
        .map(|&target| Some(format!("{name} == {}", spell(target)?)))
        .collect();
    let stretch = || {
        let (base, offsets) = pointer.only()?;
        let [low, high] = [offsets.range().low(), offsets.range().high()]
            .map(|at| spell((base, Interval::point(at).into())));
        between(name, Some(low?), Some(high?))
    };
    let may_be_null = pointer
        .targets()
        .iter()
        .any(|target| target.0.is_absolute() && target.1.range().contains(0));
    match choices.as_deref() {
        Some([only]) => Some(only.clone()),
        Some(choices @ ([_, _] | [_, _, _])) => Some(format!("({})", choices.join(" || "))),
        _ => stretch().or_else(|| (!may_be_null).then(|| format!("{name} != NULL"))),
    }
}

fn sighted(seen: &[Sighting], dimension: Dimension) -> Option<(&Sighting, Interval)> {
    let sighting = seen.iter().find(|sighting| sighting.dimension == Some(dimension))?;
    if let Value::Int(range) = sighting.value { Some((sighting, range)) } else { None }
}

/// The positive and the negative summands of a form, if all its dimensions are in sight.
fn sides(seen: &[Sighting], form: &Linear) -> Option<[Vec<String>; 2]> {
    let mut sides = [Vec::new(), Vec::new()];
    for &(dimension, coefficient) in form.summands() {
        let name = &sighted(seen, dimension)?.0.name;
        sides[usize::from(coefficient < 0)].push(match coefficient.abs() {
            1 => name.clone(),
            factor => format!("{factor} * {name}"),
        });
    }
    Some(sides)
}

/// The bounds on a form that are worth showing, if any: not those that the ranges imply, nor those
/// that come from the limits of a type.
fn news(seen: &[Sighting], form: &Linear, range: Interval) -> Option<Interval> {
    let implied = form.evaluate(|it| sighted(seen, it).map_or(Interval::ALL, |found| found.1));
    let is_modest = |bound: &i128| bound.abs() < 1 << 30;
    let low = Some(range.low()).filter(|&low| low > implied.low()).filter(is_modest);
    let high = Some(range.high()).filter(|&high| high < implied.high()).filter(is_modest);
    low.or(high)?;
    let kept = Interval::new(low.unwrap_or(-INFINITY), high.unwrap_or(INFINITY));
    Some(if range.as_point().is_some() { range } else { kept })
}

/// A form as C, and its bounds, if it is in sight and they are news.
pub fn form_and_news(
    seen: &[Sighting],
    form: &Linear,
    range: Interval,
) -> Option<(String, Interval)> {
    let [added, taken] = sides(seen, form)?;
    let text = taken.iter().fold(added.join(" + "), |text, summand| format!("{text} - {summand}"));
    Some((text.trim_start().into(), news(seen, form, range)?))
}

/// Bounds on a form as C, if all its dimensions are in sight.
pub fn linear(seen: &[Sighting], form: &Linear, range: Interval) -> Option<Fact> {
    let [left, right] = sides(seen, form)?.map(|side| side.join(" + "));
    let left = if left.is_empty() { "0".into() } else { left };
    let roots = form.dimensions().filter_map(|it| Some(sighted(seen, it)?.0.root.clone()));
    let variables = roots.collect();
    let plus = |constant: i128| match constant {
        _ if right.is_empty() => constant.to_string(),
        0 => right.clone(),
        _ => format!("{right} {} {}", if constant < 0 { '-' } else { '+' }, constant.abs()),
    };
    let (low, high) = informative(range, Scalar::INTEGER);
    let is_strict = |bound: i128, strict: i128| bound == strict && !right.is_empty();
    let parts = match range.as_point() {
        Some(value) => vec![format!("{left} == {}", plus(value))],
        _ => {
            let low = low.map(|low| {
                if is_strict(low, 1) {
                    format!("{right} < {left}")
                } else {
                    format!("{} <= {left}", plus(low))
                }
            });
            let high = high.map(|high| {
                if is_strict(high, -1) {
                    format!("{left} < {right}")
                } else {
                    format!("{left} <= {}", plus(high))
                }
            });
            low.into_iter().chain(high).collect()
        }
    };
    (!parts.is_empty()).then(|| Fact { variables, text: parts.join(" && ") })
}

/// An integer, by its name if its type has one for it.
fn constant(program: &Program, sighting: &Sighting, value: i128) -> String {
    let name = program.symbols.enumerator(sighting.c_type, &value.into());
    name.map_or_else(|| value.to_string(), str::to_owned)
}

fn range_fact(program: &Program, sighting: &Sighting, range: Interval) -> Option<String> {
    let (low, high) = informative(range, sighting.ty);
    let [low, high] = [low, high].map(|bound| bound.map(|it| constant(program, sighting, it)));
    between(&sighting.name, low, high)
}

/// A constraint as C, if it is in sight and says more than the ranges do.
pub fn constraint(program: &Program, seen: &[Sighting], constraint: &Constraint) -> Option<Fact> {
    let (sighting, text) = match *constraint {
        Constraint::Linear(ref form, range) => return linear(seen, form, news(seen, form, range)?),
        Constraint::Congruent(dimension, modulus, remainder) => {
            let (sighting @ Sighting { name, .. }, range) = sighted(seen, dimension)?;
            // C's remainder has the sign of the dividend.
            let text = match remainder == 0 || range.low() >= 0 {
                true => format!("{name} % {modulus} == {remainder}"),
                false if modulus == 2 => format!("{name} % 2 != 0"),
                false => format!("({name} - {remainder}) % {modulus} == 0"),
            };
            (sighting, text)
        }
        Constraint::Among(dimension, ref pieces) => {
            let (sighting @ Sighting { name, .. }, _) = sighted(seen, dimension)?;
            let gaps = pieces.windows(2).map(|pair| (pair[0].high() + 1, pair[1].low() - 1));
            let text = if gaps.clone().all(|(first, last)| first == last) && pieces.len() < 3 {
                let holes =
                    gaps.map(|gap| format!("{name} != {}", constant(program, sighting, gap.0)));
                holes.collect::<Vec<_>>().join(" && ")
            } else {
                let cases = pieces.iter().map(|&piece| range_fact(program, sighting, piece));
                format!("({})", cases.collect::<Option<Vec<_>>>()?.join(" || "))
            };
            (sighting, text)
        }
    };
    Some(Fact { variables: vec![sighting.root.clone()], text })
}

/// All that C can say of what is in sight, and that the types do not.
pub fn facts(
    program: &Program,
    seen: &[Sighting],
    constraints: &[Constraint],
    is_visible: &dyn Fn(Place) -> bool,
) -> Vec<Fact> {
    let own = seen.iter().filter(|sighting| !sighting.is_whole_array).filter_map(|sighting| {
        let text = match &sighting.value {
            Value::Int(range) => range_fact(program, sighting, *range),
            Value::Float(range) => {
                let (low, high) = range.bounds().filter(|_| !range.may_be_nan)?;
                let [low, high] =
                    [low, high].map(|bound| bound.is_finite().then(|| float(bound, sighting.ty)));
                between(&sighting.name, low, high)
            }
            Value::Pointer(pointer) => pointer_fact(program, sighting, pointer, is_visible),
        };
        Some(Fact { variables: vec![sighting.root.clone()], text: text? })
    });
    let related = constraints.iter().filter_map(|each| constraint(program, seen, each));
    own.chain(related).collect()
}

/// A bound at its type's limit shows as infinity, unless that is 0 or the type is tiny.
pub fn interval(range: Interval, ty: Scalar) -> String {
    let (low, high) = informative(range, ty);
    let is_plain = |bound: i128| bound.abs() <= 1;
    let low = low
        .or(Some(range.low()).filter(|&low| is_plain(low)))
        .map_or("-∞".into(), |low| low.to_string());
    let high = high
        .or(Some(range.high()).filter(|&high| is_plain(high)))
        .map_or("+∞".into(), |high| high.to_string());
    format!("[{low}, {high}]")
}

pub fn float_interval(range: FloatInterval, ty: Scalar) -> String {
    let Some((low, high)) = range.bounds() else { return "NaN".into() };
    let bound = |value: f64| match value {
        f64::INFINITY => "+∞".into(),
        f64::NEG_INFINITY => "-∞".into(),
        _ => float(value, ty),
    };
    format!("[{}, {}]{}", bound(low), bound(high), if range.may_be_nan { " or NaN" } else { "" })
}

/// Where a target is, in a few words.
pub fn target(
    program: &Program,
    target @ (base, offsets): (Base, Strided),
    pointee: Option<TypeId>,
) -> String {
    if let Some(exact) =
        address(program, target, pointee, &|place| super::sight::is_users(program, place))
    {
        return exact;
    }
    let place = match base {
        Base::Null => "NULL".into(),
        Base::Nowhere => return "no object".into(),
        Base::Dead => return "dangling".into(),
        Base::Any => return "any object".into(),
        Base::Function(function) => program.functions[function].name.clone(),
        Base::Block(name) => match name.site() {
            Site::Allocation(site) => match &program.allocations[site] {
                AllocationSite { given: Some(pointer), .. } => format!("block given for {pointer}"),
                site => format!("block from line {}", program.sources.locate(site.span).line),
            },
            Site::Object(object) if super::sight::is_users(program, Place::Object(object)) => {
                format!(
                    "&{}",
                    program.objects[object].declaration.as_ref().map_or("", |found| &found.name)
                )
            }
            Site::Object(_) => "unnamed object".into(),
        },
    };
    match offsets.range().as_point() {
        Some(0) => place,
        Some(bytes) => format!("{place} + {bytes} bytes"),
        None => {
            format!("{place} + {} bytes", interval(offsets.range(), Scalar::Unbounded { bytes: 8 }))
        }
    }
}

/// A value as its domain writes it: `[0, +∞]`, `{NULL, &x}`.
pub fn notation(program: &Program, sighting: &Sighting) -> String {
    match &sighting.value {
        Value::Int(range) => interval(*range, sighting.ty),
        Value::Float(range) => float_interval(*range, sighting.ty),
        Value::Pointer(pointer) if Pointer::given(Scalar::unsigned(32)).is_within(pointer) => {
            "any pointer".into()
        }
        Value::Pointer(pointer) => {
            let mut targets: Vec<String> = pointer
                .targets()
                .iter()
                .map(|&found| target(program, found, pointee(program, sighting)))
                .collect();
            targets.dedup();
            format!("{{{}}}", targets.join(", "))
        }
    }
}

/// "a", "a and b", "a, b and c".
pub fn list(mut items: Vec<String>, conjunction: &str) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} {conjunction} {last}", items.join(", ")) }
}
