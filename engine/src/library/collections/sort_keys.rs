//! Sorting with no script, when the order is that of a real number or a String in each element.

use std::cmp::Ordering;

use super::comparator::SimpleOrder;
use crate::heap::{Buffer, Gc, Slot, Tag, Value};
use crate::number::Number;
use crate::vm::{Outcome, Vm};

/// Comparing larger numbers is slow enough to be left to the script, which pays for each comparison.
const MOST_NUMBER_BYTES: usize = 128;
/// How many keys are sorted before the limits get a look: Integers, and any others.
const MOST_AT_ONCE: (usize, usize) = (1 << 20, 1 << 15);

/// What a run of elements is to be sorted by.
pub struct Keys {
    /// One for each element, unless the elements are their own keys.
    extracted: Option<Vec<Value>>,
    is_descending: bool,
}

impl Keys {
    /// Nothing means that only a script can tell the order.
    pub fn of(vm: &mut Vm, elements: Gc<Buffer>, comparator: Option<Value>) -> Outcome<Option<Keys>> {
        vm.charge_elements(elements.len())?;
        vm.heap.check_room(size_of_val(elements.places()))?;
        Ok(Keys::find(vm, elements, comparator))
    }

    fn find(vm: &mut Vm, elements: Gc<Buffer>, comparator: Option<Value>) -> Option<Keys> {
        if elements.len() < 2 {
            return Some(Keys { extracted: None, is_descending: false });
        }
        let SimpleOrder { path, is_of_text, is_descending } =
            comparator.map_or(Some(SimpleOrder::default()), |less| SimpleOrder::of(vm, less))?;
        let is_key = |key: Value| if is_of_text { key.is(Tag::Str) && !key.is_bulky() } else { is_ordered(key) };
        if path.is_empty() {
            return elements.iter().all(is_key).then_some(Keys { extracted: None, is_descending });
        }
        let mut keys = Vec::with_capacity(elements.len());
        for element in elements.iter() {
            let key = path.iter().try_fold(element, |owner, &name| Some(vm.lookup(owner, name)?.0));
            keys.push(key.filter(|&key| is_key(key))?);
        }
        Some(Keys { extracted: Some(keys), is_descending })
    }

    /// Sorts the same elements, stably and with no barrier. If a limit stops it, they are as they were.
    pub fn sort(self, vm: &mut Vm, places: &[Slot]) -> Outcome<()> {
        if places.len() < 2 || self.extracted.is_none() && sort_uniform(vm, places, self.is_descending)? {
            return Ok(());
        }
        let element = |position: usize| places[position].get();
        let key = |position: usize| self.extracted.as_ref().map_or_else(|| element(position), |keys| keys[position]);
        let sorted: Vec<Value> = if let Some(mut ranked) = ranks((0..places.len()).map(key), self.is_descending) {
            sort_in_steps(vm, &mut ranked, MOST_AT_ONCE.0, <[_]>::sort_unstable, <[_]>::sort)?;
            ranked.into_iter().map(|rank| element(rank as u32 as usize)).collect()
        } else {
            let mut positions: Vec<u32> = (0..places.len() as u32).collect();
            let sort = |run: &mut [u32]| {
                run.sort_by(|&left, &right| {
                    let order = compare(key(left as usize), key(right as usize));
                    if self.is_descending { order.reverse() } else { order }
                });
            };
            sort_in_steps(vm, &mut positions, MOST_AT_ONCE.1, sort, sort)?;
            positions.into_iter().map(|position| element(position as usize)).collect()
        };
        places.iter().zip(sorted).for_each(|(place, element)| place.set_unbarriered(element));
        Ok(())
    }
}

/// Sorts runs of `most_at_once`, then merges them in pairs. Rust's stable sort merges two runs in one pass.
fn sort_in_steps<T>(
    vm: &mut Vm,
    keys: &mut [T],
    most_at_once: usize,
    sort: impl Fn(&mut [T]),
    merge: impl Fn(&mut [T]),
) -> Outcome<()> {
    for run in keys.chunks_mut(most_at_once) {
        vm.charge_elements(if run.len() < 64 { 0 } else { run.len() * run.len().ilog2() as usize })?;
        sort(run);
    }
    let mut width = most_at_once;
    while width < keys.len() {
        width *= 2;
        keys.chunks_mut(width).try_for_each(|pair| vm.charge_elements(pair.len()).map(|()| merge(pair)))?;
    }
    Ok(())
}

/// NaN is left to the script, because Rust's sorts may panic on an order that is not total.
fn is_ordered(key: Value) -> bool {
    key.as_float()
        .map_or((key.is_integer() || key.is(Tag::Fraction)) && key.bulk() <= MOST_NUMBER_BYTES, |float| !float.is_nan())
}

/// Makes the bits of a Float sort as an Integer, and is its own inverse.
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// Sorts all Integers or all Floats, and answers whether they were. Ties are identical, so stability costs nothing.
fn sort_uniform(vm: &mut Vm, places: &[Slot], is_descending: bool) -> Outcome<bool> {
    let all = |test: fn(Value) -> bool| places.iter().map(Slot::get).all(test);
    let are_ints = all(|element| element.is(Tag::Int));
    if !are_ints && !all(|element| element.is(Tag::Float) && element.bits() != (-0.0f64).to_bits()) {
        return Ok(false);
    }
    let convert = |bits: i64| if are_ints { bits } else { flip_negative(bits) };
    let mut keys: Vec<i64> = places.iter().map(|place| convert(place.bits() as i64)).collect();
    sort_in_steps(vm, &mut keys, MOST_AT_ONCE.0, <[_]>::sort_unstable, <[_]>::sort)?;
    if is_descending {
        keys.reverse();
    }
    for (place, bits) in places.iter().zip(keys.into_iter().map(convert)) {
        place.set_unbarriered(if are_ints { Value::int(bits) } else { Value::float(f64::from_bits(bits as u64)) });
    }
    Ok(true)
}

/// For each key, an Integer that sorts as it does and ends in its position, which settles ties.
fn ranks(keys: impl ExactSizeIterator<Item = Value> + Clone, is_descending: bool) -> Option<Vec<i128>> {
    let are_ints = keys.clone().all(|key| key.is(Tag::Int));
    let mut ranks = Vec::with_capacity(keys.len());
    for (position, key) in keys.enumerate() {
        // Adding zero turns `-0.0` into the `0.0` that it ties with.
        let rank = if are_ints { key.as_int()? } else { flip_negative((exact_float(key)? + 0.0).to_bits() as i64) };
        ranks.push(i128::from(if is_descending { !rank } else { rank }) << 64 | position as i128);
    }
    Some(ranks)
}

fn exact_float(key: Value) -> Option<f64> {
    key.as_float().or_else(|| key.as_int().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64))
}

#[inline]
fn compare(left: Value, right: Value) -> Ordering {
    if let Some((left, right)) = left.as_str().zip(right.as_str()) {
        return left.as_str().cmp(right.as_str());
    }
    left.both_numbers(right, Number::compare).and_then(Result::ok).flatten().expect("reals other than NaN are ordered")
}
