fn validate(amount) {
    if amount % 10 == 0 { throw #{ code: amount % 7 }; }
    amount % 100
}

fn with_fee(amount) { validate(amount) + 1 }

let total = 0;
for amount in 0..600000 {
    try { total += with_fee(amount); } catch (error) { total += error.code; }
}
total
