//! Compiles one function, with its blocks inlined.
//!
//! The first version of a function assumes that every guard holds, so no
//! inlined block is ever a real Closure and its locals stay in registers. When
//! a guard fails, the function is compiled again with a *fallback* for that
//! send, the locals which the fallback captures become cells, and the running
//! frame moves to the new code.
//!
//! Invariant: at every guard, all versions of a function keep the same live
//! values in the same registers; only which locals are boxed differs. So no
//! register may be chosen by whether a local is boxed, unless no guard can run
//! while it is live. That is what [`Facts::is_complex`](super::scopes::Facts) is for.

mod blocks;
mod calls;
mod conditions;
mod control;
mod expressions;
mod names;

use std::ops::Range;

use super::Unit;
use super::bytecode::{Certain, Label, MOST_REGISTERS, Op, Operand, Proto, Reg, Region, RegionKind, WINDOW_HEAD};
use super::outline::Initializer;
use super::scopes::{Capture, Role, ScopeId, Scopes, VarId};
use crate::syntax::ast::{Ast, ExprId, Span};

/// The inlined sends that a version of a function can also make for real.
#[derive(Clone, Debug, Default)]
pub struct Fallbacks(Vec<ExprId>);

impl Fallbacks {
    /// Past this many, every send gets a fallback, so that a function is recompiled only a few times.
    const MOST_LISTED: usize = 6;

    pub fn with(&self, site: ExprId) -> Fallbacks {
        Fallbacks(self.0.iter().copied().chain([site]).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, site: ExprId) -> bool {
        self.0.len() > Self::MOST_LISTED || self.0.contains(&site)
    }
}

pub fn function(unit: &Unit, id: ScopeId, fallbacks: &Fallbacks) -> Proto {
    let scope = unit.scopes.scope(id);
    let mut emitter = Emitter::new(unit, fallbacks, scope.vars.start..scope.vars_end);
    emitter.proto.params = unit.params(id).into();
    emitter.span = scope.literal.map_or(Span::default(), |literal| unit.ast.span(literal));
    emitter.captures = unit.scopes.captures(id);
    emitter.first_capture = u32::from(scope.captures_home()) + u32::from(scope.has_super);
    emitter.find_captured_locals(ScopeId(id.0 + 1)..scope.end);
    emitter.function(id);
    emitter.finish()
}

pub fn initializer(unit: &Unit, initializer: &Initializer, fallbacks: &Fallbacks) -> Proto {
    let inner = initializer.scopes.clone();
    let vars = if inner.is_empty() {
        0..0
    } else {
        unit.scopes.scope(inner.start).vars.start..unit.scopes.scope(ScopeId(inner.end.0 - 1)).vars_end
    };
    let mut emitter = Emitter::new(unit, fallbacks, vars);
    emitter.span = unit.ast.span(initializer.value);
    emitter.find_captured_locals(inner);
    emitter.top_level(&[initializer.value], initializer.is_in_object);
    emitter.finish()
}

/// What to do with the value of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dest {
    Discard,
    /// Leave it in a register that nothing reads meanwhile.
    Scratch(Reg),
    /// Write it to a variable, as the very last step. Only for an expression that is not complex.
    Final(Reg),
    Return,
}

#[derive(Clone, Copy, Default)]
struct Local {
    reg: Reg,
    is_boxed: bool,
    /// Where its register started to hold a cell, and where the variable was created.
    boxed_at: Label,
    created_at: Label,
}

/// What `this` and its companions mean at this point of the code.
#[derive(Clone, Copy, Default)]
struct Place {
    this: Reg,
    /// Directly in the top level, a bare name does not fall back to `this`.
    has_receiver: bool,
    method_home: Option<Reg>,
    module_context: Reg,
}

/// What `^` leaves at this point of the code.
#[derive(Clone, Copy)]
struct Home {
    /// The token, then the value being returned.
    state: Reg,
    kind: HomeKind,
    /// How many regions were open outside it.
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HomeKind {
    /// This function, always.
    Function,
    /// This function if it was sent, and otherwise whatever it captured.
    Dynamic,
    /// A block inlined in the top level, which ends at this label.
    Block(Label),
}

struct Emitter<'a> {
    unit: &'a Unit,
    ast: &'a Ast,
    scopes: &'a Scopes,
    fallbacks: &'a Fallbacks,
    proto: Proto,
    /// Jumps name an index into this until `finish`.
    labels: Vec<Label>,
    /// What the next instructions are blamed on.
    span: Span,
    /// The first free register. It may pass the limit, which `finish` reports.
    top: usize,
    first_var: VarId,
    locals: Vec<Local>,
    captures: Vec<Capture>,
    first_capture: u32,
    /// The real Closures made here that capture a return home, in order.
    home_capturers: Vec<ScopeId>,
    place: Place,
    home: Option<Home>,
    open_regions: Vec<(RegionKind, Reg)>,
}

impl<'a> Emitter<'a> {
    /// For code that takes no arguments, captures nothing, and has `vars` as its locals.
    fn new(unit: &'a Unit, fallbacks: &'a Fallbacks, vars: Range<VarId>) -> Emitter<'a> {
        Emitter {
            unit,
            ast: &unit.ast,
            scopes: &unit.scopes,
            fallbacks,
            proto: Proto::default(),
            labels: Vec::new(),
            span: Span::default(),
            top: 0,
            first_var: vars.start,
            locals: vec![Local::default(); vars.len()],
            captures: Vec::new(),
            first_capture: 0,
            home_capturers: Vec::new(),
            place: Place::default(),
            home: None,
            open_regions: Vec::new(),
        }
    }

    /// Boxes each local that a real Closure among the `inner` scopes shares.
    fn find_captured_locals(&mut self, inner: Range<ScopeId>) {
        let scopes = self.scopes;
        let mut id = inner.start;
        while id < inner.end {
            let scope = scopes.scope(id);
            let is_made = match scope.role {
                Role::Closure => true,
                Role::Block => false,
                Role::GuardedBlock(site) => self.fallbacks.contains(site),
            };
            if is_made {
                for capture in scopes.free_vars(id).filter(|capture| capture.is_cell) {
                    if let Some(index) = capture.var.checked_sub(self.first_var) {
                        self.locals[index as usize].is_boxed = true;
                    }
                }
                self.home_capturers.extend(scope.captures_home().then_some(id));
            }
            id = if scope.role == Role::Closure { scope.end } else { ScopeId(id.0 + 1) };
        }
    }

    fn finish(mut self) -> Proto {
        if self.proto.frame_size > MOST_REGISTERS
            || self.proto.children.iter().any(|child| child.captures.len() > MOST_REGISTERS)
        {
            let ops = vec![Op::Fail(Certain::TooManyRegisters)];
            return Proto { ops, spans: vec![self.proto.spans[0]], frame_size: 1, ..Proto::default() };
        }
        for target in self.proto.ops.iter_mut().filter_map(Op::target_mut) {
            *target = self.labels[*target as usize];
        }
        for region in &mut self.proto.regions {
            region.landing = self.labels[region.landing as usize];
        }
        self.proto
    }

    fn emit(&mut self, op: Op) {
        self.proto.ops.push(op);
        self.proto.spans.push(self.span);
    }

    /// Emits an instruction whose errors are blamed on `expr`.
    fn emit_for(&mut self, expr: ExprId, op: Op) {
        self.span = self.ast.span(expr);
        self.emit(op);
    }

    fn here(&self) -> Label {
        self.proto.ops.len() as Label
    }

    fn label(&mut self) -> Label {
        self.labels.push(0);
        self.labels.len() as Label - 1
    }

    fn bind(&mut self, label: Label) {
        self.labels[label as usize] = self.here();
    }

    /// Takes `count` registers. `scoped` gives them back.
    fn registers(&mut self, count: usize) -> Reg {
        let first = self.top.min(MOST_REGISTERS);
        self.top += count;
        self.proto.frame_size = self.proto.frame_size.max(self.top);
        first as Reg
    }

    fn register(&mut self) -> Reg {
        self.registers(1)
    }

    /// A window above everything that is live, for an operator that may have to send.
    fn free_window(&mut self, argument_count: usize) -> Reg {
        self.scoped(|emitter| emitter.registers(usize::from(WINDOW_HEAD) + argument_count))
    }

    fn scoped<R>(&mut self, emit: impl FnOnce(&mut Self) -> R) -> R {
        let top = self.top;
        let result = emit(self);
        self.top = top;
        result
    }

    /// Emits `body` as a region whose unwinding goes to `landing`.
    fn region(&mut self, kind: RegionKind, state: Reg, landing: Label, body: impl FnOnce(&mut Self)) {
        let (start, first_inner) = (self.here(), self.proto.regions.len());
        self.open_regions.push((kind, state));
        body(self);
        self.open_regions.pop();
        let index = self.proto.regions.len();
        self.proto.regions[first_inner..].iter_mut().for_each(|inner| _ = inner.outer.get_or_insert(index));
        self.proto.regions.push(Region { kind, range: start..self.here(), state, landing, outer: None });
    }

    fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Op::Move { dst, src });
        }
    }

    /// Hands over a value that is already somewhere.
    fn deliver(&mut self, dest: Dest, value: Operand) {
        match (dest, value) {
            (Dest::Discard, _) => {}
            (Dest::Return, _) => self.emit(Op::Return { value }),
            (Dest::Scratch(dst) | Dest::Final(dst), Operand::Reg(src)) => self.copy(dst, src),
            (Dest::Scratch(dst) | Dest::Final(dst), Operand::Constant(value)) => self.emit(Op::Load { dst, value }),
        }
    }

    /// Has `compute` leave a value in a register, and hands that over.
    fn produce(&mut self, dest: Dest, compute: impl FnOnce(&mut Self, Dest, Reg)) {
        self.scoped(|emitter| match dest {
            Dest::Scratch(dst) | Dest::Final(dst) => compute(emitter, dest, dst),
            Dest::Discard | Dest::Return => {
                let dst = emitter.register();
                compute(emitter, Dest::Scratch(dst), dst);
                emitter.deliver(dest, Operand::Reg(dst));
            }
        });
    }
}
