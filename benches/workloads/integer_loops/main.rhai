fn sum_of_gcds(limit) {
    let total = 0;
    for i in 1..=limit {
        for j in 1..=limit {
            let a = i;
            let b = j;
            while b != 0 {
                let rest = a % b;
                a = b;
                b = rest;
            }
            total += a;
        }
    }
    total
}

fn points_in_ring(inner, outer) {
    let low = inner * inner;
    let high = outer * outer;
    let count = 0;
    for x in (-outer)..=outer {
        for y in (-outer)..=outer {
            let squared = x * x + y * y;
            if squared >= low && squared <= high { count += 1; }
        }
    }
    count
}

sum_of_gcds(660) + points_in_ring(360, 780)
