//! Telling people what was compiled, and why it was left.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::CompiledRef;
use crate::vm::Vm;
use crate::vm::code::CodeRef;
use crate::vm::jit::backend::MachineCode;

/// The function's name, and the file and line of one of its instructions.
fn place(code: CodeRef, index: usize) -> String {
    let unit = &code.module.unit;
    let scope = unit.scopes.scope(code.scope);
    let unnamed = if scope.literal.is_some() { "<closure>" } else { "<top level>" };
    let (line, _) = unit.source.line_column(code.proto.spans[index].start);
    format!("{} ({}:{line})", scope.name.map_or(unnamed, |name| unit.ast.text(name)), unit.source.name())
}

impl Vm {
    pub(super) fn log(&self, code: CodeRef, index: usize, event: fmt::Arguments<'_>) {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        if self.limits.jit.is_logged {
            _ = writeln!(
                std::io::stderr(),
                "jit {:>9.3} ms: {} {event}",
                1e3 * START.elapsed().as_secs_f64(),
                place(code, index)
            );
        }
    }

    pub(super) fn announce(&self, compiled: CompiledRef, code: &MachineCode, time: Duration) {
        let part = if compiled.parts.is_whole_function { "function" } else { "loop" };
        let (bytes, inlined) = (code.len(), compiled.parts.codes.len() - 1);
        self.log(
            compiled.code,
            compiled.index,
            format_args!("{part} compiled: {bytes} bytes in {time:.1?}, inlining {inlined}"),
        );
        if self.limits.jit.is_mapped {
            // The one place where `perf` looks. A name is the script's own text, so it is kept to its line.
            let name = place(compiled.code, compiled.index).replace(char::is_control, " ");
            let map = File::options().append(true).create(true).open(format!("/tmp/perf-{}.map", std::process::id()));
            _ = map.and_then(|mut map| {
                map.write_all(format!("{:x} {bytes:x} {name} {part}\n", code.address()).as_bytes())
            });
        }
    }
}
