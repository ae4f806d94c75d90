let calls = 0;
for i in 0..1000000 { calls = add(calls, 1); }
calls
