//! The storage and arithmetic of Vectors and Matrices. A Vector is a grid of one column.

use std::cell::{Cell, Ref, RefCell};

use crate::heap::{Heap, OutOfMemory, Trace};
use crate::number::{Number, NumberResult, effort};
use crate::vm::{Args, Outcome, Vm};

/// `IS_MATRIX` only tells the two kinds of object apart.
pub struct Grid<const IS_MATRIX: bool> {
    pub rows: usize,
    pub columns: usize,
    /// Row by row.
    elements: RefCell<Vec<Number>>,
    bytes: Cell<usize>,
}

impl<const IS_MATRIX: bool> Trace for Grid<IS_MATRIX> {
    fn owned_bytes(&self) -> usize {
        self.bytes.get()
    }
}

impl<const IS_MATRIX: bool> Grid<IS_MATRIX> {
    /// A grid of each `element(vm, index)`, in order.
    #[inline]
    pub fn tabulate(
        vm: &mut Vm,
        [rows, columns]: [usize; 2],
        mut element: impl FnMut(&mut Vm, usize) -> Outcome<Number>,
    ) -> Outcome<Self> {
        let count = rows.saturating_mul(columns);
        let mut bytes = count.saturating_mul(size_of::<Number>());
        vm.heap.check_room(bytes)?;
        let mut elements = Vec::with_capacity(count);
        for index in 0..count {
            vm.charge(1)?;
            let number = element(vm, index)?;
            if let extra @ 1.. = number.heap_bytes() {
                bytes += extra;
                vm.charge_bytes(extra)?;
                vm.heap.check_room(bytes)?;
            }
            elements.push(number);
        }
        Ok(Grid { rows, columns, elements: RefCell::new(elements), bytes: Cell::new(bytes) })
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    pub fn elements(&self) -> Ref<'_, Vec<Number>> {
        self.elements.borrow()
    }

    pub fn set(&self, heap: &mut Heap, index: usize, number: Number) -> Result<(), OutOfMemory> {
        let added = number.heap_bytes();
        heap.check_room(added)?;
        heap.account(added);
        let old = std::mem::replace(&mut self.elements.borrow_mut()[index], number);
        self.bytes.set(self.bytes.get() + added - old.heap_bytes());
        Ok(())
    }

    /// `left` times this grid, which must have as many rows as `left` has columns.
    pub fn product(&self, vm: &mut Vm, args: Args<'_>, left: &Grid<true>) -> Outcome<Self> {
        let (shape @ [_, columns], depth) = ([left.rows, self.columns], self.rows);
        let (left, right) = (left.elements(), self.elements());
        if let Some((left, right)) = floats(&left).and_then(|left| Some((left, floats(&right)?))) {
            let mut sums = vec![0.0; columns];
            return Self::tabulate(vm, shape, |vm, index| {
                if index % columns == 0 {
                    vm.charge_bytes(size_of_val(&right[..]))?;
                    combine_rows(&mut sums, &left[index / columns * depth..][..depth], &right);
                }
                Ok(Number::Float(sums[index % columns]))
            });
        }
        Self::tabulate(vm, shape, |vm, index| {
            let row = left[index / columns * depth..][..depth].iter();
            let column = right.iter().skip(index % columns).step_by(columns);
            vm.charge_elements(depth)?;
            super::checked(vm, args, || sum_of_products(row.zip(column), Number::times))
        })
    }
}

/// Adds in order, starting from the first product so that a `-0.0` survives.
#[inline]
pub fn sum_of_products<'a>(
    pairs: impl Iterator<Item = (&'a Number, &'a Number)> + Clone,
    times: impl Fn(&Number, &Number) -> NumberResult,
) -> NumberResult {
    let small_total = pairs.clone().try_fold(0, |total: i64, pair| match pair {
        (Number::Int(a), Number::Int(b)) => total.checked_add(a.checked_mul(*b)?),
        _ => None,
    });
    let mut products = pairs.map(|(a, b)| match (a.heap_bytes() + b.heap_bytes()) as u64 {
        0 => times(a, b),
        bytes => effort::spend(bytes / 8).and_then(|()| times(a, b)),
    });
    match small_total {
        Some(total) => Ok(Number::Int(total)),
        None => products
            .next()
            .unwrap_or(Ok(Number::Int(0)))
            .and_then(|first| products.try_fold(first, |total, product| total.plus(&product?))),
    }
}

/// The elements, if there are some and all are Floats.
fn floats(elements: &[Number]) -> Option<Vec<f64>> {
    let float = |element: &Number| if let Number::Float(value) = *element { Some(value) } else { None };
    elements.first().and_then(|_| elements.iter().map(float).collect())
}

/// One row of a product. Each sum is in ascending order, but they advance together, which suits the cache.
fn combine_rows(sums: &mut [f64], weights: &[f64], rows: &[f64]) {
    // Adding to `-0.0` changes nothing, not even a zero's sign.
    sums.fill(-0.0);
    for (weight, row) in weights.iter().zip(rows.chunks_exact(sums.len())) {
        sums.iter_mut().zip(row).for_each(|(sum, element)| *sum += weight * element);
    }
}
