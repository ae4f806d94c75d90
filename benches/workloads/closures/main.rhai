fn counter(step) {
    let count = 0;
    || { count += step; count }
}

fn adder(amount) { |x| x + amount }

fn compose(first, second) { |x| second.call(first.call(x)) }

let total = 0;
for i in 0..80000 {
    let advance = counter(i % 7);
    let shift = compose(adder(i % 100), adder(3));
    for j in 0..5 { total += shift.call(advance.call()); }
}
total
