// Rhai has no classes: each object carries pointers to its methods.
fn cost(rate) { this.area() * rate + this.corners() }

fn make_shape(kind, size) {
    switch kind {
        0 => #{ side: size, area: || this.side * this.side, corners: || 4 },
        1 => #{ width: size, height: size + 2, area: || this.width * this.height, corners: || 4 },
        2 => #{ radius: size, area: || 3 * this.radius * this.radius, corners: || 0 },
        _ => #{
            outer: size + 3,
            inner: size,
            area: || this.outer * this.outer - this.inner * this.inner,
            corners: || 8,
        },
    }
}

let shapes = [];
let seed = 1;
for i in 0..1000 {
    seed = seed * 48271 % 2147483647;
    shapes.push(make_shape(seed % 4, seed % 9 + 1));
}
let total = 0;
for round in 0..600 {
    let rate = round % 5;
    for i in 0..shapes.len() { total += shapes[i].cost(rate); }
}
total
