//! What a checker or an editor can read of a provider.

use protos::declarations::{Kind, Member};
use protos_conformance::Kit;

use crate::support::{WAYS, builder};

fn named<'a>(members: &'a [Member], name: &str) -> &'a Member {
    members.iter().find(|member| member.name == name).unwrap()
}

#[test]
fn they_come_from_the_source_whether_it_is_linked_or_loaded() {
    let [mut linked, loaded] = WAYS.map(|way| way.engine(builder()));
    let modules = loaded.declarations();
    assert_eq!(modules, linked.declarations());
    assert!(linked.session::<Kit>().is_none());

    let specifiers: Vec<&str> = modules.iter().map(|module| module.specifier.as_str()).collect();
    assert_eq!(
        specifiers,
        ["broken:module", "game:bodies", "game:world", "kit:all", "kit:limits", "kit:mixed", "kit:unready"]
    );
    assert!(modules[5].script.as_ref().unwrap().starts_with("steps:"));
    let all = &modules[3].members;
    assert_eq!((&*modules[3].doc, &*named(all, "greet").doc), ("Everything at once.", "Greets someone.\n\nPolitely."));
    for signature in [
        "NAME: String",
        "greet(name: String, title?: String?, repeatCount?: Integer) -> String",
        "apply(block: Closure, ...arguments: Any) -> Any",
        "enemies() -> Array<Integer>",
        "slowly(n: Integer) -> Future<Integer>",
        "Row(...cells: Integer) -> Row",
        "Body(x: Float, topSpeed?: Float) -> Body",
    ] {
        assert_eq!(named(all, signature.split([':', '(']).next().unwrap()).to_string(), signature);
    }

    let Kind::Type { members, value_members, .. } = &named(all, "Body").kind else { panic!("it is a type") };
    assert_eq!(named(members, "atRest").to_string(), "atRest() -> Body");
    assert_eq!(named(value_members, "+").to_string(), "+(other: Body) -> Body");
    assert_eq!(named(value_members, "x").kind, Kind::Slot { type_name: "Float".into(), is_writable: true });
    assert_eq!(named(value_members, "x").doc, "Where it is.");
}
