fn matrix(size, period) {
    let rows = [];
    for i in 0..size {
        let row = [];
        for j in 0..size { row.push(((i * 3 + j) % period) * 0.25); }
        rows.push(row);
    }
    rows
}

fn multiply(a, b, size) {
    let rows = [];
    for left in a {
        let row = [];
        for j in 0..size {
            let sum = 0.0;
            for k in 0..size { sum += left[k] * b[k][j]; }
            row.push(sum);
        }
        rows.push(row);
    }
    rows
}

let size = 160;
let total = 0.0;
for row in multiply(matrix(size, 7), matrix(size, 11), size) {
    for cell in row { total += cell; }
}
(total * 16.0).floor().to_int()
