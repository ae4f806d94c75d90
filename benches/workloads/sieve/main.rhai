fn count_primes(limit) {
    let is_prime = [];
    is_prime.pad(limit + 1, true);
    let count = 0;
    for n in 2..=limit {
        if is_prime[n] {
            count += 1;
            if n * n <= limit {
                for multiple in range(n * n, limit + 1, n) { is_prime[multiple] = false; }
            }
        }
    }
    count
}

let total = 0;
for round in 0..44 { total += count_primes(50000 + round * 100); }
total
