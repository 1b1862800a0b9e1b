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

/// The prompts for the commit of whatever `script` does, once the audit has passed it.
fn prompts_for(repo: &Repo, script: &str) -> Vec<String> {
    repo.sh("git add -A; git commit -qm Before; docket init")
        .ok();
    repo.reviewer_says(CLEAN);
    repo.sh(&format!("{script}; git add -A")).ok();
    repo.try_commit(&["Move it"]).ok();
    repo.docket(&["audit", "HEAD^!"]).ok();
    repo.prompts()
}

fn lines(name: &str, count: usize) -> String {
    let line = |n| format!("{name}_{n} = compute(left, right)\n");
    (1..=count).map(line).collect()
}

#[test]
fn moving_a_large_folder_costs_one_call() {
    for (files, said) in [
        (150, "rename from old/m7.py\nrename to src/new/m7.py\n"),
        (
            1_500,
            "rename from old/\nrename to src/new/\nThese files of the folder moved, and are unchanged:\n m0.py\n",
        ),
    ] {
        let repo = Repo::plain();
        for n in 0..files {
            repo.write(
                format!("old/m{n}.py"),
                lines(&format!("v{n}"), 50_000 / files),
            );
        }
        let script = "git config diff.renames false; mkdir src; git mv old src/new";
        let [prompt] = prompts_for(&repo, script).try_into().unwrap();
        assert!(prompt.contains(said) && !prompt.contains("compute"));
    }
}

#[test]
fn a_renamed_file_shows_its_edits_and_its_mode() {
    let repo = Repo::plain();
    repo.write("a.py", lines("v", 40));
    let script = "git mv a.py b.py; echo more >> b.py; chmod +x b.py";
    let [prompt] = prompts_for(&repo, script).try_into().unwrap();
    let header = "diff --git a/a.py b/b.py\nrename from a.py\nrename to b.py\nold mode 100644\n\
        new mode 100755\n--- a/a.py\n+++ b/b.py\n@@ -36,5 +36,6 @@\n";
    assert!(
        prompt.contains(header) && prompt.contains("\n+more\n"),
        "{prompt}"
    );
    assert!(!prompt.contains("v_1 "));
}

#[test]
fn a_file_that_a_rename_puts_to_work_is_shown_whole() {
    for (path, script) in [
        ("notes.txt", "mv notes.txt notes.py"),
        ("notes", "mv notes run; chmod +x run"),
        (
            "ci.yml",
            "mkdir -p .github/workflows; mv ci.yml .github/workflows",
        ),
    ] {
        let repo = Repo::plain();
        repo.write(path, lines("v", 1));
        assert!(
            prompts_for(&repo, script)[0].contains("\n+v_1 = "),
            "{script}"
        );
    }
}

#[test]
fn the_built_in_rules_see_a_rename_as_a_rename() {
    let repo = Repo::plain();
    let skipped = "@pytest.mark.skip\ndef test_old():\n    pass\n";
    repo.commit("test_a.py", skipped, "Add a test");
    repo.sh("docket init; git mv test_a.py test_b.py").ok();
    repo.try_commit(&["Rename it"]).ok();
    repo.sh("git mv test_b.py test_c.py; echo 'breakpoint()' >> test_c.py; git add .")
        .ok();
    repo.try_commit(&["Rename it again"])
        .exits(1)
        .says("J7: FAIL - test_c.py:4 (medium)")
        .never_says("J3: FAIL");
}
