//! The kinds of tokens and nodes, with the pattern that begins each token.

use logos::Logos;

macro_rules! syntax_kinds {
    ($($(#[$attribute:meta])* $name:ident,)*) => {
        /// What a token or a node of the concrete tree is.
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[logos(skip r"[ \t]+")]
        #[repr(u8)]
        pub enum SyntaxKind {
            $($(#[$attribute])* $name,)*
        }

        impl SyntaxKind {
            /// Every kind, indexed by its discriminant.
            pub(super) const ALL: &[SyntaxKind] = &[$(SyntaxKind::$name,)*];
        }
    };
}

syntax_kinds! {
    /// Spaces and tabs.
    Blank,
    /// LF, CR or CRLF.
    #[regex(r"\n|\r\n?")] Newline,
    /// `// text`
    #[token("//")] LineComment,
    /// `/* text */`
    #[token("/*")] BlockComment,
    /// U+FEFF at the very start.
    ByteOrderMark,
    /// A `#!` line at the very start.
    Shebang,

    /// A name, contextual words such as `if` included.
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Identifier,
    /// `this`
    #[token("this")] This,
    /// `context`
    #[token("context")] Context,
    /// `super`
    #[token("super")] Super,
    /// `true`
    #[token("true")] True,
    /// `false`
    #[token("false")] False,
    /// `null`
    #[token("null")] Null,
    /// An Integer literal in any radix.
    #[regex("[0-9](_?[0-9])*")]
    #[regex("0[xX][0-9a-fA-F](_?[0-9a-fA-F])*|0[oO][0-7](_?[0-7])*|0[bB][01](_?[01])*")]
    Integer,
    /// A Float literal.
    #[regex(r"[0-9](_?[0-9])*\.[0-9](_?[0-9])*")]
    #[regex(r"[0-9](_?[0-9])*(\.[0-9](_?[0-9])*)?[eE][+-]?[0-9](_?[0-9])*")]
    Float,
    /// A string literal in any of the three forms.
    #[regex(r#"["']"#)] Str,

    /// `(`
    #[token("(")] OpenParen,
    /// `)`
    #[token(")")] CloseParen,
    /// `[`
    #[token("[")] OpenBracket,
    /// `]`
    #[token("]")] CloseBracket,
    /// `{`
    #[token("{")] OpenBrace,
    /// `}`
    #[token("}")] CloseBrace,
    /// `,`
    #[token(",")] Comma,
    /// `;`
    #[token(";")] Semicolon,
    /// `:`
    #[token(":")] Colon,
    /// `.`
    #[token(".")] Dot,
    /// `...`
    #[token("...")] Ellipsis,

    /// `=>`
    #[token("=>")] Arrow,
    /// `=`
    #[token("=")] Equals,
    /// `^`
    #[token("^")] Caret,
    /// `!`
    #[token("!")] Bang,
    /// `==`
    #[token("==")] Equal,
    /// `!=`
    #[token("!=")] NotEqual,
    /// `===`
    #[token("===")] Identical,
    /// `!==`
    #[token("!==")] NotIdentical,
    /// `<`
    #[token("<")] Less,
    /// `<=`
    #[token("<=")] LessOrEqual,
    /// `>`
    #[token(">")] Greater,
    /// `>=`
    #[token(">=")] GreaterOrEqual,
    /// `&&`
    #[token("&&")] And,
    /// `||`
    #[token("||")] Or,
    /// `+`
    #[token("+")] Plus,
    /// `-`
    #[token("-")] Minus,
    /// `*`
    #[token("*")] Star,
    /// `/`
    #[token("/")] Slash,
    /// `%`
    #[token("%")] Percent,
    /// `&`
    #[token("&")] Ampersand,
    /// `|`
    #[token("|")] Pipe,
    /// `~`
    #[token("~")] Tilde,
    /// `<<`
    #[token("<<")] ShiftLeft,
    /// `>>`
    #[token(">>")] ShiftRight,
    /// A run of operator characters that is no operator. It wins by being the longest match.
    #[regex(r"[!$%&*+\-<=>?@\\^|~][!$%&*+\-/<=>?@\\^|~]*", priority = 1)]
    #[regex(r"/[!$%&+\-<=>?@\\^|~][!$%&*+\-/<=>?@\\^|~]*", priority = 1)]
    UnknownOperator,
    /// A character that begins no token, or a closing bracket that closes nothing.
    Stray,
    /// The parser's mark for the end of the text. It is never in a tree.
    EndOfFile,

    /// The whole file.
    Program,
    /// A number, a string, `true`, `false`, `null`, `this` or `context`.
    Literal,
    /// A name that is read.
    NameRef,
    /// A name that is created, assigned or bound by a loop.
    Name,
    /// `(a, b)` before `:`.
    NameList,
    /// `(e)`, also as the condition of a control form.
    Group,
    /// `[a, b]`
    Array,
    /// `%{ k: v }`
    Map,
    /// `k: v` in a map literal.
    MapEntry,
    /// `{ items }` with no parent.
    Object,
    /// `...e` in an object body.
    Compose,
    /// `params => body`
    Closure,
    /// `(a, b: 1, ...c)` before `=>`.
    ParamList,
    /// `a`, `a: default` or `...a`.
    Param,
    /// `{ items }` as the body of a closure or control form, or as a trailing closure.
    Block,
    /// `super.name(args)`
    SuperSend,
    /// `(args)`
    ArgList,
    /// `label: e`
    NamedArg,
    /// `...e` as an argument.
    SpreadArg,
    /// A primary and then its suffixes, side by side. Each applies to all that is before it.
    PostfixChain,
    /// The suffix `.name`.
    Member,
    /// The suffix `.name(args)`, with any trailing block.
    Send,
    /// The suffix `(args)`, with any trailing block.
    Call,
    /// The suffix `[i]`.
    Index,
    /// The suffix `{ items }`: an object whose parent is all that is before it.
    ObjectBody,
    /// The suffix `.name`, when it is written to.
    MemberTarget,
    /// The suffix `[i]`, when it is written to.
    IndexTarget,
    /// `!e`, `-e` or `~e`.
    Prefix,
    /// An operand and then [`Operation`](Self::Operation)s, side by side. Each applies to all that is before it.
    OperatorChain,
    /// A binary operator and its right operand.
    Operation,
    /// `name: value`
    Create,
    /// `object.name: value`
    CreateMember,
    /// `(a, b): value`
    CreateMany,
    /// `name = value`
    Assign,
    /// `object.name = value`
    AssignMember,
    /// `object[index] = value`
    AssignIndex,
    /// `^e` or `return e`.
    Return,
    /// `if(c) { }`, with any `else { }`.
    If,
    /// `while(c) { }`
    While,
    /// `{ } until(c)`
    Until,
    /// `for(x in e) { }`
    ForIn,
    /// `for(x, a, b) { }`, with or without a step.
    ForRange,
    /// Text that the parser could not make sense of.
    Error,
    /// Bare tokens in place of a node that lies too deep in the tree to drop safely. A tool should leave them alone.
    TooDeep,
}

impl SyntaxKind {
    /// Whether it is a blank, a line break, a comment, a byte-order mark or a `#!` line.
    pub fn is_trivia(self) -> bool {
        self <= Self::Shebang
    }

    /// Whether it is one of the six words that can be a name only after `.`.
    pub fn is_reserved_word(self) -> bool {
        (Self::This..=Self::Null).contains(&self)
    }

    pub(super) fn is_word(self) -> bool {
        self == Self::Identifier || self.is_reserved_word()
    }

    /// Whether it is a word, a number or a string.
    pub(super) fn is_atom(self) -> bool {
        (Self::Identifier..=Self::Str).contains(&self)
    }

    pub(super) fn is_opener(self) -> bool {
        matches!(self, Self::OpenParen | Self::OpenBracket | Self::OpenBrace)
    }

    pub(super) fn is_closer(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseBracket | Self::CloseBrace)
    }

    /// Whether nothing inside the innermost brackets comes at or after this token.
    pub(super) fn ends_contents(self) -> bool {
        self.is_closer() || self == Self::EndOfFile
    }

    /// How tightly it binds, if it is a binary operator: higher is tighter.
    pub fn precedence(self) -> Option<u8> {
        Some(match self {
            Self::Or => 2,
            Self::And => 3,
            Self::Equal | Self::NotEqual | Self::Identical | Self::NotIdentical => 4,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 5,
            Self::Pipe => 6,
            Self::Tilde => 7,
            Self::Ampersand => 8,
            Self::ShiftLeft | Self::ShiftRight => 9,
            Self::Plus | Self::Minus => 10,
            Self::Star | Self::Slash | Self::Percent => 11,
            _ => return None,
        })
    }
}
