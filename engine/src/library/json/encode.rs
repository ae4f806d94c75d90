//! From values to JSON text, as a [`Source`] sees them. A refusal names the path to the value.

use std::borrow::Cow;
use std::fmt::Write;

use hashbrown::HashSet;

use super::reader::Container;
use super::writer::{Token, Writer};
use crate::diagnostics::display;
use crate::heap::{Buffer, Gc, MapObject, Name, Object, Raw, Value};
use crate::library::layouts::Layouts;
use crate::library::text::builder::Builder;
use crate::vm::{Args, Outcome, Problem, Raised, Standard, Vm, describe};

/// What a value is in JSON.
#[derive(Clone, Copy)]
pub enum Part {
    Scalar(Token),
    Elements(Gc<Buffer>),
    Slots(Gc<Object>),
    Entries(Gc<MapObject>),
}

/// Why a value has no JSON.
pub struct Refusal {
    /// It follows "it", as in "it is a Closure".
    pub reason: Cow<'static, str>,
    pub help: Option<&'static str>,
}

impl Refusal {
    #[cold]
    pub fn because(reason: impl Into<Cow<'static, str>>) -> Box<Refusal> {
        Box::new(Refusal { reason: reason.into(), help: None })
    }
}

/// A way to see the heap as JSON.
pub trait Source {
    fn part(&self, vm: &mut Vm, value: Value) -> Result<Part, Box<Refusal>>;
}

/// A container that is being written.
struct Frame {
    members: Members,
    /// The position after that of the member being written.
    next: usize,
}

#[derive(Clone, Copy)]
enum Members {
    Elements(Gc<Buffer>),
    /// With where its names start in the [`Layouts`].
    Slots(Gc<Object>, usize),
    Entries(Gc<MapObject>),
}

impl Frame {
    fn cell(&self) -> Raw {
        match self.members {
            Members::Elements(elements) => elements.raw(),
            Members::Slots(object, _) => object.raw(),
            Members::Entries(map) => map.raw(),
        }
    }

    fn container(&self) -> Container {
        if matches!(self.members, Members::Elements(_)) { Container::Array } else { Container::Object }
    }

    #[inline(always)]
    fn advance(&mut self) -> Option<Value> {
        let (member, step) = match self.members {
            Members::Elements(elements) => (elements.get(self.next)?, 1),
            Members::Slots(object, _) => (object.slots().get(self.next)?.get(), 1),
            Members::Entries(map) => {
                while map.entries().get(self.next)?.is_absent() {
                    self.next += 2;
                }
                (map.value_at(self.next), 2)
            }
        };
        self.next += step;
        Some(member)
    }

    /// The name of the member being written, unless it is an element.
    #[inline(always)]
    fn key(&self, names: &[Name]) -> Option<Value> {
        match self.members {
            Members::Elements(_) => None,
            Members::Slots(_, first) => Some(names[first + self.next - 1].value()),
            Members::Entries(map) => Some(map.key_at(self.next - 2)),
        }
    }
}

/// The text of a native's first argument.
pub fn encode(vm: &mut Vm, args: Args<'_>, source: &impl Source) -> Outcome {
    let mut writer = Writer { output: Builder::new(), needs_comma: false };
    let (mut path, mut layouts) = (Vec::<Frame>::new(), Layouts::default());
    let mut value = args.get(0);
    loop {
        let members = match source.part(vm, value) {
            Ok(Part::Scalar(token)) => writer.write(vm, token).map(|()| None)?,
            Ok(Part::Elements(elements)) => Some(Members::Elements(elements)),
            Ok(Part::Slots(object)) => Some(Members::Slots(object, layouts.first_name(object.shape()))),
            Ok(Part::Entries(map)) => Some(Members::Entries(map)),
            Err(refusal) => return Err(refuse(vm, args, &path, &layouts, &refusal)),
        };
        if let Some(members) = members {
            let frame = Frame { members, next: 0 };
            writer.write(vm, Token::Start(frame.container()))?;
            // An endless descent repeats itself, so it must meet the container at the last power of two (Brent).
            let checkpoint = path.len().checked_ilog2().map(|power| path[(1 << power) - 1].cell());
            let is_cycle = checkpoint == Some(frame.cell());
            path.push(frame);
            if is_cycle {
                return Err(refuse_cycle(vm, args, &path, &layouts));
            }
        }
        value = loop {
            let Some(frame) = path.last_mut() else { return writer.output.finish(vm) };
            let Some(member) = frame.advance() else {
                writer.write(vm, Token::End(frame.container()))?;
                path.pop();
                continue;
            };
            if let Some(key) = frame.key(&layouts.names) {
                let Some(name) = key.as_str() else {
                    let refusal = Refusal::because(format!("has a name that is {}, not a String", describe(key)));
                    return Err(refuse(vm, args, &path[..path.len() - 1], &layouts, &refusal));
                };
                writer.write(vm, Token::Name(name))?;
            }
            break member;
        };
    }
}

#[cold]
fn refuse(vm: &mut Vm, args: Args<'_>, path: &[Frame], layouts: &Layouts, refusal: &Refusal) -> Raised {
    let message = format!("`{}` cannot write `{}`: it {}", args.name(), spell(vm, path, layouts), refusal.reason);
    vm.raise(Standard::Error, Problem::Text { message: message.into(), help: refusal.help.map(Cow::from) })
}

#[cold]
fn refuse_cycle(vm: &mut Vm, args: Args<'_>, path: &[Frame], layouts: &Layouts) -> Raised {
    let mut seen = HashSet::new();
    let again = path.iter().position(|frame| !seen.insert(frame.cell())).expect("there is a cycle");
    let first = path.iter().take_while(|frame| frame.cell() != path[again].cell()).count();
    let refusal = Refusal::because(format!("is `{}` again, which makes a cycle", spell(vm, &path[..first], layouts)));
    refuse(vm, args, &path[..again], layouts, &refusal)
}

/// As in `value.units[2]["hit points"]`. The middle of a long path is left out.
fn spell(vm: &Vm, path: &[Frame], layouts: &Layouts) -> String {
    const STEPS_AT_EACH_END: usize = 8;
    const LONGEST_BARE_NAME: usize = 60;
    let is_bare = |name: &str| {
        name.len() <= LONGEST_BARE_NAME
            && name.starts_with(|first: char| !first.is_numeric())
            && name.chars().all(|scalar| scalar.is_alphanumeric() || scalar == '_')
    };
    let omitted = STEPS_AT_EACH_END..path.len().saturating_sub(STEPS_AT_EACH_END);
    let mut text = String::from("value");
    for (depth, frame) in path.iter().enumerate() {
        let key = frame.key(&layouts.names).unwrap_or(Value::count(frame.next - 1));
        let _ = match key.as_str().filter(|name| is_bare(name.as_str())) {
            _ if omitted.contains(&depth) => text.write_str(if depth == omitted.start { " ... " } else { "" }),
            Some(name) => write!(text, ".{}", name.as_str()),
            None => write!(text, "[{}]", display::brief(vm, key)),
        };
    }
    text
}
