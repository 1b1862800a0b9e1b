//! Users' text stays text.

use crate::support::{Repo, column, text};

const HOSTILE: &str = "=cmd() <script>alert('x')</script> \u{1b}[2J\u{1b}]0;title\u{7} \u{9b}31m \"quoted\", \u{202e}";

fn hostile() -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says(&format!("J3: FAIL - {HOSTILE}\n"));
    repo.stage("=a\u{1b}[31m.txt", "a\n");
    let refusal = repo.try_commit(&[HOSTILE]).exits(1);
    assert!(!refusal.stderr.contains(['\u{1b}', '\u{9b}', '\u{7}']));
    repo.try_commit(&[
        HOSTILE,
        &format!("Review-Response: J3 disputed - {HOSTILE}"),
    ])
    .ok();
    repo
}

#[test]
fn no_output_can_drive_a_terminal() {
    let repo = hostile();
    let finding = repo.rows(&["findings"]).remove(0);
    assert_eq!(finding["reason"], HOSTILE);
    let (id, review) = (text(&finding["id"]), text(&finding["review"]));
    let commands = [
        &["why"][..],
        &["ledger"],
        &["findings"],
        &["log"],
        &["replay"],
        &["audit", "HEAD"],
        &["show", id],
        &["show", review],
        &["stats", "--by", "path"],
        &["query", "SELECT reason FROM findings"],
    ];
    for command in commands {
        for format in [&[][..], &["--json"]] {
            let printed = repo.docket(&[command, format].concat()).ok().stdout;
            assert!(
                !printed.contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}']),
                "{command:?}: {printed}"
            );
        }
    }
}

#[test]
fn no_csv_cell_begins_a_formula() {
    let repo = hostile();
    for command in [
        &["ledger"][..],
        &["findings"],
        &["log"],
        &["replay"],
        &["stats"],
        &["stats", "--by", "path"],
        &["query", "SELECT reason FROM findings"],
    ] {
        let printed = repo
            .docket(&[command, &["--format", "csv"]].concat())
            .ok()
            .stdout;
        let records: Vec<_> = csv::Reader::from_reader(printed.as_bytes())
            .records()
            .map(Result::unwrap)
            .collect();
        assert!(
            !records.is_empty() && !printed.contains('\u{1b}'),
            "{command:?}"
        );
        assert!(
            records
                .iter()
                .flatten()
                .all(|cell| !cell.starts_with(['=', '+', '-', '@'])),
            "{printed}"
        );
    }
    repo.docket(&["findings", "--format", "csv"])
        .says("\"'=cmd() <script>alert('x')</script>");
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let repo = super::eventful();
    let has_colour = |repo: Repo| {
        repo.docket(&["why", "HEAD~"])
            .ok()
            .stdout
            .contains('\u{1b}')
    };
    let forced = repo.with("CLICOLOR_FORCE", "1");
    assert_eq!(
        [
            has_colour(repo),
            has_colour(forced.clone()),
            has_colour(forced.with("NO_COLOR", "1"))
        ],
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_is_quiet_and_changes_no_verdict() {
    let repo = super::eventful();
    for (args, code) in [
        (&["export"][..], 0),
        (&["log", "--json"], 0),
        (&["completions", "bash"], 0),
        (&["audit", "HEAD", "--strict", "--json"], 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = crate::support::Ran::of(
            repo.command(crate::support::DOCKET)
                .args(args)
                .stdout(writer),
        )
        .exits(code);
        assert_eq!(ran.stderr, "");
    }
}

#[test]
fn parse_reads_a_file_however_it_was_saved() {
    let repo = Repo::plain().folder("outside");
    let review = "J1-J5: PASS\r\nJ6: FAIL - déjà vu\r\nFLAGS (1)";
    let utf16: Vec<u8> = format!("\u{feff}{review}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let readings = [
        review.as_bytes(),
        format!("\u{feff}{review}").as_bytes(),
        &utf16,
    ]
    .map(|file| repo.docket_fed(&["parse", "-", "--json"], file).ok().json());
    assert_eq!(column(&readings, "flagged"), [r#"["J6"]"#; 3]);
    assert_eq!(column(&readings, "unsettled"), [r#"["J7"]"#; 3]);
    repo.docket_fed(&["parse", "-"], "x".repeat(2 << 20))
        .exits(2)
        .says("over the limit");
}
