//! Host types of every kind.

use std::ops::Range;

use protos::{Context, Function, HostType, Value, protos_methods, protos_module};

use crate::Kit;

/// Something that moves.
#[derive(HostType, Default)]
pub struct Body {
    /// Where it is.
    #[protos(get, set)]
    pub x: f64,
    #[protos(get)]
    top_speed: f64,
}

#[protos_methods]
impl Body {
    const LIMIT: f64 = 9.0;

    fn new(x: f64, #[protos(default = Self::LIMIT)] top_speed: f64) -> Body {
        Body { x, top_speed }
    }

    fn at_rest() -> Body {
        Body::default()
    }

    fn absorb(&mut self, other: Option<&mut Body>) {
        self.x += other.map_or(0.0, |other| std::mem::take(&mut other.x));
    }

    fn into_x(self) -> f64 {
        self.x
    }

    fn during(&self, cx: &mut Context, block: Function) -> protos::Result<Value> {
        cx.call(block, ())
    }
}

mod operators {
    #[protos::protos_methods]
    impl super::Body {
        #[protos(operator = "+")]
        fn plus(&self, other: &Self) -> Self {
            Self::new(self.x + other.x, self.top_speed)
        }

        #[protos(operator = "-")]
        fn opposite(&self) -> Self {
            Self::new(-self.x, self.top_speed)
        }

        #[protos(operator = "<")]
        fn is_behind(&self, other: &Self) -> bool {
            self.x < other.x
        }
    }
}

#[derive(HostType, Clone, PartialEq, Hash)]
#[protos(name = "Row", eq, hash)]
struct Cells(Vec<i64>);

#[protos_methods]
impl Cells {
    #[protos(constructor)]
    fn of(#[protos(rest)] cells: Vec<i64>) -> Cells {
        Cells(cells)
    }

    #[protos(operator = "[]")]
    fn cell(&self, index: usize) -> Result<i64, &'static str> {
        self.0.get(index).copied().ok_or("no such cell")
    }

    #[protos(operator = "[]=")]
    fn set_cell(&mut self, index: usize, cell: i64) {
        self.0[index] = cell;
    }

    #[protos(each)]
    fn cells(&self) -> impl Iterator<Item = &i64> {
        self.0.iter()
    }
}

/// An entity.
#[derive(HostType, Clone, Copy, Debug, PartialEq)]
#[protos(value)]
pub struct Id(#[protos(get, name = "index")] pub u32, #[protos(get, name = "offset")] pub i16);

#[derive(HostType, Clone, Copy)]
#[protos(value)]
struct Angle(f64);

#[derive(HostType, Clone, Copy)]
enum Team {
    Red,
    Green,
    Blue,
}

#[derive(HostType, Clone, PartialEq)]
#[protos(eq)]
enum Shape {
    Empty,
    Circle(#[protos(get, name = "size")] f64),
    Square {
        #[protos(get)]
        size: f64,
        #[protos(get)]
        team: Option<u8>,
    },
}

#[derive(HostType, Clone, Copy)]
#[protos(sendable)]
#[repr(align(64))]
struct Aligned(#[protos(get, set)] i64);

#[protos_methods]
impl Aligned {
    fn new(value: i64) -> Aligned {
        Aligned(value)
    }

    fn is_aligned(&self) -> bool {
        std::hint::black_box(std::ptr::from_ref(self)).is_aligned()
    }
}

/// Another crate's type.
#[derive(HostType)]
#[protos(wrapper)]
#[repr(transparent)]
pub struct Span(#[protos(get(start, end), set(end))] Range<u32>);

#[protos_module("kit:all", types(Body, Cells, Id, Team, Shape, Aligned))]
impl Kit {
    fn id(index: u32) -> Id {
        Id(index, -1)
    }

    fn angle(radians: f64) -> Angle {
        Angle(radians)
    }

    fn rival(team: Team) -> Team {
        if let Team::Red = team { Team::Blue } else { Team::Red }
    }

    fn span(start: u32, end: u32) -> Span {
        (start..end).into()
    }

    fn consume(body: Option<Body>, factor: f64) -> Option<f64> {
        body.map(|body| body.x * factor)
    }

    fn total(row: Cells) -> i64 {
        row.0.iter().sum()
    }
}
