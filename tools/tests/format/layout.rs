use protos_tools::{FormatError, format};

#[track_caller]
fn check(source: &str, expected: &str) {
    let expected = format!("{expected}\n");
    assert_eq!(format(source).unwrap(), expected);
    assert_eq!(format(&expected).unwrap(), expected, "it is not stable");
}

#[track_caller]
fn keeps(source: &str) {
    check(source, source);
}

#[test]
fn spaces() {
    check("a:1+2*f (x ,y :3,... z) [0] . b", "a: 1 + 2 * f(x, y: 3, ...z)[0].b");
    check("f:(a,b:1,...c)=>{a=b;^ a}", "f: (a, b: 1, ...c) => { a = b; ^a }");
    check("if (a){b}else{c}", "if(a) { b } else { c }");
    check("for (x in xs){};for(i,0,9){}", "for(x in xs) {}\nfor(i, 0, 9) {}");
    check("{a} until (b);while (a){ }", "{ a } until(b)\nwhile(a) {}");
    check("( a,b ):% {1:2;3:Base{... c}}", "(a, b): %{ 1: 2; 3: Base { ...c } }");
    check("f:()=>{return(1);super . m (){2}}", "f: () => { return (1); super.m() { 2 } }");
    keeps("f: () => { - -a; ! !b; ^ -1; ^ %{}; -(1); return[0] = 1 }");
}

#[test]
fn blank_lines_and_indentation() {
    check("\n\n  a: {\n\n\tb: 1\n\n\n\n c: 2; d: 3\n\n}\n\n\n\ne\n\n", "a: {\n    b: 1\n\n    c: 2\n    d: 3\n}\n\ne");
    check("a:\n  b =>\n  c.\n  d", "a: b => c.d");
    check("f(\n)\n{\n}", "f()\n{}");
    assert_eq!(format(" \n\n").unwrap(), "");
}

#[test]
fn what_the_author_has_broken_stays_broken() {
    check("f(a,\nb)", "f(\n    a,\n    b\n)");
    check("if(a) { b } else {\nc }", "if(a) {\n    b\n} else {\n    c\n}");
    check("x: a * b +\nc - d", "x: a * b +\n    c -\n    d");
    check("if(a &&\nb) { c }", "if(\n    a &&\n    b\n) { c }");
    check("this.xs\n.map(f).sort()", "this.xs\n    .map(f)\n    .sort()");
    check("[1,0,\n0,-1]", "[\n    1, 0,\n    0, -1\n]");
    keeps("Error.handle(() => {\n    a\n}, (e) => {\n    b\n}).c().d()");
    check("[T(() => {\na\n}), T()]", "[\n    T(() => {\n        a\n    }),\n    T()\n]");
}

#[test]
fn long_lines_are_broken() {
    let (a, b) = ("a".repeat(60), "b".repeat(60));
    let long = |source: &str, expected: &str| {
        let widen = |text: &str| text.replace('A', &a).replace('B', &b);
        check(&widen(source), &widen(expected));
    };
    long("f(A, B)", "f(\n    A,\n    B\n)");
    long("f(A, x => { B })", "f(A, x => {\n    B\n})");
    long("if(c) { A } else { B }", "if(c) {\n    A\n} else {\n    B\n}");
    long("x: A + B", "x: A +\n    B");
    long("x.f(A).g(B).h()", "x.f(A)\n    .g(B)\n    .h()");
    long("[A, 1, B, 2]", "[\n    A, 1,\n    B, 2\n]");
    long("f: (x) => 'AB'", "f: (x) => 'AB'");
    long("f(x) // AB", "f(x) // AB");
    keeps(&format!("f('{}')", "é".repeat(115)));
    let wide = format!("'{}'", "世".repeat(58));
    check(&format!("f({wide})"), &format!("f(\n    {wide}\n)"));
}

#[test]
fn comments_stay_where_they_are() {
    check("#!protos  \n//a  \n\n\nb   //c\n/*d*/e/*f*/\n\n//g", "#!protos\n//a\n\nb //c\n/*d*/ e /*f*/\n\n//g");
    check("f: () => { // a\n// b\nc\n\n// d\n}", "f: () => { // a\n    // b\n    c\n\n    // d\n}");
    check("f(a, // b\nc // d\n)", "f(\n    a, // b\n    c // d\n)");
    check("x: // a\n// b\n1", "x: // a\n    // b\n    1");
    keeps("f(/* a */ b, /* c */ d /* e */)\ng(/* a */)\n{ /* a */ }\n- /* a */ 1");
    keeps("xs\n    // a\n    .b() // c\n    .d()");
}

#[test]
fn every_editors_form_of_a_file_gives_the_same() {
    let clean = "// é\n/* a\n b */\nf: () => {\n    'ü' // c\n}";
    for text in [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
        check(&text, clean);
    }
    keeps("f(\"\"\"\r\n  a \r\n  \"\"\", 1)");
}

#[test]
fn an_item_too_deep_for_the_tree_is_left_alone() {
    for depth in [60, 84, 85, 86, 400] {
        let deep = format!("f:{}a\n-b // c\n{}", "()=>{".repeat(depth), "}".repeat(depth));
        let formatted = format(&format!("x:1\n{deep}\ny:2")).unwrap();
        assert!(formatted.starts_with("x: 1\n") && formatted.ends_with("}\ny: 2\n") && formatted.contains("// c\n"));
        assert_eq!(format(&formatted).unwrap(), formatted);
        assert_eq!(formatted.contains(&deep), depth > 200, "{depth}");
    }
}

#[test]
fn huge_texts() {
    let terms = format(&format!("1{}", "+1".repeat(20_000))).unwrap();
    assert_eq!(terms.lines().count(), 20_001);
    let table = format(&format!("[{}0]", "0,".repeat(39 * 500 - 1))).unwrap();
    assert_eq!(table.lines().count(), 502);
}

#[test]
fn errors_are_refused() {
    let Err(FormatError::Syntax(errors)) = format("a: 1 2\nb += 2") else { panic!("it was formatted") };
    assert_eq!(errors.len(), 2);
}
