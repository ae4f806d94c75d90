//! Branching on what a value is, and looking names up in each case as the code is built.

use super::state::{Fact, Val};
use super::{Builder, Step};
use crate::heap::layout;
use crate::heap::{Gc, Name, Object, ShapeRef, Tag};
use crate::vm::jit::graph::{IntCC, Memory, Op, Ty, Var};
use crate::vm::jit::runtime::Recipe;
use crate::vm::jit::tiers::{Case, Tags, Watch};
use crate::vm::{Field, Standard};

/// Where a slot is.
#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    /// In the receiver, whose shape is shared.
    Local(usize),
    Held(Gc<Object>, usize),
    Host(HostField),
}

#[derive(Clone, Copy)]
pub struct HostField(pub &'static dyn Field);

impl PartialEq for HostField {
    fn eq(&self, other: &HostField) -> bool {
        std::ptr::addr_eq(self.0, other.0)
    }
}

impl Builder<'_> {
    pub(super) fn case_of_shape(&self, tag: Tag, shape: ShapeRef) -> Case {
        Case { tag, shape, object: None, class: None }
    }

    /// What `subject` may be, and whether it is sure to be one of those.
    fn cases(&mut self, subject: Val) -> (Vec<Case>, bool) {
        let (realm, tag) = (self.vm.realm, self.tag_of(subject));
        if let Some(value) = subject.value() {
            let case = Case::of(self.vm, value);
            return (vec![case], case.object.is_some() || value.as_object().is_none_or(Gc::is_immortal));
        }
        if let (Some(unmade), Some(tag)) = (self.state.unmade(subject), tag) {
            let shape = match unmade.recipe {
                Recipe::Object { shape, .. } | Recipe::Array(shape) => shape,
                Recipe::Cell | Recipe::Closure(_) => realm.shape(Standard::Object),
                Recipe::Text => realm.shape_of_primitive(tag),
            };
            return (vec![self.case_of_shape(tag, shape)], true);
        }
        if let Some(tag) = tag.filter(|&tag| tag < Tag::Object) {
            return (vec![self.case_of_shape(tag, realm.shape_of_primitive(tag))], true);
        }
        let seen = self.site().cases.iter().filter(|case| tag.is_none_or(|tag| tag == case.tag));
        let mut cases: Vec<Case> = seen.copied().collect();
        if let Val::Flag(_) = subject {
            return (
                [Tag::True, Tag::False].map(|tag| self.case_of_shape(tag, realm.shape_of_primitive(tag))).into(),
                true,
            );
        }
        let known = self.state.recall(|fact| match (fact, subject) {
            (Fact::Shapes(object, shapes), Val::Pointer(_, var)) if *object == var => Some(shapes.clone()),
            _ => None,
        });
        let (Some(shapes), Some(tag)) = (known, tag) else { return (cases, false) };
        // The profile is all that says whether a shape is a host type's.
        let class_of = |shape: ShapeRef| cases.iter().find(|case| case.shape == shape).map(|case| case.class);
        let is_plain = |shape: ShapeRef| shape.state == crate::heap::State::Open;
        if shapes.iter().all(|&shape| is_plain(shape) || class_of(shape).is_some()) {
            let case = |&shape: &ShapeRef| Case { class: class_of(shape).flatten(), ..self.case_of_shape(tag, shape) };
            return (shapes.iter().map(case).collect(), true);
        }
        cases.retain(|case| shapes.contains(&case.shape));
        (cases, false)
    }

    /// Builds `arm` for each way that `choose` finds among the cases of `subject`. A case with no way misses.
    pub(super) fn dispatch<W: Copy + PartialEq>(
        &mut self,
        subject: Val,
        choose: impl Fn(&mut Self, &Case) -> Option<W>,
        arm: impl Fn(&mut Self, Val, W) -> Step,
    ) -> Step {
        let subject = self.state.resolve(subject);
        let (cases, is_sure) = self.cases(subject);
        let is_open_ended = !is_sure && subject.value().is_none() && self.site().has_more_cases;
        let (mut groups, mut has_misses) = (Vec::<(W, Vec<Case>)>::new(), cases.is_empty() || is_open_ended);
        for case in cases.into_iter().filter(|case| !is_open_ended || case.tag < Tag::Object) {
            let Some(way) = choose(self, &case) else {
                has_misses = true;
                continue;
            };
            let is_by_shape = |case: &Case| case.tag >= Tag::Object && case.object.is_none();
            match groups.iter_mut().find(|(its, group)| {
                *its == way && group[0].tag == case.tag && is_by_shape(&group[0]) && is_by_shape(&case)
            }) {
                Some((_, group)) => group.push(case),
                None => groups.push((way, vec![case])),
            }
        }
        groups.sort_by_key(|(_, group)| group[0].tag);
        let by_tag: Vec<_> = groups.chunk_by(|left, right| left.1[0].tag == right.1[0].tag).collect();
        let tags: Vec<Tag> = by_tag.iter().map(|groups| groups[0].1[0].tag).collect();
        self.each_of_tags(subject, &tags, has_misses, |builder, subject, tag| {
            let groups = by_tag[tags.iter().position(|&it| it == tag).expect("it is one of them")];
            for (number, (way, group)) in groups.iter().enumerate() {
                let is_last = number + 1 == groups.len() && !has_misses;
                let fits = if is_last && is_sure { builder.flag(true) } else { builder.is_among(subject, group) };
                let build = |builder: &mut Self| {
                    let subject = builder.assume_among(subject, group);
                    arm(builder, subject, *way)
                };
                if is_last {
                    builder.guard(fits)?;
                    return build(builder);
                }
                builder.split(fits, build)?;
            }
            builder.miss()
        })
    }

    /// Builds `arm` for each of `tags`. Any other misses if there are known to be some, and otherwise fails a guard.
    fn each_of_tags(
        &mut self,
        val: Val,
        tags: &[Tag],
        has_misses: bool,
        arm: impl Fn(&mut Self, Val, Tag) -> Step,
    ) -> Step {
        for (number, &tag) in tags.iter().enumerate() {
            if number + 1 == tags.len() && !has_misses {
                let val = self.expect(val, tag)?;
                return arm(self, val, tag);
            }
            let has_tag = self.has_tag(val, tag);
            self.split(has_tag, |builder| {
                let val = builder.assume(val, tag);
                arm(builder, val, tag)
            })?;
        }
        self.miss()
    }

    /// Builds `arm` for each of the `handled` tags that `val` has been `seen` with.
    pub(super) fn each_tag(
        &mut self,
        val: Val,
        seen: Tags,
        handled: Tags,
        arm: impl Fn(&mut Self, Val, Tag) -> Step,
    ) -> Step {
        let seen = self.tag_of(val).map_or(seen, |tag| Tags::of(&[tag]));
        let tags: Vec<Tag> = seen.iter().filter(|&tag| handled.has(tag)).collect();
        self.each_of_tags(val, &tags, !seen.are_within(handled), arm)
    }

    /// `subject` has the group's tag.
    fn is_among(&mut self, subject: Val, group: &[Case]) -> Var {
        if let Some(object) = group[0].object {
            let object = self.constant(object.value());
            return self.same_words(subject, object);
        }
        if let (Tag::Packed, Some((_, head))) = (group[0].tag, group[0].class) {
            let (own, _) = self.words(subject);
            return self.compare_to(IntCC::Equal, own, head);
        }
        if group[0].tag < Tag::Object {
            return self.flag(true);
        }
        let object = self.unboxed(subject);
        let (own, mut is_any) = (self.load(object, layout::SHAPE, Ty::Word, Memory::SHAPE), self.flag(false));
        for case in group {
            let shape = self.cell(case.shape);
            let is_it = self.compare(IntCC::Equal, own, shape);
            is_any = self.logic(Op::Or, is_any, is_it);
        }
        is_any
    }

    fn assume_among(&mut self, subject: Val, group: &[Case]) -> Val {
        match (group[0].object, subject) {
            (Some(object), _) => self.constant(object.value()),
            (None, Val::Pointer(tag, object)) if tag >= Tag::Object => {
                self.learn(Fact::Shapes(object, group.iter().map(|case| case.shape).collect()));
                subject
            }
            _ => subject,
        }
    }

    /// The index of `name` in an object with a shape of its own, which the code then relies on.
    pub(super) fn index_in(&mut self, object: Gc<Object>, name: Name) -> Option<usize> {
        if !object.is_immortal() {
            self.keep(object);
            self.watches.insert(Watch::slot(object.shape(), name));
        }
        object.shape().index_of(name)
    }

    pub(super) fn find_local(&mut self, case: &Case, name: Name) -> Option<Found> {
        let mut fields = (0..).map_while(|index| case.class?.0.field(index));
        if let Some(field) = fields.find(|field| field.name() == name.as_str()) {
            return Some(Found::Host(HostField(field)));
        }
        match case.object {
            Some(object) => self.index_in(object, name).map(|index| Found::Held(object, index)),
            None => case.shape.index_of(name).map(Found::Local),
        }
    }

    /// Nothing, if it is missing, or if lookup passes anything but an ordinary prototype.
    pub(super) fn find(&mut self, case: &Case, name: Name) -> Option<Found> {
        self.find_local(case, name).or_else(|| {
            let mut parent = case.shape.parent;
            loop {
                let object = parent.as_object().filter(|_| parent.as_host_cell().is_none())?;
                if let Some(index) = self.index_in(object, name) {
                    return Some(Found::Held(object, index));
                }
                parent = object.shape().parent;
            }
        })
    }

    /// Whether lookup finds the built-in method of `owner`.
    pub(super) fn finds_standard(&mut self, case: &Case, name: Name, owner: Standard) -> bool {
        matches!(self.find(case, name), Some(Found::Held(holder, _)) if holder == self.vm.realm.object(owner))
    }
}
