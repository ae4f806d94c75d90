// A Rhai script cannot define an operator, so these are methods.
fn add(other) { #{ x: this.x + other.x, y: this.y + other.y } }
fn sub(other) { #{ x: this.x - other.x, y: this.y - other.y } }
fn mul(factor) { #{ x: this.x * factor, y: this.y * factor } }

let anchor = #{ x: 3.0, y: 4.0 };
let position = #{ x: 10.0, y: 0.0 };
let velocity = #{ x: 0.0, y: 2.0 };
for step in 0..85000 {
    velocity = velocity.add(anchor.sub(position).mul(0.01));
    position = position.add(velocity.mul(0.01));
}
((position.x + position.y) * 1000000.0).floor().to_int()
