//! A module of every form that a reload treats differently, and edits to it.

use fastrand::Rng;

/// For each of three holders, three data slots and three functions; then the parts of the other forms.
#[derive(Clone)]
pub struct Program {
    slots: [[Option<String>; 6]; 3],
    parts: [String; 4],
    padding: usize,
}

fn expression(rng: &mut Rng, names: &[&str], depth: u32) -> String {
    let inner = |rng: &mut Rng| expression(rng, names, depth - 1);
    match rng.u32(..if depth == 0 { 2 } else { 7 }) {
        0 if !names.is_empty() => (*rng.choice(names).unwrap()).into(),
        0 | 1 => rng.u32(..100).to_string(),
        2 | 3 => format!("({} {} {})", inner(rng), rng.choice(["+", "-", "*"]).unwrap(), inner(rng)),
        4 => format!("(if({} < 50) {{ {} }} else {{ {} }})", inner(rng), inner(rng), inner(rng)),
        5 => format!("((k) => k + {})({})", inner(rng), inner(rng)),
        _ => format!("(() => {{ t: 0; for(i in [1, 2]) {{ t = t + {} }}; t }})()", inner(rng)),
    }
}

impl Program {
    pub fn new(rng: &mut Rng) -> Program {
        let mut program = Program { slots: Default::default(), parts: Default::default(), padding: 0 };
        (0..18).for_each(|index| program.write_slot(rng, index / 6, index % 6));
        (0..4).for_each(|index| program.write_part(rng, index));
        program
    }

    fn write_slot(&mut self, rng: &mut Rng, holder: usize, index: usize) {
        let callees = ["x", "d0", "d1", "d2", "A.d0", "f0(x)", "f1(1)"];
        self.slots[holder][index] = Some(match index {
            0..3 => expression(rng, &[], 2),
            _ => format!("(x) => {}", expression(rng, &callees[..index + 2], 2)),
        });
    }

    fn write_part(&mut self, rng: &mut Rng, index: usize) {
        let names: [&[&str]; 4] = [&["a", "b", "c", "d0"], &["e", "d1", "f0(e)"], &["x", "super.f0(x)"], &["d2"]];
        self.parts[index] = expression(rng, names[index], 2);
    }

    /// Data is never removed, since it would stay.
    pub fn edited(&self, rng: &mut Rng) -> Program {
        let mut next = self.clone();
        for _ in 0..rng.u32(1..4) {
            let (holder, slot, part) = (rng.usize(..3), rng.usize(..6), rng.usize(..4));
            match rng.u32(..8) {
                0 => next.slots[holder][3 + slot % 3] = None,
                1 => next.padding = slot,
                2..5 => next.write_part(rng, part),
                _ => next.write_slot(rng, holder, slot),
            }
        }
        next
    }

    pub fn text(&self) -> String {
        let body = |holder: usize, quote: &str| {
            let slots = ["d0", "d1", "d2", "f0", "f1", "f2"].iter().zip(&self.slots[holder]);
            slots
                .filter_map(|(name, value)| Some(format!("{quote}{name}{quote}: {}\n", value.as_ref()?)))
                .collect::<String>()
        };
        let [made, handler, method, waiting] = &self.parts;
        format!(
            "{}live: 0\n{}A: {{\n{}}}\nm: %{{\n{}}}\nB: A {{ f0: (x) => {method} }}\nmake: (a, b) => (c) => {made}\n\
             handler: null\non: (f) => {{ handler = f }}\non((e) => {handler})\n\
             wait: () => {{ for(i in [1, 2]) {{ import(\"std:time\").nextFrame().value(); {waiting} }} }}\n",
            "// padding\n".repeat(self.padding),
            body(0, ""),
            body(1, ""),
            body(2, "\""),
        )
    }
}
