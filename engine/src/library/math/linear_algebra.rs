//! `std:math/linear_algebra`: dense Vectors and Matrices of any Numbers.

use super::grid::{self, Grid};
use super::{answer, checked, number};
use crate::builtins::arguments;
use crate::heap::{Boxed, Gc, State, Trace, Value};
use crate::io::opaque::Opaque;
use crate::library::{Library, bounds};
use crate::number::{Number, NumberResult};
use crate::vm::{Args, Native, Outcome, Raised, Standard, Vm};

const VECTOR: bool = false;
const MATRIX: bool = true;

pub static LIBRARY: Library = Library::of(&[Native::any("Vector", new_vector), Native::any("Matrix", new_matrix)]);

pub const VECTOR_METHODS: &[Native] = &[
    Native::exact("size", 0, |vm, args| Ok(Value::count(Grid::<VECTOR>::receiver(vm, args)?.rows))).pure(),
    Native::exact("at", 1, at::<VECTOR>).pure(),
    Native::exact("atPut", 2, at_put::<VECTOR>).pure(),
    Native::exact("add", 1, add::<VECTOR>),
    Native::exact("scale", 1, scale::<VECTOR>),
    Native::exact("dot", 1, dot).pure(),
    Native::exact("copy", 0, |vm, args| Grid::<VECTOR>::receiver(vm, args).and_then(|this| copy(vm, this))),
];

pub const MATRIX_METHODS: &[Native] = &[
    Native::exact("rows", 0, |vm, args| Ok(Value::count(Grid::<MATRIX>::receiver(vm, args)?.rows))).pure(),
    Native::exact("columns", 0, |vm, args| Ok(Value::count(Grid::<MATRIX>::receiver(vm, args)?.columns))).pure(),
    Native::exact("at", 2, at::<MATRIX>).pure(),
    Native::exact("atPut", 3, at_put::<MATRIX>).pure(),
    Native::exact("add", 1, add::<MATRIX>),
    Native::exact("scale", 1, scale::<MATRIX>),
    Native::exact("matvec", 1, multiply::<VECTOR>),
    Native::exact("matmul", 1, multiply::<MATRIX>),
    Native::exact("transpose", 0, transpose),
    Native::exact("copy", 0, |vm, args| Grid::<MATRIX>::receiver(vm, args).and_then(|this| copy(vm, this))),
];

impl<const KIND: bool> Opaque for Grid<KIND> {
    const PROTOTYPE: Standard = if KIND == MATRIX { Standard::Matrix } else { Standard::Vector };
    const DESCRIPTION: &'static str = if KIND == MATRIX { "a Matrix" } else { "a Vector" };
}

type GridRef<const KIND: bool> = Gc<Boxed<Grid<KIND>>>;

/// A copy of the elements, if `value` is a Vector or a Matrix.
pub fn try_copy(vm: &mut Vm, value: Value) -> Option<Outcome> {
    let vector = Grid::<VECTOR>::of(value).map(|vector| copy(vm, vector));
    vector.or_else(|| Grid::<MATRIX>::of(value).map(|matrix| copy(vm, matrix)))
}

#[inline]
fn fresh<const KIND: bool>(
    vm: &mut Vm,
    shape: [usize; 2],
    element: impl FnMut(&mut Vm, usize) -> Outcome<Number>,
) -> Outcome {
    Ok(Grid::<KIND>::tabulate(vm, shape, element)?.into_object(vm))
}

fn new_vector(vm: &mut Vm, args: Args<'_>) -> Outcome {
    fresh::<VECTOR>(vm, [args.len(), 1], |vm, index| number(vm, args, index))
}

fn new_matrix(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let rows = bounds::within(vm, args, 0, "a count of rows", 0..isize::MAX as usize)?;
    let columns = bounds::within(vm, args, 1, "a count of columns", 0..isize::MAX as usize)?;
    let (needed, given) = (rows as u128 * columns as u128, args.len() - 2);
    if needed != given as u128 {
        return Err(vm.fail(format!("a {rows} by {columns} Matrix needs {needed} elements, not {given}")));
    }
    fresh::<MATRIX>(vm, [rows, columns], |vm, index| number(vm, args, index + 2))
}

/// Where the element is that the first arguments name.
#[inline]
fn position<const KIND: bool>(vm: &mut Vm, args: Args<'_>, grid: GridRef<KIND>) -> Outcome<usize> {
    if KIND == VECTOR {
        return bounds::element(vm, args, 0, grid.rows);
    }
    let row = bounds::within(vm, args, 0, "a row", 0..grid.rows)?;
    Ok(bounds::within(vm, args, 1, "a column", 0..grid.columns)? + row * grid.columns)
}

fn at<const KIND: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let this = Grid::<KIND>::receiver(vm, args)?;
    let element = this.elements()[position(vm, args, this)?].clone();
    answer(vm, args, || Ok(element))
}

fn at_put<const KIND: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (this, last) = (Grid::<KIND>::receiver(vm, args)?, args.len() - 1);
    arguments::changeable(vm, args, &args.this().as_object().expect("a grid is an object"), State::Closed)?;
    let (index, element) = (position(vm, args, this)?, number(vm, args, last)?);
    this.set(&mut vm.heap, index, element)?;
    Ok(args.get(last))
}

fn operand<const KIND: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome<GridRef<KIND>> {
    arguments::argument(vm, args, 0, Grid::<KIND>::DESCRIPTION, Grid::<KIND>::of)
}

/// The receiver and the argument, which must have one shape.
fn alike<const KIND: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome<[GridRef<KIND>; 2]> {
    let (this, other) = (Grid::<KIND>::receiver(vm, args)?, operand::<KIND>(vm, args)?);
    if this.shape() == other.shape() { Ok([this, other]) } else { Err(mismatch(vm, args, this, other)) }
}

#[cold]
fn mismatch<const A: bool, const B: bool>(vm: &mut Vm, args: Args<'_>, this: GridRef<A>, other: GridRef<B>) -> Raised {
    let words = |kind, [rows, columns]: [usize; 2]| match kind {
        MATRIX => format!("a {rows} by {columns} Matrix"),
        VECTOR => format!("a Vector of size {rows}"),
    };
    vm.fail(format!("`{}` cannot combine {} with {}", args.name(), words(A, this.shape()), words(B, other.shape())))
}

fn add<const KIND: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let [this, other] = alike::<KIND>(vm, args)?;
    let (left, right) = (this.elements(), other.elements());
    fresh::<KIND>(vm, this.shape(), |vm, index| checked(vm, args, || left[index].plus(&right[index])))
}

fn scale<const KIND: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (this, factor) = (Grid::<KIND>::receiver(vm, args)?, number(vm, args, 0)?);
    let elements = this.elements();
    fresh::<KIND>(vm, this.shape(), |vm, index| checked(vm, args, || elements[index].times(&factor)))
}

fn copy<const KIND: bool>(vm: &mut Vm, grid: GridRef<KIND>) -> Outcome {
    let elements = grid.elements();
    fresh::<KIND>(vm, grid.shape(), |_, index| Ok(elements[index].clone()))
}

fn dot(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let [this, other] = alike::<VECTOR>(vm, args)?;
    vm.charge_bytes(this.owned_bytes() + other.owned_bytes())?;
    answer(vm, args, || grid::sum_of_products(this.elements().iter().zip(&*other.elements()), conjugate_times))
}

fn conjugate_times(left: &Number, right: &Number) -> NumberResult {
    match left {
        Number::Complex(parts) => Number::complex(parts.0.clone(), parts.1.negated())?.times(right),
        real => real.times(right),
    }
}

fn multiply<const KIND: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (this, other) = (Grid::<MATRIX>::receiver(vm, args)?, operand::<KIND>(vm, args)?);
    if this.columns != other.rows {
        return Err(mismatch(vm, args, this, other));
    }
    vm.charge_bytes(this.owned_bytes() + other.owned_bytes())?;
    Ok(other.product(vm, args, &this)?.into_object(vm))
}

fn transpose(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let this = Grid::<MATRIX>::receiver(vm, args)?;
    let ([rows, columns], elements) = (this.shape(), this.elements());
    fresh::<MATRIX>(vm, [columns, rows], |_, index| Ok(elements[index % rows * columns + index / rows].clone()))
}
