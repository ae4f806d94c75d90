fn add(a, b) { a + b }
