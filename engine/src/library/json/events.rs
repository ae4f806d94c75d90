//! The state of event parsers and writers. Their script calls `emit`, and sees that a failed one is not used again.

use std::cell::RefCell;

use hashbrown::HashSet;

use super::decode::{Failure, Target};
use super::nodes::{Kind, Nodes};
use super::reader::{Container, Event, Place, Reader};
use super::writer::{Token, Writer};
use crate::builtins::arguments;
use crate::diagnostics::display;
use crate::heap::{Trace, Value};
use crate::io::wrappers::files;
use crate::library::text::builder::Builder;
use crate::tasks::Future;
use crate::vm::{Args, Native, Outcome, Script, Vm};

pub static SCRIPT: Script = Script::new("events.protos", include_str!("events.protos"), &[INTRINSICS]);

const INTRINSICS: &[Native] = &[
    Native::exact("newInput", 0, new_state::<Input>),
    Native::exact("takeText", 2, |vm, args| with_state(vm, args, Input::take_text)),
    Native::exact("nextEvent", 2, |vm, args| with_state(vm, args, Input::next_event)),
    Native::exact("newOutput", 0, new_state::<Output>),
    Native::exact("textOf", 2, |vm, args| with_state(vm, args, Output::text_of)),
    Native::exact("checkWhole", 1, |vm, args| with_state(vm, args, Output::check_whole)),
    Native::exact("checkEmit", 1, check_emit),
    Native::exact("checkStream", 2, check_stream),
    Native::exact("refuse", 1, |vm, args| {
        let message = arguments::string(vm, args, 0)?;
        Err(vm.fail(message.as_str().to_owned()))
    }),
    Native::exact("start", 1, |vm, args| Ok(files::start(vm, args).value())),
    Native::exact("isPending", 1, |_, args| {
        Ok(Value::bool(Future::of(args.get(0)).is_some_and(|future| !future.is_settled())))
    }),
];

fn check_emit(vm: &mut Vm, args: Args<'_>) -> Outcome {
    match args.get(0) {
        emit if emit.as_object().is_some() && vm.is_invokable(emit) => Ok(Value::NULL),
        emit => Err(vm.fail(format!("`emit` must be something to call, not {}", display::brief(vm, emit)))),
    }
}

/// `checkStream(stream, selector)`
fn check_stream(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let selector = arguments::string(vm, args, 1).map(|selector| vm.heap.name_of(selector))?;
    if vm.lookup(args.get(0), selector).is_some_and(|(method, _)| method.is_closure()) {
        return Ok(Value::NULL);
    }
    Err(vm.fail(format!("a JSON adapter needs a stream with `{selector}`, not {}", display::brief(vm, args.get(0)))))
}

/// It holds no heap pointer.
trait State: Default + 'static {
    fn bytes(&self) -> usize;
}

struct Held<T>(RefCell<T>);

impl<T: State> Trace for Held<T> {
    fn owned_bytes(&self) -> usize {
        self.0.borrow().bytes()
    }
}

fn new_state<T: State>(vm: &mut Vm, _: Args<'_>) -> Outcome {
    Ok(Value::internal(vm.heap.boxed(Held(RefCell::new(T::default())))))
}

/// Runs `step` on the state that is the first argument, and charges the heap for its growth.
fn with_state<T: State>(vm: &mut Vm, args: Args<'_>, step: fn(&mut T, &mut Vm, Value) -> Outcome) -> Outcome {
    let held = args.get(0).as_boxed::<Held<T>>().expect("the library's script passes its state");
    let state = &mut *held.0.borrow_mut();
    let before = state.bytes();
    let outcome = step(state, vm, args.get(1));
    vm.heap.account(state.bytes().saturating_sub(before));
    outcome
}

/// The containers that are open, and the names that each has had.
#[derive(Default)]
struct Nesting {
    /// With where its names start in `order`.
    open: Vec<(Container, usize)>,
    /// Each with its depth.
    names: HashSet<(usize, String)>,
    order: Vec<(usize, String)>,
    name_bytes: usize,
}

impl Nesting {
    fn start(&mut self, container: Container) {
        self.open.push((container, self.order.len()));
    }

    fn end(&mut self) {
        for name in self.order.drain(self.open.pop().map_or(0, |(_, first)| first)..) {
            self.names.remove(&name);
            self.name_bytes -= name.1.len();
        }
    }

    /// Answers whether the innermost object had no such name yet.
    fn add_name(&mut self, name: &str) -> bool {
        self.name_bytes += name.len();
        self.order.push((self.open.len(), name.into()));
        self.names.insert((self.open.len(), name.into()))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.open[..]) + 2 * (size_of_val(&self.order[..]) + self.name_bytes)
    }
}

#[derive(Default)]
struct Input {
    reader: Reader,
    /// What has been fed, from `place` on.
    text: String,
    place: Place,
    nesting: Nesting,
}

impl State for Input {
    fn bytes(&self) -> usize {
        self.reader.owned_bytes() + self.text.capacity() + self.nesting.bytes()
    }
}

impl Input {
    fn take_text(&mut self, vm: &mut Vm, given: Value) -> Outcome {
        let Some(text) = given.as_str() else {
            return Err(vm.fail(format!("a JSON parser must be fed a String, not {}", display::brief(vm, given))));
        };
        let done = std::mem::take(&mut self.reader.offset);
        self.place = self.place.after(&self.text[..done]);
        self.text.drain(..done);
        vm.heap.check_room(self.text.len() + text.byte_len())?;
        vm.charge_for(given)?;
        // What is left may be moved, or read again.
        vm.heap.hurry(self.text.len() / Value::LEAST_BULK);
        self.text.push_str(text.as_str());
        Ok(Value::NULL)
    }

    /// An event, or `null` once the text is used up.
    fn next_event(&mut self, vm: &mut Vm, is_last: Value) -> Outcome {
        self.read(vm, is_last.as_bool() == Some(true)).map_err(|failure| failure.raise(vm, &self.text, self.place))
    }

    fn read(&mut self, vm: &mut Vm, is_last: bool) -> Result<Value, Failure> {
        let (nodes, offset) = (Nodes::of(vm), self.reader.offset);
        let Some(event) = self.reader.next(&self.text, is_last)? else { return Ok(Value::NULL) };
        Ok(match event {
            Event::Start(container) => {
                self.nesting.start(container);
                let kind = if container == Container::Array { Kind::ArrayStart } else { Kind::ObjectStart };
                nodes.make(vm, kind, Value::NULL)
            }
            Event::End(container) => {
                self.nesting.end();
                let kind = if container == Container::Array { Kind::ArrayEnd } else { Kind::ObjectEnd };
                nodes.make(vm, kind, Value::NULL)
            }
            Event::Name(text) => {
                let name = vm.string(text)?;
                if !self.nesting.add_name(text) {
                    return Err(Failure::repeated(vm, name, self.reader.event_offset));
                }
                nodes.make(vm, Kind::Name, name)
            }
            Event::Null => nodes.scalar(vm, Value::NULL),
            Event::Boolean(value) => nodes.scalar(vm, Value::bool(value)),
            Event::String(text) => vm.string(text).map(|string| nodes.scalar(vm, string))?,
            Event::Number(numeral) => nodes.number(vm, numeral, offset)?,
        })
    }
}

#[derive(Default)]
struct Output {
    nesting: Nesting,
    is_after_name: bool,
    is_after_value: bool,
}

impl State for Output {
    fn bytes(&self) -> usize {
        self.nesting.bytes()
    }
}

impl Output {
    fn text_of(&mut self, vm: &mut Vm, event: Value) -> Outcome {
        let token = Nodes::of(vm).token(vm, event);
        let token = token.map_err(|refusal| vm.fail(format!("`feed` needs an event, but this {}", refusal.reason)))?;
        if let Err(wanted) = self.admit(token) {
            return Err(vm.fail(format!("the JSON writer expected {wanted}, not {}", display::brief(vm, event))));
        }
        let mut writer = Writer { output: Builder::new(), needs_comma: self.is_after_value };
        writer.write(vm, token)?;
        (self.is_after_name, self.is_after_value) = (matches!(token, Token::Name(_)), writer.needs_comma);
        writer.output.finish(vm)
    }

    /// Fails with what should have come instead.
    fn admit(&mut self, token: Token) -> Result<(), &'static str> {
        let innermost = self.nesting.open.last().map(|&(container, _)| container);
        let wants_name = innermost == Some(Container::Object) && !self.is_after_name;
        match token {
            _ if self.is_whole() => return Err("`finish()`, since the document is whole"),
            Token::End(container) if innermost == Some(container) && !self.is_after_name => self.nesting.end(),
            Token::Name(name) if wants_name => {
                return self.nesting.add_name(name.as_str()).then_some(()).ok_or("a name that is not repeated");
            }
            _ if wants_name => return Err("a name or the end of the object"),
            Token::End(_) | Token::Name(_) => return Err("a value"),
            Token::Start(container) => self.nesting.start(container),
            _ => {}
        }
        Ok(())
    }

    fn is_whole(&self) -> bool {
        self.is_after_value && self.nesting.open.is_empty()
    }

    fn check_whole(&mut self, vm: &mut Vm, _: Value) -> Outcome {
        if self.is_whole() { Ok(Value::NULL) } else { Err(vm.fail("`finish` needs one whole JSON document")) }
    }
}
