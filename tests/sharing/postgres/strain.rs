//! The hub behind a pooler, with odd rows, with many chains, and when it stops answering.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, thread};

use docket_events::log::{Draft, Log};
use docket_events::{Actor, CommitWaived, new};
use serde_json::json;

use super::{PASSWORD, SECRET, Server, Team, free_port};
use crate::sharing::kills::kill_signed_syncs;
use crate::support::{Killer, Repo, wait_until};

/// Relays to the server without TLS, and counts the client's turns. From turn `deaf_at`, it passes on nothing.
fn relay(server: &Server, deaf_at: usize) -> (String, Arc<AtomicUsize>) {
    let (listener, port) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.port);
    let own = listener.local_addr().unwrap().port();
    let turns = Arc::new(AtomicUsize::new(0));
    let counted = turns.clone();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut hub = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let (mut from, mut to) = (hub.try_clone().unwrap(), client.try_clone().unwrap());
            to.set_nodelay(true).unwrap();
            thread::spawn(move || io::copy(&mut from, &mut to));
            let mut bytes = vec![0; 1 << 20];
            while let Ok(count @ 1..) = client.read(&mut bytes) {
                if counted.fetch_add(1, Ordering::SeqCst) < deaf_at {
                    hub.write_all(&bytes[..count]).unwrap();
                }
            }
            let _ = hub.shutdown(Shutdown::Both);
        }
    });
    (
        format!(
            "{}?dbname=template1&sslmode=disable&port={own}",
            server.url()
        ),
        turns,
    )
}

fn record(repo: &Repo, reviewer: &str, text: &str, at: &str) {
    let line =
        json!({"type": "review", "commit": "HEAD", "reviewer": reviewer, "text": text, "at": at});
    repo.docket_fed(&["record", "batch", "-"], format!("{line}\n"))
        .ok();
}

const NOW: &str = "2026-01-01T00:00:00Z";

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn syncs_at_once_get_through_pgbouncer_in_transaction_mode() {
    let (server, team, port) = (Server::start(), Team::new(), free_port());
    server.sql("ALTER DATABASE postgres SET default_transaction_isolation = 'serializable'");
    let pooler = format!(
        r#"echo '"docket" "{PASSWORD}"' > users
        printf '%s\n' [databases] "postgres=host=$PWD port={}" [pgbouncer] listen_addr=127.0.0.1 \
            listen_port={port} unix_socket_dir= auth_type=scram-sha-256 auth_file=users \
            pool_mode=transaction default_pool_size=3 server_round_robin=1 \
            client_tls_sslmode=require client_tls_cert_file=data/server.crt client_tls_key_file=data/server.key \
            pidfile=pooler.pid logfile=pooler.log > pooler.ini
        pgbouncer -d pooler.ini"#,
        server.port
    );
    server.run(&pooler).ok();
    wait_until("it listens", || {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let url = format!("{}?port={port}", server.url());
    let clients =
        Vec::from_iter((0..8).map(|n| server.join(team.reader(&format!("ci{n}")), "app")));
    thread::scope(|scope| {
        for (number, client) in clients.iter().enumerate() {
            let url = &url;
            scope.spawn(move || {
                for round in 0..3 {
                    record(client, &format!("ci{number}-{round}"), "J3: FAIL - no", NOW);
                    client.docket(&["sync", url]).ok();
                }
            });
        }
    });
    let first = &clients[0];
    first
        .docket(&["sync", &format!("{url}&sslmode=allow")])
        .ok();
    first.docket(&["verify", "--against", &url]).ok();
    assert_eq!(
        server.sql("SELECT count(*) FROM docket.events"),
        first.events().len().to_string()
    );
    assert_eq!(server.sql("SELECT count(*) FROM docket.findings"), "24");
    assert_eq!(
        server.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"),
        "0"
    );
    let wrong = url.replace(PASSWORD, "not-the-one");
    first
        .docket(&["sync", &wrong])
        .exits(2)
        .says("authentication failed");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_row_that_the_dashboards_cannot_take_fails_no_sync() {
    let (server, team) = (Server::start(), Team::new());
    server
        .run(&format!(
            "export PGHOST=$PWD PGPORT={} PGUSER=docket PGPASSWORD={PASSWORD}
         dropdb --maintenance-db template1 postgres
         createdb --maintenance-db template1 -T template0 -E LATIN1 -l C postgres",
            server.port
        ))
        .ok();
    let author = server.join(team.reader("author"), "app");
    record(&author, "leaky", &format!("J3: FAIL - {SECRET}"), NOW);
    author.sync();
    server.sql(
        "ALTER TABLE docket.reviews ADD CHECK (reviewer NOT IN ('leaky', 'unwanted')) NOT VALID",
    );
    record(&author, "early", "J3: PASS", "0001-01-01T00:00:00+01:00");
    record(&author, "arrow", "J3: FAIL - a → b", NOW);
    record(&author, "unwanted", "J3: PASS", NOW);
    record(&author, "accent", "J3: FAIL - café", NOW);
    author.redact(SECRET).ok();
    author
        .docket(&["sync"])
        .ok()
        .says("did not take review")
        .says("and 1 more");
    author.docket(&["sync"]).ok().never_says("did not take");
    assert_eq!(
        server.sql("SELECT reviewer FROM docket.reviews ORDER BY 1"),
        "accent\narrow\nearly"
    );
    let texts = "SELECT text LIKE ANY (ARRAY['%a ? b', '%caf' || chr(233)]) FROM docket.findings";
    assert_eq!(server.sql(texts), "t\nt");

    server.sql(
        "CREATE TABLE notes AS SELECT project, review, id FROM docket.findings;
        ALTER TABLE notes ADD FOREIGN KEY (project, review, id) REFERENCES docket.findings",
    );
    let finding = &author.rows(&["findings", "--reviewer", "accent"])[0]["id"];
    author
        .docket(&["respond", finding.as_str().unwrap(), "disputed", "-m", "No"])
        .ok();
    author.docket(&["sync"]).ok().says("foreign key");
    let colleague = server.join(team.reader("colleague"), "app");
    colleague.note("before its first sync");
    colleague.sync();
    author.sync();
    assert_eq!(colleague.events(), author.events());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn sync_gives_up_at_whichever_turn_the_server_stops_answering() {
    let (server, team) = (Server::start(), Team::new());
    let [author, colleague] =
        ["author", "colleague"].map(|name| server.join(team.reader(name), "app"));
    colleague.note("to be fetched");
    colleague
        .docket(&["sync", &relay(&server, usize::MAX).0])
        .ok();
    record(&author, "ci", "J3: FAIL - no", NOW);
    author.git(&["config", "docket.syncTimeout", "1"]).ok();
    // Each try gets one turn further, until one has time to push and upload.
    for deaf_at in 0.. {
        let url = relay(&server, deaf_at).0;
        let ran = author
            .sh(&format!("docket sync '{url}' 2>&1 || [ $? = 2 ]"))
            .ok();
        if ran.stdout.contains("Fetched") {
            break;
        }
        ran.says("did not answer for 1 s");
    }
    colleague
        .docket(&["sync", &relay(&server, usize::MAX).0])
        .ok();
    assert_eq!(colleague.events(), author.events());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn many_short_chains_take_few_round_trips() {
    let (server, team) = (Server::start(), Team::new());
    let [keeper, fresh] = ["keeper", "fresh"].map(|name| server.join(team.reader(name), "app"));
    let mut lines = String::new();
    for number in 0..200 {
        let runner = keeper.with("DOCKET_DIR", keeper.root().join(format!("runner{number}")));
        let waiver = |_| {
            Draft::new(new!(CommitWaived {
                change: None,
                commit: "a".repeat(40),
                text: Default::default()
            }))
        };
        // One chain is too long to be read ahead.
        let drafts = (0..if number == 0 { 300 } else { 2 }).map(waiver);
        let log = Log::at(keeper.root().join(format!("runner{number}")));
        log.lock()
            .unwrap()
            .append(&Actor::new("ci@example.com"), |text| text.into(), drafts)
            .unwrap();
        lines += &runner.docket(&["export"]).ok().stdout;
    }
    keeper.docket_fed(&["import", "events", "-"], lines).ok();
    let (url, turns) = relay(&server, usize::MAX);
    for (clone, turns_max) in [(&keeper, 50), (&fresh, 30), (&fresh, 15)] {
        clone.docket(&["sync", "--all", &url]).ok();
        let turns = turns.swap(0, Ordering::SeqCst);
        assert!(turns <= turns_max, "{turns}");
    }
    assert_eq!(fresh.events(), keeper.events());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_killed_sync_with_the_hub_loses_and_duplicates_nothing() {
    let (server, mut killer, mut projects) = (Server::start(), Killer::new(), 0..);
    while killer.wants_more() {
        let (team, project) = (Team::new(), projects.next().unwrap().to_string());
        let clones = [team.reader("author").with_key(), team.reader("lead")];
        let clones = clones.map(|clone| server.join(clone, &project));
        record(&clones[0], "ci", "J3: FAIL - no test", NOW);
        kill_signed_syncs(&mut killer, "a sync with the hub", &clones);
        let findings = format!("SELECT count(*) FROM docket.findings WHERE project = '{project}'");
        assert_eq!(server.sql(&findings), "1");
    }
}
