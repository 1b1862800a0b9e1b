//! Every changed file is either shown to the reviewer or named.

use serde_json::json;

use crate::support::{CLEAN, Repo};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15";
const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

#[test]
fn a_credential_is_found_however_its_file_is_saved() {
    let line = format!(
        "const token = \"ghp_{}\";\r\n",
        "Zq8Lk3VmR9tXb2Wy7HnC4dJf6SaE1uPo5GiK"
    );
    let units = || "\u{feff}".encode_utf16().chain(line.encode_utf16());
    for bytes in [
        [b"const SEP = \"\0\";\n", line.as_bytes()].concat(),
        [b"// Gr\xf6\xdfe\n", line.as_bytes()].concat(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
    ] {
        let repo = Repo::gated();
        repo.stage("join.js", bytes);
        repo.try_commit(&["Add join"])
            .exits(1)
            .says("J6: FAIL - join.js");
    }
}

#[test]
fn a_change_between_bytes_that_cannot_be_decoded_is_shown_and_explained() {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    repo.commit("de.py", b"word = 'sch\xf6n'\n", "Add a word");
    repo.commit("de.py", b"word = 'sch\xe4n'\n", "Change it");
    let prompt = repo.prompts().pop().unwrap();
    assert!(
        prompt.contains("\n-word = 'sch<F6>n'\n+word = 'sch<E4>n'\n"),
        "{prompt}"
    );
    assert!(prompt.contains("could not be decoded as UTF-8"));
}

#[test]
fn an_image_a_pointer_and_a_submodule_are_named_and_hold_nothing_up() {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    repo.stage("logo.png", PNG);
    repo.stage("film.mp4", POINTER);
    let gitlink = format!("160000,{},vendor/three.js", "1".repeat(40));
    repo.git(&["update-index", "--add", "--cacheinfo", &gitlink])
        .ok();
    repo.try_commit(&["Add assets"]).ok();
    let named = json!([
        { "path": "film.mp4", "cause": "lfs" },
        { "path": "logo.png", "cause": "binary" },
        { "path": "vendor/three.js", "cause": "submodule" },
    ]);
    let (why, audit) = (repo.why("HEAD"), repo.json(&["audit", "HEAD", "--strict"]));
    assert_eq!(
        [
            &why["not_shown"],
            &why["reviews"][0]["not_shown"],
            &audit["commits"][0]["not_shown"]
        ],
        [&named; 3]
    );
    repo.docket(&["why"])
        .says("not shown: film.mp4 (lfs), logo.png (binary)");
    assert!(repo.prompts()[0].contains("+++ b/logo.png\nBinary file"));
}

#[test]
fn code_that_cannot_be_shown_is_unread_until_the_printed_command_is_run() {
    for (path, bytes, cause) in [
        ("hidden.py", PNG, "binary"),
        ("app.js", POINTER.as_bytes(), "lfs"),
    ] {
        let repo = Repo::gated();
        repo.stage(path, bytes);
        repo.try_commit(&["Add it"])
            .exits(1)
            .says(&format!("not shown: {path} ({cause})\n  not read: {path}"));
        repo.try_commit(&["Add it"]).ok();
        let printed = repo
            .docket(&["audit", "HEAD"])
            .exits(1)
            .says("cannot be shown")
            .stdout;
        let resolve = printed
            .lines()
            .find_map(|line| line.trim().strip_prefix("→ "));
        repo.sh(resolve.unwrap()).ok();
        repo.docket(&["audit", "HEAD"]).ok();
    }
}

#[test]
fn moving_a_program_that_cannot_be_shown_holds_nothing_up_unless_it_gains_a_role() {
    let repo = Repo::plain();
    repo.commit("tool", PNG, "Add a tool");
    repo.sh("chmod +x tool; git commit -qam Run; docket init; git mv tool moved")
        .ok();
    repo.try_commit(&["Move it"]).ok();
    repo.sh("git mv moved moved.sh").ok();
    repo.try_commit(&["Name it"])
        .exits(1)
        .says("not read: moved.sh");
}
