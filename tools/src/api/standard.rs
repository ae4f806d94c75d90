//! The declarations of the prelude and of the `std:` and `math:` modules.
//!
//! The engine is asked what exists and how it is called, so a member that `standard.txt` lacks is still known.

use std::collections::HashMap;
use std::sync::LazyLock;

use protos::Engine;
use protos::tooling::{Builtin, Builtins, Holder, Takes};
use protos_std_math::StdMath;

use super::Api;
use super::model::{Member, Module, Parameter, named};

pub struct Standard {
    pub api: Api,
    /// A prototype is here as a slot of its own type.
    pub prelude: Module,
    pub prototypes: Vec<Member>,
}

impl Standard {
    pub fn prototype(&self, name: &str) -> Option<&Member> {
        named(&self.prototypes, name)
    }
}

pub fn get() -> &'static Standard {
    static STANDARD: LazyLock<Standard> = LazyLock::new(|| combine(Builtins::read(), sections()));
    &STANDARD
}

fn combine(builtins: Builtins, mut sections: HashMap<&str, Module>) -> Standard {
    let mut describe = |name: &str, slots: Vec<Builtin>| {
        let mut section = sections.remove(name).unwrap_or_default();
        slots.into_iter().for_each(|slot| confirm(&mut section.members, slot));
        Module { specifier: name.into(), ..section }
    };
    let prototype = |Holder { name, parent, slots }| {
        let Module { doc, members, .. } = describe(&name, slots);
        Member { name, doc, parent, is_type: true, value_members: members, ..Member::default() }
    };
    let prototypes: Vec<Member> = builtins.prototypes.into_iter().map(prototype).collect();
    let mut prelude = describe("prelude", builtins.prelude);
    for member in &mut prelude.members {
        if let Some(prototype) = named(&prototypes, &member.name) {
            member.doc.clone_from(&prototype.doc);
        }
    }

    let mut engine = Engine::new();
    engine.register_provider::<StdMath>().expect("a new engine has no `math:`");
    let mut api = Api::of(&engine);
    api.modules.extend(builtins.modules.into_iter().map(|module| describe(&module.name, module.slots)));
    api.modules.sort_by(|left, right| left.specifier.cmp(&right.specifier));
    Standard { api, prelude, prototypes }
}

/// Makes `members` agree with what the engine has in one slot.
fn confirm(members: &mut Vec<Member>, Builtin { name, takes }: Builtin) {
    let index = members.iter().position(|member| member.name == name).unwrap_or_else(|| {
        members.push(Member { name, ..Member::default() });
        members.len() - 1
    });
    let (member, Some(takes)) = (&mut members[index], takes) else { return };
    member.is_lenient = takes.counts.is_none();
    for parameter in member.parameters.get_or_insert_with(|| unworded(&takes)) {
        parameter.is_named = takes.labels.contains(&parameter.name);
    }
}

fn unworded(Takes { counts, labels }: &Takes) -> Vec<Parameter> {
    let (least, most) = counts.unwrap_or((labels.len(), usize::MAX));
    let has_rest = most == usize::MAX;
    let parameter = |index: usize| Parameter {
        name: labels.get(index).cloned().unwrap_or_else(|| format!("arg{}", index + 1)),
        is_optional: index >= least,
        ..Parameter::default()
    };
    let rest = Parameter { name: "rest".into(), is_rest: true, ..Parameter::default() };
    (0..if has_rest { least } else { most }).map(parameter).chain(has_rest.then_some(rest)).collect()
}

/// The sections of `standard.txt`, by name.
fn sections() -> HashMap<&'static str, Module> {
    let mut sections: HashMap<&str, Module> = HashMap::new();
    let mut open = Vec::new();
    for line in include_str!("standard.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (head, doc) = line.split_once(" // ").unwrap_or((line, ""));
        let heading =
            head.strip_prefix("module ").or(head.strip_prefix("type ")).or((head == "prelude").then_some(head));
        if let Some(names) = heading {
            open = names.split(' ').collect();
        }
        for &name in &open {
            let section = sections.entry(name).or_default();
            match heading {
                Some(_) => section.doc.push_str(doc),
                None => section.members.push(Member { doc: doc.into(), ..member(&head.replace("Self", name)) }),
            }
        }
    }
    sections
}

fn member(signature: &str) -> Member {
    let Some((name, rest)) = signature.split_once('(') else {
        let (name, type_name) = name_and_type(signature);
        return Member { name: name.into(), type_name, ..Member::default() };
    };
    let (parameters, result) = rest.split_once(')').expect("a signature is closed");
    let parameter = |written: &str| {
        let (name, type_name) = name_and_type(written);
        let (is_optional, is_rest) = (name.ends_with('?'), name.starts_with("..."));
        Parameter { name: name.trim_matches(['.', '?']).into(), type_name, is_optional, is_rest, is_named: false }
    };
    let parameters = Some(parameters.split_terminator(", ").map(parameter).collect());
    Member { name: name.into(), parameters, type_name: result.trim_start_matches(" -> ").into(), ..Member::default() }
}

fn name_and_type(written: &str) -> (&str, String) {
    written.split_once(": ").map_or((written, String::new()), |(name, type_name)| (name, type_name.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_agree_with_the_engine() {
        let (builtins, mut sections) = (Builtins::read(), sections());
        let prelude = Holder { name: "prelude".into(), parent: None, slots: builtins.prelude };
        for Holder { name, slots, .. } in builtins.modules.into_iter().chain(builtins.prototypes).chain([prelude]) {
            let Some(mut section) = sections.remove(&*name) else {
                assert!(!name.starts_with("std:"), "standard.txt lacks `{name}`");
                continue;
            };
            for slot in slots.into_iter().filter(|slot| name != "prelude" || slot.takes.is_some()) {
                let worded = section.members.extract_if(.., |member| member.name == slot.name).next();
                let worded = worded.unwrap_or_else(|| panic!("standard.txt lacks `{}` of `{name}`", slot.name));
                assert_eq!(worded.parameters.is_some(), slot.takes.is_some(), "{name} {worded}");
                let Some(Takes { counts, labels }) = slot.takes else { continue };
                assert!(counts.is_none_or(|counts| counts == worded.counts()), "{name} {worded}");
                let names: Vec<String> = worded.parameters().iter().map(|parameter| parameter.name.clone()).collect();
                assert!(names.starts_with(&labels), "{name} {worded}");
            }
            // The components of a vector are in no prototype, and what a host grants is not in the prelude.
            let may_have_more = ["prelude", "Vec2", "Vec3"].contains(&&*name);
            assert!(section.members.iter().all(|it| may_have_more && it.parameters.is_none()), "{:?}", section.members);
        }
        assert!(sections.is_empty(), "{:?}", sections.keys());
    }
}
