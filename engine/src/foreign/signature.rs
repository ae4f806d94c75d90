//! What is known of an exported function: enough to check a call, word an error and write a declaration.

use crate::heap::Slot;

/// What an exported function is to scripts. The numbers are part of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Role {
    /// A member of a module, or of a type itself.
    Function,
    /// Inherited by a type's values.
    Method,
    /// Run once, for the value of a slot.
    Constant,
    /// What calling a type runs.
    Constructor,
    /// A method that answers the Array which `each` walks.
    Each,
}

/// Whether a call must supply an argument. The numbers are part of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Need {
    /// It must.
    Required,
    /// It may leave it out.
    Optional,
    /// It may give any number.
    Rest,
}

/// One that scripts supply.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// As scripts spell it.
    pub name: &'static str,
    /// For people to read.
    pub type_name: &'static str,
    /// The required come first, and a rest parameter last.
    pub need: Need,
}

/// One function, constant or field.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    /// As scripts spell it.
    pub name: &'a str,
    /// Its doc comment.
    pub doc: &'static str,
    /// What it is to scripts.
    pub role: Role,
    /// Those that scripts supply.
    pub parameters: &'static [Parameter],
    /// By position, the names that a caller may use, with an empty one for the others; or none at all.
    pub labels: &'static [&'static str],
    /// The type of its answer, for people to read.
    pub result: &'static str,
    /// Whether it takes the session.
    pub uses_session: bool,
    /// Whether it may run scripts.
    pub calls_back: bool,
}

impl Signature<'_> {
    /// A function of no arguments.
    pub const EMPTY: Signature<'static> = Signature {
        name: "",
        doc: "",
        role: Role::Function,
        parameters: &[],
        labels: &[],
        result: "",
        uses_session: false,
        calls_back: false,
    };

    /// The least and the most arguments.
    pub(super) const fn counts(&self) -> (usize, usize) {
        let mut least = 0;
        while least < self.parameters.len() && matches!(self.parameters[least].need, Need::Required) {
            least += 1;
        }
        let has_rest = matches!(self.parameters.last(), Some(Parameter { need: Need::Rest, .. }));
        (least, if has_rest { usize::MAX } else { self.parameters.len() })
    }

    /// `counts` are this signature's.
    #[inline(always)]
    pub(super) fn accepts(&self, (least, most): (usize, usize), args: &[Slot]) -> bool {
        (least..=most).contains(&args.len())
            && (self.labels.is_empty() || !args[..least].iter().any(|argument| argument.get().is_absent()))
    }

    /// Why it does not accept these.
    #[cold]
    pub(super) fn refusal(&self, args: &[Slot]) -> String {
        let names: Vec<&str> = self.parameters.iter().map(|parameter| parameter.name).collect();
        // A closure's parameters have only numbers.
        let call = match names.first() {
            Some(&"1") => format!("`{}`", self.name),
            _ => format!("`{}({})`", self.name, names.join(", ")),
        };
        let (least, most) = self.counts();
        if let Some(skipped) = args.iter().take(least).position(|argument| argument.get().is_absent()) {
            return format!("{call} needs `{}`, which is missing", names[skipped]);
        }
        wrong_count(&call, (least, most), args.len())
    }
}

/// Says that `call` was given too many arguments or too few. A `most` of `usize::MAX` is no bound.
pub fn wrong_count(call: &str, (least, most): (usize, usize), given: usize) -> String {
    let plural = |count: usize| if count == 1 { "1 argument".into() } else { format!("{count} arguments") };
    let expected = match most {
        0 => "no arguments".into(),
        _ if least == most => plural(most),
        usize::MAX => format!("at least {}", plural(least)),
        _ => format!("{least} to {most} arguments"),
    };
    format!("{call} takes {expected}, but was given {given}")
}
