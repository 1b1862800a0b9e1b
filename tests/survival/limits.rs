//! Input past each limit, with memory capped at 1 GB.

#![cfg(target_os = "linux")]

use super::with_a_commit;

const CAP: &str = "ulimit -v 1000000";

#[test]
fn endless_input_is_refused() {
    let repo = with_a_commit();
    for command in [
        "parse -",
        "record review HEAD - --reviewer r",
        "record batch -",
        "record reason -",
        "review --staged -F -",
        "review --plan -",
        "import events -",
        "import pr -",
        "import beliefs -",
        "verify -",
        "query -",
    ] {
        repo.sh(&format!("{CAP}; docket {command} < /dev/zero"))
            .exits(2)
            .says("MiB");
        repo.sh(&format!("{CAP}; yes | docket {command}")).exits(2);
    }
    assert_eq!(repo.json(&["verify"])["events"], 4);
}

#[test]
fn deep_and_wide_json_is_refused() {
    let repo = with_a_commit();
    repo.write("deep.json", format!("{{\"data\":{}", "[".repeat(500_000)));
    repo.write(
        "wide.json",
        format!("{{\"data\":[{}0]}}", "0,".repeat(3_000_000)),
    );
    for command in [
        "record batch",
        "record reason",
        "import events",
        "import pr",
        "import beliefs",
    ] {
        for file in ["deep.json", "wide.json"] {
            repo.sh(&format!("{CAP}; docket {command} {file}"))
                .exits(2)
                .says("error: ");
        }
    }
    repo.sh(&format!("{CAP}; docket parse deep.json"))
        .ok()
        .says("unreviewed");
}

#[test]
fn a_file_too_long_to_read_is_named_and_can_still_land() {
    let repo = with_a_commit();
    repo.stage("large.txt", "x".repeat(17 << 20));
    repo.stage("lines.txt", "\n".repeat(3_000_000));
    let commit = || repo.sh(&format!("{CAP}; git commit -qm 'Add two large files'"));
    commit().exits(1).says("not read: large.txt, lines.txt");
    commit().ok();
    repo.sh(&format!("{CAP}; docket rebuild; docket verify; docket why"))
        .ok()
        .says("unsettled");
}

#[test]
fn an_overlong_message_or_context_is_refused_by_name() {
    let repo = with_a_commit();
    repo.stage("notes.txt", "word ".repeat(60_000));
    repo.try_commit(&["Add notes", "Review-Context: notes.txt"])
        .exits(1)
        .says("`notes.txt` takes the context over 256 KiB");
    repo.write("message", "word ".repeat(300_000));
    repo.git(&["commit", "-F", "message"])
        .exits(1)
        .says("over the limit of 1 MiB");
}
