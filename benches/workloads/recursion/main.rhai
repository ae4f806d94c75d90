fn fib(n) {
    if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
}

fn tak(x, y, z) {
    if y < x { tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) } else { z }
}

fib(30) + tak(22, 16, 8)
