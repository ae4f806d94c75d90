//! Sorting with no script, when the order is that of a real number in each element.
//!
//! That covers an omitted comparator, and one that only compares the same slots
//! of its two arguments: `(a, b) => a.position.y > b.position.y`. Reading a slot
//! runs nothing and the Number prototypes are frozen, so nobody can tell that
//! such a comparator was never called.

use std::cmp::Ordering;

use crate::heap::{Buffer, Gc, Name, Slot, Tag, Value};
use crate::number::Number;
use crate::syntax::ast::{Arg, Expr, ExprId};
use crate::vm::Vm;

/// What a run of elements is to be sorted by.
pub struct Keys {
    /// One for each element, unless the elements are their own keys.
    extracted: Option<Vec<Value>>,
    is_descending: bool,
}

impl Keys {
    /// Nothing means that only a script can tell the order.
    pub fn of(vm: &mut Vm, elements: Gc<Buffer>, comparator: Option<Value>) -> Option<Keys> {
        if elements.len() < 2 {
            return Some(Keys { extracted: None, is_descending: false });
        }
        let (path, is_descending) = comparator.map_or(Some((Vec::new(), false)), |less| read_comparator(vm, less))?;
        if path.is_empty() {
            return elements.iter().all(is_ordered).then_some(Keys { extracted: None, is_descending });
        }
        let mut keys = Vec::with_capacity(elements.len());
        for element in elements.iter() {
            let key = path.iter().try_fold(element, |owner, &name| Some(vm.lookup(owner, name)?.0));
            keys.push(key.filter(|&key| is_ordered(key))?);
        }
        Some(Keys { extracted: Some(keys), is_descending })
    }

    /// Sorts the same elements, stably and with no barrier.
    pub fn sort(self, places: &[Slot]) {
        if places.len() < 2 || self.extracted.is_none() && sort_uniform(places, self.is_descending) {
            return;
        }
        let elements: Vec<Value> = places.iter().map(Slot::get).collect();
        let keys = self.extracted.as_ref().unwrap_or(&elements);
        let store = |(place, position): (&Slot, usize)| place.set_unbarriered(elements[position]);
        if let Some(mut ranked) = ranks(keys, self.is_descending) {
            ranked.sort_unstable();
            places.iter().zip(ranked.into_iter().map(|rank| rank as u32 as usize)).for_each(store);
        } else {
            let mut positions: Vec<usize> = (0..keys.len()).collect();
            positions.sort_by(|&left, &right| {
                let order = compare_reals(keys[left], keys[right]);
                if self.is_descending { order.reverse() } else { order }
            });
            places.iter().zip(positions).for_each(store);
        }
    }
}

/// The slots that lead to the key, and whether the order is descending, if `less` is as simple as that.
fn read_comparator(vm: &mut Vm, less: Value) -> Option<(Vec<Name>, bool)> {
    // A Closure with slots of its own may have its own `call`.
    let closure = less.as_closure().filter(|_| less.as_object().is_some_and(|less| less.is_pristine()))?;
    let (module, literal) = vm.literal_of(closure)?;
    let ast = &module.unit.ast;
    let Expr::Closure { params, body } = ast.expr(literal) else { return None };
    let (&[first, second], &[only]) = (params.of(&ast.params), body.of(&ast.sequences)) else { return None };
    let Expr::Send { receiver, selector, args } = ast.expr(only) else { return None };
    let (&[Arg::Positional(argument)], "<" | ">") = (args.of(&ast.args), ast.text(selector)) else { return None };

    let mut sides: [ExprId; 2] = [receiver, argument];
    let mut path = Vec::new();
    let roots = loop {
        match sides.map(|side| ast.expr(side)) {
            [Expr::Lookup(left), Expr::Lookup(right)] => break [left, right],
            [Expr::Member { object: left, name }, Expr::Member { object: right, name: other }] if name == other => {
                path.push(module.name(&mut vm.heap, name));
                sides = [left, right];
            }
            _ => return None,
        }
    };
    path.reverse();
    let is_swapped = roots == [second.name, first.name];
    let compares_parameters = !second.is_rest && (is_swapped || roots == [first.name, second.name]);
    compares_parameters.then_some((path, is_swapped != (ast.text(selector) == ">")))
}

/// NaN is left to the script, because Rust's sorts may panic on an order that is not total.
fn is_ordered(key: Value) -> bool {
    key.as_float().map_or(key.is_integer() || key.is(Tag::Fraction), |float| !float.is_nan())
}

/// Makes the bits of a Float sort as an Integer, and is its own inverse.
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// Sorts all Integers or all Floats, and answers whether they were. Ties are identical, so stability costs nothing.
fn sort_uniform(places: &[Slot], is_descending: bool) -> bool {
    let all = |test: fn(Value) -> bool| places.iter().map(Slot::get).all(test);
    let are_ints = all(|element| element.is(Tag::Int));
    if !are_ints && !all(|element| element.is(Tag::Float) && element.bits() != (-0.0f64).to_bits()) {
        return false;
    }
    let convert = |bits: i64| if are_ints { bits } else { flip_negative(bits) };
    let mut keys: Vec<i64> = places.iter().map(|place| convert(place.bits() as i64)).collect();
    keys.sort_unstable();
    if is_descending {
        keys.reverse();
    }
    for (place, bits) in places.iter().zip(keys.into_iter().map(convert)) {
        place.set_unbarriered(if are_ints { Value::int(bits) } else { Value::float(f64::from_bits(bits as u64)) });
    }
    true
}

/// For each key, an Integer that sorts as it does and ends in its position, which settles ties.
fn ranks(keys: &[Value], is_descending: bool) -> Option<Vec<i128>> {
    let are_ints = keys.iter().all(|key| key.is(Tag::Int));
    let mut ranks = Vec::with_capacity(keys.len());
    for (position, &key) in keys.iter().enumerate() {
        // Adding zero turns `-0.0` into the `0.0` that it ties with.
        let rank = if are_ints { key.as_int()? } else { flip_negative((exact_float(key)? + 0.0).to_bits() as i64) };
        ranks.push(i128::from(if is_descending { !rank } else { rank }) << 64 | position as i128);
    }
    Some(ranks)
}

fn exact_float(key: Value) -> Option<f64> {
    key.as_float().or_else(|| key.as_int().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64))
}

fn compare_reals(left: Value, right: Value) -> Ordering {
    left.both_numbers(right, Number::compare).and_then(Result::ok).flatten().expect("reals other than NaN are ordered")
}
