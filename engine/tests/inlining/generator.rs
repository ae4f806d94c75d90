//! Expands the grammar into a program that ends, and prints a trace on its way.

use fastrand::Rng;

use super::grammar::{self, Forms};

const DEPTH: u32 = 5;

/// The text of a program, with its inlinable blocks between `«` and `»`.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let text = format!("{}rig.calm = {}\n", include_str!("rig.protos"), rng.u32(..40));
    let mut generator = Generator { rng, text, scopes: vec![Vec::new()], params: Vec::new() };
    for _ in 0..3 {
        generator.expand("$t\n", DEPTH);
    }
    // A top-level block is its own return home, and whatever fails in it is caught.
    let attempt = "rig.fuel = 40; Error.handle(«() => { note(#) }», «error => { caught(error) }»)";
    for trial in ["f($i)", "g($i, $i)", "p.m($i)", "q.n($i)", "$i"] {
        generator.expand(&format!("for(round in [1, 2, 3, 4]) {{ {} }}\n", attempt.replace('#', trial)), DEPTH - 2);
    }
    generator.scopes[0].extend("abcdfghopq".chars());
    generator.expand("rig.fuel = 99\nnote($i)\n$s\nnote($i)\n", DEPTH - 1);
    generator.text
}

struct Generator {
    rng: Rng,
    text: String,
    /// The names created inside each open brace, so that few are created twice.
    scopes: Vec<Vec<char>>,
    /// The parameters of the next block.
    params: Vec<char>,
}

impl Generator {
    fn expand(&mut self, form: &str, depth: u32) {
        let mut characters = form.chars();
        while let Some(character) = characters.next() {
            match character {
                '$' => {
                    self.fill(characters.next().unwrap(), depth);
                    continue;
                }
                '{' => self.scopes.push(std::mem::take(&mut self.params)),
                '}' => _ = self.scopes.pop(),
                _ => {}
            }
            self.text.push(character);
        }
    }

    fn fill(&mut self, kind: char, depth: u32) {
        match kind {
            'N' => self.new_name("abcd"),
            'F' => self.new_name("fgh"),
            'O' => self.new_name("opq"),
            'M' => self.new_name("mn"),
            'P' => {
                let name = self.rng.choice(unused("abc", &self.params)).unwrap();
                self.params.push(name);
                self.text.push(name);
            }
            _ => {
                let (simple, compound) = grammar::forms(kind);
                let nests = !compound.is_empty() && self.rng.u32(..DEPTH) < depth + depth.min(1);
                let form = self.choose(if nests { compound } else { simple });
                // A default stands among the parameters, and may have blocks of its own.
                let params = std::mem::take(&mut self.params);
                self.expand(form, depth.saturating_sub(u32::from(nests)));
                self.params = params;
            }
        }
    }

    fn new_name(&mut self, names: &str) {
        let scope = self.scopes.last_mut().unwrap();
        let name = self.rng.choice(unused(names, scope)).unwrap_or('z');
        scope.push(name);
        self.text.push(name);
    }

    fn choose(&mut self, forms: Forms) -> &'static str {
        let ticket = self.rng.u32(..forms.iter().map(|(weight, _)| weight).sum::<u32>());
        forms.iter().flat_map(|&(weight, form)| (0..weight).map(move |_| form)).nth(ticket as usize).unwrap()
    }
}

fn unused(names: &str, taken: &[char]) -> Vec<char> {
    names.chars().filter(|name| !taken.contains(name)).collect()
}
