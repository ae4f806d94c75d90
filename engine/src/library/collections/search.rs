//! The algorithms that compare elements for equality.
//!
//! Each runs here until it meets an object with an `==` or `hash` of its own.
//! Nothing observable has happened by then, so `search.protos` starts afresh.

use super::subject::{GATHERING, changeable_list, forward, operand, passed_position, passed_sequence, subject};
use crate::builtins::arguments;
use crate::builtins::array::ELEMENTS;
use crate::compile::bytecode::Comparison;
use crate::heap::{Buffer, Gc, ShapeRef, State, Value};
use crate::vm::{Args, Native, Outcome, Script, ScriptFunction, Standard, Vm, describe};

const INTRINSICS: &[Native] =
    &[Native::exact("refuseEquality", 2, refuse_equality), Native::exact("remove", 3, remove_found)];

static SCRIPT: Script = Script::new("search.protos", include_str!("search.protos"), &[ELEMENTS, GATHERING, INTRINSICS]);
static CONTAINS: ScriptFunction = ScriptFunction(&SCRIPT, "contains");
static INDEX_OF: ScriptFunction = ScriptFunction(&SCRIPT, "indexOf");
static REMOVE: ScriptFunction = ScriptFunction(&SCRIPT, "removeEqual");
static DISTINCT: ScriptFunction = ScriptFunction(&SCRIPT, "distinct");

pub fn contains<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let elements = subject::<LIST>(vm, args)?.buffer();
    match try_position(vm, elements, args.get(operand::<LIST>()))? {
        Some(position) => Ok(Value::bool(position.is_some())),
        None => forward::<LIST>(vm, args, &CONTAINS),
    }
}

pub fn index_of(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let elements = subject::<true>(vm, args)?.buffer();
    match try_position(vm, elements, args.get(0))? {
        Some(position) => Ok(position.map_or(Value::NULL, Value::count)),
        None => vm.forward(args, &INDEX_OF),
    }
}

pub fn remove(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Open)?;
    let Some(position) = try_position(vm, list.buffer(), args.get(0))? else { return vm.forward(args, &REMOVE) };
    vm.charge_elements(position.map_or(0, |position| list.len() - position))?;
    Ok(Value::bool(position.map(|position| list.remove(&mut vm.heap, position)).transpose()?.is_some()))
}

pub fn distinct(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let elements = subject::<false>(vm, args)?.buffer();
    let Some(seen) = super::set::try_collect(vm, false, elements.iter())? else {
        return forward::<false>(vm, args, &DISTINCT);
    };
    super::map::column(vm, seen, |(key, _)| key)
}

/// Looks for the first element that is `== wanted`, unless that would run a script.
fn try_position(vm: &mut Vm, elements: Gc<Buffer>, wanted: Value) -> Outcome<Option<Option<usize>>> {
    // Each comparison with such a value must be paid for, as a script's are.
    let found = if wanted.is_bulky() {
        None
    } else if let Some(int) = wanted.as_int() {
        try_position_by(vm, elements, wanted, |element| element.as_int().map(|other| other == int))
    } else if let Some(text) = wanted.as_str() {
        try_position_by(vm, elements, wanted, |element| element.as_str().map(|other| other.equals(text)))
    } else if let Some(float) = wanted.as_float() {
        try_position_by(vm, elements, wanted, |element| element.as_float().map(|other| other == float))
    } else {
        try_position_by(vm, elements, wanted, |_| None)
    };
    let searched = found.flatten().unwrap_or(elements.len());
    vm.charge_elements(searched).map(|()| found)
}

/// `equals_kin` decides for the elements of the same family as `wanted`.
#[inline(always)]
fn try_position_by(
    vm: &mut Vm,
    elements: Gc<Buffer>,
    wanted: Value,
    equals_kin: impl Fn(Value) -> Option<bool>,
) -> Option<Option<usize>> {
    let mut plain_shapes = PlainShapes::default();
    for (position, place) in elements.places().iter().enumerate() {
        let element = place.get();
        let is_equal = match (equals_kin(element), element.as_object()) {
            (Some(is_equal), _) => is_equal,
            (None, Some(object)) => {
                plain_shapes.admit(vm, element, object.shape()).then(|| element.same_words(wanted))?
            }
            (None, None) if element.is_bulky() && element.is_number() => return None,
            (None, None) => element.standard_equals(wanted),
        };
        if is_equal {
            return Some(Some(position));
        }
    }
    Some(None)
}

/// Shapes that are known to have the standard `==`, so that a search looks it up once for each.
#[derive(Default)]
struct PlainShapes([Option<ShapeRef>; 8]);

impl PlainShapes {
    #[inline(always)]
    fn admit(&mut self, vm: &mut Vm, object: Value, shape: ShapeRef) -> bool {
        let known = &mut self.0[shape.serial as usize % 8];
        known.replace(shape) == Some(shape)
            || vm.finds_standard(object, vm.realm.selectors.comparison(Comparison::Equal), Standard::Object)
    }
}

fn refuse_equality(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let name = args.get(0).as_str().expect("the library's scripts pass a name");
    let (name, answer) = (name.as_str(), describe(args.get(1)));
    Err(vm.fail(format!("`{name}` needs an element's `==` to answer `true` or `false`, not {answer}")))
}

/// `remove(list, position, element)`. The `==` that accepted the element may also have moved or removed it.
fn remove_found(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (list, element) = (passed_sequence(args, 0), args.get(2));
    arguments::changeable(vm, args, &list.object, State::Open)?;
    vm.charge_elements(list.len())?;
    let mut positions = std::iter::once(passed_position(args, 1)).chain(0..list.len());
    let position = positions.find(|&position| list.get(position).is_some_and(|found| found.same_words(element)));
    Ok(Value::bool(position.map(|position| list.remove(&mut vm.heap, position)).transpose()?.is_some()))
}
