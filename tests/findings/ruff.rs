//! The real ruff over a branch. `.ci/ruff` installs it.

use crate::support::Repo;

#[test]
#[ignore = "needs ruff; .ci/ruff runs it"]
fn ruffs_findings_fail_the_audit_until_a_later_run_clears_them() {
    let ruff = std::env::var("DOCKET_TEST_RUFF").unwrap();
    for format in ["sarif", "rdjson", "gitlab"] {
        let repo = Repo::gated();
        let run = format!(
            "'{ruff}' check --no-cache --select F --output-format {format} | docket record check main..HEAD - --reviewer ruff"
        );
        repo.commit("src/old.py", "import re\n", "Base");
        repo.git(&["checkout", "-qb", "topic"]).ok();
        let first = repo.commit("src/new file.py", "import os\n\nx = 1\n", "Add x");
        let second = repo.commit("src/new file.py", "import os\n\nx = 1\ny = z\n", "Add y");
        repo.sh(&run);
        assert_eq!(
            repo.findings("rule path line commit"),
            [
                format!("F401 src/new file.py 1 {first}"),
                format!("F821 src/new file.py 4 {second}")
            ],
            "{format}"
        );
        repo.docket(&["audit", "main..HEAD"])
            .exits(1)
            .says("F401")
            .says("F821");

        repo.commit("src/new file.py", "x = 1\ny = z\n", "Drop the import");
        repo.sh(&run);
        assert_eq!(repo.findings("status"), ["fixed", "open"], "{format}");
        repo.commit("src/new file.py", "x = 1\ny = x\n", "Use x");
        repo.sh(&run).ok();
        repo.docket(&["audit", "main..HEAD"]).ok();
    }
}
