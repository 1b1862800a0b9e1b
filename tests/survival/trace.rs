use super::{VOLUME_REVIEWS, batch, with_a_commit};

#[test]
#[ignore = "needs strace; .ci/survival runs it"]
fn the_log_is_synced_before_head_and_head_before_success() {
    for reviews in [1, VOLUME_REVIEWS] {
        let repo = with_a_commit();
        repo.write("batch", batch("traced", reviews));
        repo.sh("strace -f -y -o trace -e trace=write,pwrite64,fsync,fdatasync docket record batch batch").ok();
        let trace = repo.read("trace");
        let calls: Vec<&str> = trace.lines().collect();
        let find = |from: usize, call: &str, file: &str| {
            let found = calls[from..]
                .iter()
                .position(|line| line.contains(call) && line.contains(file));
            from + found.unwrap_or_else(|| panic!("no {call} of {file} after line {from}"))
        };
        let head_written = find(0, "write", "/docket/HEAD>");
        let head_synced = find(head_written, "sync(", "/docket/HEAD>");
        assert!(head_synced < find(0, "write(1", "Recorded"));

        // Each file of the log is synced after its last write and before HEAD moves.
        let file_of = |line: &str| {
            Some(
                line.split_once("/docket/log/")?
                    .1
                    .split_once('>')?
                    .0
                    .to_owned(),
            )
        };
        let writes = calls[..head_written]
            .iter()
            .enumerate()
            .filter(|(_, line)| line.contains("write"));
        let last_writes: std::collections::BTreeMap<_, _> = writes
            .filter_map(|(at, line)| Some((file_of(line)?, at)))
            .collect();
        assert_eq!(
            last_writes
                .keys()
                .filter(|file| file.starts_with('0') && file.ends_with("/db"))
                .count(),
            1 + reviews / VOLUME_REVIEWS
        );
        for (file, written) in last_writes {
            // Sled deletes the blobs that it has replaced.
            if repo.store().join("log").join(&file).exists() {
                assert!(
                    find(written, "sync(", &format!("{file}>")) < head_written,
                    "{file}"
                );
            }
        }
    }
}
