//! Expands the grammar into a program that calls a few functions again and again, and prints what they note.

use fastrand::Rng;

use super::grammar::{self, LOCALS};

const FUNCTIONS: usize = 3;
const ROUNDS: u32 = 24;
const DEPTH: u32 = 4;

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let vector = if rng.bool() { "vec2($y, $y)" } else { "vec3($y, $y, $y)" };
    let text = include_str!("rig.protos").into();
    let mut generator = Generator { rng, text, vector, functions: 0, leaves: 0 };
    for number in 0..FUNCTIONS {
        let body = ["$B$i", "$B$L; $i", "$L; $Bnotes.add([i, j, x, y, v, s, a, b]); $i"][number];
        let locals = LOCALS.replace("$V", &vector.replace("$y", "x"));
        generator
            .expand(&format!("g{number}: (n, d: 2) => {{\n{locals}\n{body}\n}}\n"), DEPTH - u32::from(number == 0));
        generator.functions += 1;
    }
    let calls = (0..FUNCTIONS).map(|number| format!("notes.add(Error.handle(() => g{number}(round % 5), caught))\n"));
    let calls: String = calls.collect();
    let report = "notes.each(print); notes.clear(); print([rig.kept, gi, gx, go, list, array, table])";
    format!("{}for(round, 0, {ROUNDS}) {{\nrig.round = round\n{calls}{report}\n}}\n", generator.text)
}

struct Generator {
    rng: Rng,
    text: String,
    /// The form that makes this program's vectors.
    vector: &'static str,
    /// How many are finished, and so may be called.
    functions: usize,
    /// How many `«` are open.
    leaves: u32,
}

impl Generator {
    fn expand(&mut self, form: &str, depth: u32) {
        let mut rest = form.chars();
        while let Some(character) = rest.next() {
            match character {
                '$' => self.fill(rest.next().unwrap(), depth),
                '«' => self.leaves += 1,
                '»' => self.leaves -= 1,
                '@' => {}
                other => self.text.push(other),
            }
        }
    }

    fn fill(&mut self, kind: char, depth: u32) {
        match kind {
            'R' => self.text += &self.rng.u32(6..ROUNDS).to_string(),
            'g' => self.text += &format!("g{}", self.rng.usize(..self.functions)),
            'V' => self.expand(&self.vector.replace("$y", "$x"), depth),
            _ => {
                let (simple, compound) = grammar::forms(kind);
                let nests = !compound.is_empty() && self.rng.u32(..DEPTH) < depth + depth.min(1);
                let may_call = self.leaves == 0 && self.functions > 0;
                let forms =
                    if nests { compound } else { simple }.iter().filter(|it| may_call || !it.1.starts_with('@'));
                let tickets: Vec<&str> = forms.flat_map(|&(weight, form)| [form].repeat(weight as usize)).collect();
                let form = self.rng.choice(tickets).unwrap();
                self.expand(form, depth.saturating_sub(u32::from(nests && kind != 'B')));
            }
        }
    }
}
