//! Operators: which way each receiver takes, and identity.

use super::calls::Method;
use super::state::Val;
use super::texts::FLAGS;
use super::{Builder, Step};
use crate::compile::bytecode::{Arithmetic, BinaryOp, Comparison, Operand, Reg, UnaryOp};
use crate::heap::{Name, State, Tag, layout};
use crate::syntax::ast::Symbol;
use crate::vm::Standard;
use crate::vm::jit::graph::{IntCC, Memory, Op, Ty, Var};
use crate::vm::jit::runtime::services;
use crate::vm::jit::tiers::{Case, Tags};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Numeric,
    /// The `==` of `Object`.
    Identity,
    Boolean,
    Text,
    Sequence,
    Map,
    Method(Method),
}

/// Those that are `===` only to the same two words.
fn is_plain_identity(tag: Tag) -> bool {
    !matches!(tag, Tag::Float | Tag::Str | Tag::BigInteger | Tag::Fraction | Tag::Complex | Tag::Vec2 | Tag::Vec3)
}

impl Builder<'_> {
    /// Whether `case` is an Array, a List or Bytes whose `selector` is the standard one.
    pub(super) fn is_standard_sequence(&mut self, case: &Case, selector: Name) -> bool {
        let owner = match case.tag {
            Tag::Array => Standard::Array,
            Tag::List => Standard::List,
            Tag::Bytes => Standard::Bytes,
            _ => return false,
        };
        case.object.is_none() && self.finds_standard(case, selector, owner)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand, selector: Symbol) -> Step {
        let (selector, left, right) = (self.name(selector), self.operand(left), self.operand(right));
        self.operate(op, left, right, selector)
    }

    pub(super) fn comparison(&mut self, comparison: Comparison, left: Reg, right: Operand) -> Step {
        let right = self.operand(right);
        self.operate(
            BinaryOp::Compare(comparison),
            self.get(left),
            right,
            self.vm.realm.selectors.comparison(comparison),
        )
    }

    fn operate(&mut self, op: BinaryOp, left: Val, right: Val, selector: Name) -> Step {
        let is_equality = op == BinaryOp::Compare(Comparison::Equal);
        let choose = |builder: &mut Self, case: &Case| {
            Some(match (op, case.tag) {
                (BinaryOp::Arithmetic(_), Tag::Int | Tag::Float | Tag::Vec2 | Tag::Vec3) => Way::Numeric,
                (BinaryOp::Integer(_), Tag::Int) | (BinaryOp::Compare(_), Tag::Int | Tag::Float) => Way::Numeric,
                _ if is_equality && builder.finds_standard(case, selector, Standard::Object) => Way::Identity,
                (BinaryOp::At, Tag::Str) => Way::Text,
                (BinaryOp::Arithmetic(Arithmetic::Add), Tag::Str) if builder.joins_short_texts(right) => Way::Text,
                (BinaryOp::At, _) if builder.is_standard_sequence(case, selector) => Way::Sequence,
                (BinaryOp::Append, Tag::List)
                    if builder.is_standard_sequence(case, selector) && case.shape.state == State::Open =>
                {
                    Way::Sequence
                }
                (BinaryOp::At, Tag::Map)
                    if builder.finds_standard(case, selector, Standard::Map) && builder.has_plain_keys(right) =>
                {
                    Way::Map
                }
                _ => Way::Method(builder.method(case, selector)?),
            })
        };
        self.dispatch(left, choose, |builder, left, way| match way {
            Way::Numeric if is_equality => builder.number_equals(left, right),
            Way::Numeric => builder.numeric(op, left, right),
            Way::Identity => builder.identical(left, right),
            Way::Text if op == BinaryOp::At => builder.character(left, right),
            Way::Text => {
                let text = builder.joined(&[(left, Tag::Str), (right, Tag::Str)])?;
                builder.answer(text)
            }
            Way::Sequence if op == BinaryOp::At => builder.element(left, right),
            Way::Sequence => builder.append(left, right),
            Way::Map => builder.map_at(left, right),
            Way::Method(method) => builder.send_operator(left, method, selector, &[right]),
            Way::Boolean => unreachable!("only `!` takes this way"),
        })
    }

    /// A Number is equal to nothing that is not one.
    fn number_equals(&mut self, left: Val, right: Val) -> Step {
        let seen = self.tag_of(right).map_or(self.site().operands[0], |tag| Tags::of(&[tag]));
        let is_number = |tag| matches!(tag, Tag::Int | Tag::Float | Tag::BigInteger | Tag::Fraction | Tag::Complex);
        for tag in seen.iter().filter(|&tag| !is_number(tag)) {
            let (has_tag, no) = (self.has_tag(right, tag), self.flag(false));
            self.split(has_tag, |builder| builder.answer_flag(no))?;
        }
        self.numeric(BinaryOp::Compare(Comparison::Equal), left, right)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, src: Reg, selector: Symbol) -> Step {
        let (selector, operand) = (self.name(selector), self.get(src));
        if let (UnaryOp::Not, Val::Flag(flag)) = (op, operand) {
            let opposite = self.not(flag);
            return self.answer_flag(opposite);
        }
        let choose = |builder: &mut Self, case: &Case| {
            Some(match (op, case.tag) {
                (UnaryOp::Negate, Tag::Int | Tag::Float | Tag::Vec2 | Tag::Vec3) => Way::Numeric,
                (UnaryOp::Not, Tag::True | Tag::False) => Way::Boolean,
                (UnaryOp::Size, Tag::Str) => Way::Text,
                (UnaryOp::Size, Tag::Map) if builder.finds_standard(case, selector, Standard::Map) => Way::Map,
                (UnaryOp::Size, _) if builder.is_standard_sequence(case, selector) => Way::Sequence,
                _ => Way::Method(builder.method(case, selector)?),
            })
        };
        self.dispatch(operand, choose, |builder, operand, way| match way {
            Way::Numeric => builder.negate(operand),
            Way::Boolean => {
                let is_false = builder.has_tag(operand, Tag::False);
                builder.answer_flag(is_false)
            }
            Way::Text => {
                let text = builder.unboxed(operand);
                let size = builder.load_half(text, layout::SCALAR_COUNT, Memory::FIXED);
                builder.answer(Val::Int(size))
            }
            Way::Sequence => {
                let size = builder.size(operand);
                builder.answer(size)
            }
            Way::Method(method) => builder.send_operator(operand, method, selector, &[]),
            Way::Map => builder.map_size(operand),
            Way::Identity => unreachable!("it is for two operands"),
        })
    }

    pub(super) fn set_index(&mut self, object: Reg, index: Reg, src: Reg) -> Step {
        let (selector, index, value) = (self.vm.realm.selectors.at_put, self.get(index), self.get(src));
        let choose = |builder: &mut Self, case: &Case| match case.tag {
            _ if builder.is_standard_sequence(case, selector) => {
                (case.shape.state != State::Frozen).then_some(Way::Sequence)
            }
            Tag::Map
                if builder.finds_standard(case, selector, Standard::Map)
                    && builder.may_change_map()
                    && builder.has_plain_keys(index) =>
            {
                Some(Way::Map)
            }
            _ => builder.method(case, selector).map(Way::Method),
        };
        self.dispatch(self.get(object), choose, |builder, object, way| match way {
            Way::Method(method) => builder.send_operator(object, method, selector, &[index, value]),
            Way::Map => builder.map_put(object, index, value),
            _ => builder.replace_element(object, index, value),
        })
    }

    /// An unmade object is the same only as itself.
    pub(super) fn same_words(&mut self, left: Val, right: Val) -> Var {
        let (left, right) = (self.state.resolve(left), self.state.resolve(right));
        match (left, right) {
            _ if left == right => return self.flag(true),
            (Val::Unmade(_), _) | (_, Val::Unmade(_)) | (Val::Constant(_), Val::Constant(_)) => {
                return self.flag(false);
            }
            (Val::Constant(_), _) => return self.same_words(right, left),
            (_, Val::Constant(it)) if matches!(it.0.tag(), Tag::Null | Tag::True | Tag::False) => {
                return self.has_tag(left, it.0.tag());
            }
            _ => {}
        }
        if self.tag_of(left).zip(self.tag_of(right)).is_some_and(|(left, right)| left != right) {
            return self.flag(false);
        }
        let (left, right) = (self.words(left), self.words(right));
        let (heads, bits) = (self.compare(IntCC::Equal, left.0, right.0), self.compare(IntCC::Equal, left.1, right.1));
        self.logic(Op::And, heads, bits)
    }

    /// Two operands, the second as a String if the first is one and it has been nothing else.
    fn expect_texts(&mut self, [left, right]: [Val; 2]) -> Step<[Val; 2]> {
        let are_texts = self.tag_of(left) == Some(Tag::Str) && self.likely_tag(right, 0) == Some(Tag::Str);
        let right = if are_texts && self.site().is_trusted() { self.expect(right, Tag::Str)? } else { right };
        // Two Strings may be the same though one of them is unmade.
        Ok([left, right].map(|val| if self.tag_of(val) == Some(Tag::Str) { self.escape(val) } else { val }))
    }

    /// Answers `left === right`.
    pub(super) fn identical(&mut self, left: Val, right: Val) -> Step {
        let [left, right] = self.expect_texts([left, right])?;
        let is_same = self.same_words(left, right);
        let is_plain = |val| matches!(val, Val::Flag(_)) || self.tag_of(val).is_some_and(is_plain_identity);
        let are_interned = self.is_interned(left) && self.is_interned(right);
        if are_interned || is_plain(self.state.resolve(left)) || is_plain(self.state.resolve(right)) {
            return self.answer_flag(is_same);
        }
        let (yes, no) = (self.flag(true), self.flag(false));
        self.split(is_same, |builder| builder.answer_flag(yes))?;
        let (left_words, right_words) = (self.words(left), self.words(right));
        let are_unlike = self.compare(IntCC::NotEqual, left_words.0, right_words.0);
        let by_content = |builder: &mut Self| {
            let words = [left_words.0, left_words.1, right_words.0, right_words.1];
            let answer = builder.ask(services::is_identical as _, &words)?;
            let flag = builder.compare_to(IntCC::NotEqual, answer, 0);
            builder.answer_flag(flag)
        };
        // A Vec3 has a component in its head, which may be any NaN.
        let is_vec3 = self.has_tag(left, Tag::Vec3);
        self.split(is_vec3, by_content)?;
        self.split(are_unlike, |builder| builder.answer_flag(no))?;
        let is_text = self.has_tag(left, Tag::Str);
        self.split(is_text, |builder| {
            // Two Strings that are both interned are different.
            let [own, other] = [left_words.1, right_words.1].map(|text| builder.load_part(text, FLAGS, Ty::Word));
            let both = builder.apply(Op::And, own, other);
            let interned = builder.apply_to(Op::And, both, layout::INTERNED);
            let are_interned = builder.compare_to(IntCC::NotEqual, interned, 0);
            builder.split(are_interned, |builder| builder.answer_flag(no))?;
            let [own, other] =
                [left_words.1, right_words.1].map(|text| builder.load_half(text, layout::EXTRA, Memory::FIXED));
            let differ_in_length = builder.compare(IntCC::NotEqual, own, other);
            builder.split(differ_in_length, |builder| builder.answer_flag(no))?;
            by_content(builder)
        })?;
        let is_object = self.has_tag_from(left, Tag::Object);
        self.split(is_object, |builder| builder.answer_flag(no))?;
        by_content(self)
    }
}
