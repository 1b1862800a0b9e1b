use docket_events::new;

use super::*;

const BASE: &str = "a\nb\nc\nd\ne\nf\ng\n";

/// A change of `(path, old text, new text)`; empty text is no file.
fn change(files: &[(&str, &str, &str)]) -> Change {
    let side = |text: &str| match text {
        "" => ("000000".to_owned(), "0".repeat(40)),
        text => (
            "100644".to_owned(),
            BlobId::of(text.as_bytes(), 40).to_string(),
        ),
    };
    let entry = |&(path, old, new): &(&str, &str, &str)| {
        let ((old_mode, old_id), (new_mode, new_id)) = (side(old), side(new));
        new!(Entry {
            path: path.to_owned(),
            old_mode,
            old_id,
            new_mode,
            new_id
        })
    };
    let mut change = Change::default();
    change.entries = files.iter().map(entry).collect();
    change
}

fn prove(sources: &[Change], landed: &Change, present: &[&str]) -> Proof {
    let load = |id: &BlobId| {
        let found = present.iter().find(|text| id.is_of(text.as_bytes()));
        found.map(|text| text.as_bytes().to_vec())
    };
    let merge = |[base, ours, theirs]: [&[u8]; 3]| diffy::merge_bytes(base, ours, theirs).ok();
    super::prove(&Vec::from_iter(sources), landed, &load, &merge)
}

#[test]
fn blob_ids_are_gits() {
    assert_eq!(
        &*BlobId::of(b"", 40),
        "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
    );
    assert!(BlobId::of(b"", 64).starts_with("473a0f4c3be8a936"));
}

#[test]
fn a_squash_is_proven_with_its_branch_pruned() {
    let (first, second) = (
        BASE.replace('a', "A"),
        BASE.replace('a', "A").replace('b', "B"),
    );
    let (main, landed) = (BASE.replace('g', "G"), second.replace('g', "G"));
    let branch = [
        change(&[("f", BASE, &first)]),
        change(&[("f", &first, &second)]),
    ];
    let squash = change(&[("f", &main, &landed)]);
    assert_eq!(
        prove(&branch, &squash, &[BASE, &main, &landed]),
        Proof::SamePatch
    );
    assert_eq!(
        prove(&branch, &squash, &[&main, &landed]),
        Proof::Unproven(Unproven::BlobGone("f".into()))
    );
}

#[test]
fn the_same_line_in_another_place_is_not_the_same_patch() {
    let (here, there) = (BASE.replace("a\n", "a\nx\n"), BASE.replace("f\n", "f\nx\n"));
    let proof = prove(
        &[change(&[("f", BASE, &here)])],
        &change(&[("f", BASE, &there)]),
        &[BASE, &here, &there],
    );
    assert_eq!(proof, Proof::Unproven(Unproven::Content("f".into())));
}

#[test]
fn a_mode_is_part_of_the_patch() {
    let source = change(&[("f", BASE, "x\n")]);
    let mut landed = source.clone();
    landed.entries[0].new_mode = "100755".into();
    assert_eq!(
        prove(&[source], &landed, &[]),
        Proof::Unproven(Unproven::Content("f".into()))
    );
}

#[test]
fn a_rename_carries_over_an_edit_to_the_file() {
    let edited = BASE.replace('g', "G");
    let source = [change(&[("new", "", BASE), ("old", BASE, "")])];
    assert_eq!(
        prove(
            &source,
            &change(&[("new", "", &edited), ("old", &edited, "")]),
            &[]
        ),
        Proof::SamePatch
    );
    let smuggled = change(&[("new", "", &edited), ("old", BASE, "")]);
    assert_eq!(
        prove(&source, &smuggled, &[BASE, &edited]),
        Proof::Unproven(Unproven::Content("new".into()))
    );
}

#[test]
fn a_file_added_and_removed_again_leaves_no_trace() {
    let branch = [
        change(&[("f", BASE, "x\n"), ("tmp", "", "t\n")]),
        change(&[("tmp", "t\n", "")]),
    ];
    assert_eq!(
        prove(&branch, &change(&[("f", BASE, "x\n")]), &[]),
        Proof::SamePatch
    );
    assert_eq!(
        prove(&branch[..1], &change(&[("f", BASE, "x\n")]), &[]),
        Proof::Unproven(Unproven::Paths("tmp".into()))
    );
}
