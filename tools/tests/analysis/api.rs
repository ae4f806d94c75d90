//! Exporting, reading and rendering declarations.

use std::fs;

use protos_tools::Api;

use crate::host::{Project, api};

#[test]
fn a_saved_file_reads_back_and_is_found_from_below() {
    let project = Project::new(&[("scripts/deep/a.protos", "import('game:world').spawn(1)")]);
    assert!(project.check("scripts/deep/a.protos").unwrap().findings.is_empty());
    let path = project.path(Api::FILE_NAME);
    api().save(&path).unwrap();
    assert_eq!(Api::load(&path).unwrap(), api());
    assert_eq!(project.check("scripts/deep/a.protos").unwrap().findings.len(), 1);

    let modified = || fs::metadata(&path).unwrap().modified().unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    api().save(&path).unwrap();
    assert_eq!(modified(), std::time::UNIX_EPOCH, "the same text is not written again");

    project.write(Api::FILE_NAME, &format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n")));
    assert_eq!(Api::load(&path).unwrap(), api());
}

#[test]
fn a_bad_file_is_named() {
    let project = Project::new(&[("a.protos", "1")]);
    let deep =
        format!(r#"{{"format": 1, "modules": [{{"specifier": "a:b", "members": {}"#, r#"[{"members": "#.repeat(9999));
    for (text, reason) in
        [("{", "line 1"), ("[]", "line 1"), (r#"{"format": 9, "modules": 0}"#, "format 9"), (&deep, "line 1")]
    {
        project.write(Api::FILE_NAME, text);
        let error = project.check("a.protos").unwrap_err().to_string();
        assert!(error.contains(Api::FILE_NAME) && error.contains(reason), "{error}");
    }
    assert!(Api::load(project.path("absent.json")).unwrap_err().to_string().contains("absent.json"));
    assert!(api().save(project.path("absent/api.json")).unwrap_err().to_string().contains("absent"));
}

#[test]
fn markdown_has_every_signature_and_doc() {
    let page = api().to_markdown("Game");
    for part in [
        "# Game\n",
        "| `me: Body` | The body that runs the script. |",
        "| [`game:world`](#gameworld) | Bodies and walls. |",
        "| `TILE: Float` | The side of a tile. |",
        "| `spawnEnemy(hp: Integer, name?: String?) -> Body` | Makes an enemy \\| or a friend. |",
        "**`spawnEnemy`**\n\nIt starts at rest.",
        "### `Body`\n\nSomething that moves.",
        "| `x: Float` | Where it is. It can be assigned. |",
    ] {
        assert!(page.contains(part), "{part}\n{page}");
    }
}

#[test]
fn the_library_reference_is_current() {
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md")).unwrap();
    assert!(page.replace('\r', "") == Api::standard_markdown(), "run `protos reference > docs/reference.md`");
}
