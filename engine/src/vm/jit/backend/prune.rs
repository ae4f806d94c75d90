//! Dropping the instructions and parameters that nothing needs.

use crate::vm::jit::graph::{BlockId, End, ExitId, Graph, Op, Var};

pub fn prune(graph: &mut Graph, order: &[BlockId]) {
    // For a parameter: what each jump to its block passes.
    let mut passed: Vec<Vec<Var>> = vec![Vec::new(); graph.insts.len()];
    let mut waiting = graph.blocks[0].parameters.clone();
    let spilled = |exit: ExitId| &graph.exits[exit.0 as usize].spilled;
    for block in order.iter().map(|&id| graph.block(id)) {
        waiting.extend(block.insts.iter().filter(|&&var| graph.inst(var).has_effect()));
        match &block.end {
            End::Jump(target, arguments) => {
                let parameters = &graph.block(*target).parameters;
                parameters.iter().zip(arguments).for_each(|(parameter, &it)| passed[parameter.0 as usize].push(it));
            }
            End::Branch(flag, _) => waiting.push(*flag),
            End::Return(words) => waiting.extend(words),
            End::Exit(exit) => waiting.extend(spilled(*exit)),
            End::Unfinished => unreachable!("every block that can be reached is finished"),
        }
    }
    let mut is_needed = vec![false; graph.insts.len()];
    while let Some(var) = waiting.pop() {
        if !std::mem::replace(&mut is_needed[var.0 as usize], true) {
            waiting.extend(graph.inst(var).operands.iter().chain(&passed[var.0 as usize]));
            if let Op::Guard { exit, .. } | Op::Poll(exit) = graph.inst(var).op {
                waiting.extend(spilled(exit));
            }
        }
    }
    for &id in order {
        let mut end = std::mem::take(&mut graph.block_mut(id).end);
        if let End::Jump(target, arguments) = &mut end {
            let mut parameters = graph.block(*target).parameters.iter();
            arguments.retain(|_| parameters.next().is_some_and(|parameter| is_needed[parameter.0 as usize]));
        }
        graph.block_mut(id).end = end;
    }
    for block in &mut graph.blocks {
        block.insts.retain(|var| is_needed[var.0 as usize]);
        block.parameters.retain(|var| is_needed[var.0 as usize]);
    }
}
