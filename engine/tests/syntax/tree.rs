//! The shape of the concrete tree.

use protos::syntax::{SyntaxKind, SyntaxNode, parse};

use crate::check_with;

/// Writes a node as `Kind<children>`, and a token as its text.
fn show(node: &SyntaxNode) -> String {
    let children = node.children_with_tokens().map(|child| child.as_node().map_or_else(|| child.to_string(), show));
    format!("{:?}<{}>", node.kind(), children.collect::<String>())
}

#[test]
fn nodes() {
    let cases = [
        (" a // b\n", "Program< NameRef<a> // b\n>"),
        (
            "1 - 2 * 3 + 4",
            "Program<OperatorChain<Literal<1> Operation<- OperatorChain<Literal<2> Operation<* Literal<3>>>> \
             Operation<+ Literal<4>>>>",
        ),
        (
            "a.b(k: 1).c = 2",
            "Program<AssignMember<PostfixChain<NameRef<a>Send<.bArgList<(NamedArg<k: Literal<1>>)>>MemberTarget<.c>> \
             = Literal<2>>>",
        ),
        ("f: (a) => {}", "Program<Create<Name<f>: Closure<ParamList<(Param<a>)> => Block<{}>>>>"),
        ("if(a) {} else {}", "Program<If<ifGroup<(NameRef<a>)> Block<{}> else Block<{}>>>"),
        ("a b c\nd", "Program<NameRef<a> Error<b c>\nNameRef<d>>"),
    ];
    check_with(&cases, |text| show(&parse(text).tree()));
}

#[test]
fn trivia_keeps_its_kind() {
    use SyntaxKind::*;
    let tree = parse("\u{feff}#!protos\r\n\t/* a */// b").tree();
    let kinds: Vec<_> = tree.children_with_tokens().map(|token| token.kind()).collect();
    assert_eq!(kinds, [ByteOrderMark, Shebang, Newline, Blank, BlockComment, LineComment]);
}
