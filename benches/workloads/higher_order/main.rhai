let numbers = [];
for i in 0..2000 { numbers.push(i); }
let total = 0;
for round in 0..420 {
    total += numbers
        .map(|n| n * 3 + round)
        .filter(|n| n % 2 == 0)
        .reduce(|sum, n| sum + n % 97, 0);
}
total
