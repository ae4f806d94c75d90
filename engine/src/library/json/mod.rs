//! `std:json/json`, and the one reader and writer of JSON, which `std:data` uses too.
//!
//! `reader` and `writer` know the text. `decode` and `encode` walk whole values with no recursion, and `events` works a
//! piece at a time.

pub mod decode;
pub mod encode;
mod events;
mod nodes;
pub mod reader;
pub mod writer;

use self::decode::Target;
use self::encode::Source;
use self::nodes::{Kind, Nodes};
use super::Library;
use crate::builtins::arguments;
use crate::diagnostics::display;
use crate::heap::Value;
use crate::vm::{Args, Native, Outcome, Vm};

pub static LIBRARY: Library = Library {
    script: Some(&events::SCRIPT),
    ..Library::of(&[
        Native::any("nullValue", |vm, _| Ok(Nodes::of(vm).scalar(vm, Value::NULL))),
        Native::any("boolean", boolean).labelled(&["b"]),
        Native::any("string", string).labelled(&["s"]),
        Native::any("number", number).labelled(&["coefficient", "exponent"]),
        Native::any("array", array),
        Native::any("object", object),
        Native::any("parse", parse).labelled(&["text"]),
        Native::any("encode", encode).labelled(&["node"]),
    ])
};

fn boolean(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::argument(vm, args, 0, "a Boolean", Value::as_bool)?;
    Ok(Nodes::of(vm).scalar(vm, args.get(0)))
}

fn string(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::string(vm, args, 0)?;
    Ok(Nodes::of(vm).scalar(vm, args.get(0)))
}

fn number(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (coefficient, exponent) = (arguments::integer(vm, args, 0)?, arguments::integer(vm, args, 1)?);
    Ok(Nodes::of(vm).decimal(vm, coefficient, exponent))
}

fn node_argument(vm: &mut Vm, args: Args<'_>, index: usize, nodes: &Nodes) -> Outcome {
    let Err(refusal) = nodes.part(vm, args.get(index)) else { return Ok(args.get(index)) };
    Err(vm.fail(format!("`{}` needs a node as argument {}, but it {}", args.name(), index + 1, refusal.reason)))
}

fn array(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let nodes = Nodes::of(vm);
    (0..args.len()).try_for_each(|index| node_argument(vm, args, index, &nodes).map(drop))?;
    let elements = vm.heap.buffer_of(args.from(0))?;
    Ok(nodes.array(vm, elements))
}

fn object(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if args.len() % 2 == 1 {
        return Err(vm.fail("`object` needs a node after each name, but it has an odd count of arguments"));
    }
    let (nodes, map) = (Nodes::of(vm), nodes::empty_map(vm));
    for index in (0..args.len()).step_by(2) {
        let (name, node) = (arguments::string(vm, args, index)?.value(), node_argument(vm, args, index + 1, &nodes)?);
        if map.find(name).is_some() {
            return Err(vm.fail(format!("`object` was given the name {} twice", display::brief(vm, name))));
        }
        map.append(&mut vm.heap, name, node, None)?;
    }
    Ok(nodes.make(vm, Kind::Object, map.value()))
}

fn parse(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (text, nodes) = (arguments::string(vm, args, 0)?, Nodes::of(vm));
    decode::decode(vm, text.as_str(), &nodes)
}

fn encode(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let nodes = Nodes::of(vm);
    encode::encode(vm, args, &nodes)
}
