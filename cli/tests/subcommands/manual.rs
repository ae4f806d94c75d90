use super::untimed;
use crate::Folder;

/// A block with a path after its language is a file, and a `console` block is what happens next.
#[test]
fn the_manual_shows_what_happens() {
    let pages = [
        include_str!("../../../docs/check.md"),
        include_str!("../../../docs/formatting.md"),
        include_str!("../../../docs/packages.md"),
        include_str!("../../../docs/testing.md"),
    ];
    for page in pages {
        let (mut folder, mut commands) = (Folder::new(), 0);
        for (heading, body) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            if let Some((_, path)) = heading.split_once(' ') {
                folder = folder.with(path, body);
            }
            for (line, expected) in body.split("$ protos ").skip(1).filter_map(|it| it.split_once('\n')) {
                let (_, output, complaint) = folder.run(&Vec::from_iter(line.split(' ')));
                assert_eq!(untimed(&(output + &complaint)), untimed(expected), "protos {line}");
                commands += 1;
            }
        }
        assert!(commands > 0);
    }
}
