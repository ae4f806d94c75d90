//! Declarations as a reference page.

use super::model::{Member, Module};

const LEGEND: &str = "In a signature, `name?` may be left out, `...name` takes any number of arguments, and `Type?` may be \
                      `null`.\nCalling a module runs its `construct`.";

pub fn page(title: &str, names: &[Member], modules: &[Module], built_in_types: &[&Member]) -> String {
    let mut blocks = vec![format!("# {title}"), format!("This page is generated from the declarations.\n{LEGEND}")];
    let link = |Module { specifier, doc, .. }: &Module| {
        let anchor = specifier.to_lowercase().replace(|it: char| !it.is_alphanumeric() && !matches!(it, '_' | '-'), "");
        format!("\n| [`{specifier}`](#{anchor}) | {} |", cell(doc.split("\n\n").next().unwrap_or_default()))
    };
    blocks.push(format!("| Module | Holds |\n|---|---|{}", modules.iter().map(link).collect::<String>()));
    members(&mut blocks, "Name that every script has", names.iter());
    for (index, module) in modules.iter().enumerate() {
        blocks.push(format!("## `{}`", module.specifier));
        let twin = modules[..index].iter().find(|other| other.members == module.members && !module.members.is_empty());
        if let Some(twin) = twin {
            blocks.extend([module.doc.clone(), format!("It has the same members as `{}`.", twin.specifier)]);
            continue;
        }
        blocks.push(module.doc.clone());
        members(&mut blocks, "Member", module.members.iter().filter(|member| !member.is_type));
        module.members.iter().filter(|member| member.is_type).for_each(|member| type_section(&mut blocks, member));
    }
    if !built_in_types.is_empty() {
        blocks.push("## Built-in types".into());
        built_in_types.iter().for_each(|member| type_section(&mut blocks, member));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn type_section(blocks: &mut Vec<String>, declared: &Member) {
    blocks.extend([format!("### `{}`", declared.name), declared.doc.clone()]);
    members(blocks, "Of the type", declared.constructor.as_deref().into_iter().chain(&declared.members));
    members(blocks, "Of a value", declared.value_members.iter());
}

/// A table with the first paragraph of each doc, and then the rest of the longer ones, which may hold any Markdown.
fn members<'a>(blocks: &mut Vec<String>, heading: &str, members: impl Iterator<Item = &'a Member>) {
    let (mut rows, mut details) = (String::new(), Vec::new());
    for member in members {
        let (summary, detail) = member.doc.split_once("\n\n").unwrap_or((&member.doc, ""));
        let note = if member.is_writable { " It can be assigned." } else { "" };
        rows += &format!("\n| `{}` | {} |", cell(&member.to_string()), (cell(summary) + note).trim());
        if !detail.is_empty() {
            details.extend([format!("**`{}`**", member.name), detail.into()]);
        }
    }
    if !rows.is_empty() {
        blocks.push(format!("| {heading} | |\n|---|---|{rows}"));
    }
    blocks.extend(details);
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|").replace('\n', " ")
}
