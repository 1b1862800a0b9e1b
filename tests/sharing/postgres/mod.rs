//! The hub, on a private server for each test. `.ci/postgres` runs these.

mod connecting;
mod strain;

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use super::{SECRET, SECRETS_CORE, Team};
use crate::support::{Ran, Repo, wait_until};

const PASSWORD: &str = "open-sesame";

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

struct Server {
    home: Repo,
    port: u16,
}

impl Server {
    /// It takes a password and TLS, with a certificate for `localhost` from `ca.crt`.
    fn start() -> Self {
        let home = Repo::plain().folder("server");
        let port = free_port();
        fs::set_permissions(home.root(), fs::Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(&home.dir, fs::Permissions::from_mode(0o777)).unwrap();
        let server = Self { home, port };
        server
            .run(&format!(
                r#"echo {PASSWORD} > password
                initdb -D data -U docket --pwfile password -A scram-sha-256 -E UTF8 --no-sync
                new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
                for ca in ca other; do $new -subj /CN=$ca -keyout $ca.key -out $ca.crt; done
                $new -subj /CN=localhost -CA ca.crt -CAkey ca.key -keyout data/server.key -out data/server.crt \
                    -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
                chmod 600 data/server.key
                printf '%s scram-sha-256\n' 'hostssl postgres all 127.0.0.1/32' 'hostnossl template1 all 127.0.0.1/32' 'local all all' > data/pg_hba.conf
                printf '%s\n' port={port} ssl=on "listen_addresses='127.0.0.1'" "unix_socket_directories='$PWD'" >> data/postgresql.conf
                pg_ctl -D data -l log -w start"#
            ))
            .ok();
        server
    }

    /// Runs a script as the server's owner, who cannot be root.
    fn run(&self, script: &str) -> Ran {
        let programs = env::var("DOCKET_TEST_POSTGRES").expect("run these tests with .ci/postgres");
        let script = format!("PATH='{programs}':$PATH:/usr/sbin; {script}");
        let user: &[&str] = match rustix::process::geteuid().is_root() {
            true => &["runuser", "-u", "postgres", "--"],
            false => &[],
        };
        Ran::of(
            self.home
                .command("env")
                .args(user)
                .args(["sh", "-ec", &script]),
        )
    }

    fn url(&self) -> String {
        format!(
            "postgres://docket:{PASSWORD}@127.0.0.1:{}/postgres",
            self.port
        )
    }

    fn sql(&self, sql: &str) -> String {
        let psql = format!("{}/psql", env::var("DOCKET_TEST_POSTGRES").unwrap());
        let ran = Ran::of(
            self.home
                .command(psql)
                .args(["-XAt", "-c", sql, &self.url()]),
        );
        ran.ok().stdout.trim().to_owned()
    }

    fn join(&self, repo: Repo, project: &str) -> Repo {
        repo.git(&["config", "docket.remote", &self.url()]).ok();
        repo.git(&["config", "docket.project", project]).ok();
        repo
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.run("pg_ctl -D data -m immediate stop; [ ! -f pooler.pid ] || kill $(cat pooler.pid)");
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn sixteen_clients_lose_and_duplicate_nothing_through_a_restart() {
    let (server, team, synced) = (Server::start(), Team::new(), AtomicUsize::new(0));
    let clients: Vec<_> = (0..16)
        .map(|n| server.join(team.reader(&format!("ci{n}")), "app"))
        .collect();
    thread::scope(|scope| {
        for (number, client) in clients.iter().enumerate() {
            let synced = &synced;
            scope.spawn(move || {
                for round in 0..4 {
                    client.note(&format!("client {number}, round {round}"));
                    client.sync();
                    synced.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        wait_until("some have synced", || synced.load(Ordering::Relaxed) >= 16);
        server
            .run("pg_ctl -D data -l log -m immediate -w restart")
            .ok();
    });
    clients.iter().for_each(|client| drop(client.sync()));
    let on_hub = server.sql("SELECT convert_from(line, 'UTF8') FROM docket.events ORDER BY line");
    assert_eq!(on_hub.lines().count(), 64);
    assert!(
        clients
            .iter()
            .all(|client| client.events().join("\n") == on_hub)
    );
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_hub_follows_reviews_findings_and_redactions_of_each_project() {
    let (server, team) = (Server::start(), Team::new());
    let author = server.join(team.member("author").with_key(), "app");
    let lead = server.join(team.reader("lead").with_key(), "app");
    let other = server.join(Repo::gated(), "site's");
    author.commit_flagged(
        "a",
        "a\n",
        "Add a",
        "J6",
        &format!("disputed - {SECRET} is a sample"),
    );
    other.commit("b", "b\n", "Add b");
    for clone in [&author, &other, &lead] {
        clone.sync();
    }
    assert_eq!(lead.events(), author.events());
    assert_eq!(
        server.sql("SELECT project, outcome FROM docket.reviews ORDER BY 1"),
        "app|flagged\nsite's|clean"
    );
    let sql =
        "SELECT count(input_tokens) + count(output_tokens) + count(cost_usd) FROM docket.reviews";
    assert_eq!(server.sql(sql), "0");
    lead.docket(&["rule", &lead.first_finding(), "upheld", "-m", "It is real"])
        .ok();
    lead.redact(SECRET).ok();
    lead.sync();
    let findings = server.sql("SELECT question, status, ruling, reason FROM docket.findings");
    assert_eq!(findings, "J6|disputed|upheld|[redacted] is a sample");
    other.reviewer_says("J4: FAIL - c:1 (high) it is wrong\n");
    other.stage("c", "c\n");
    other.try_commit(&["Add c"]).exits(1);
    other.sync();
    let placed = "SELECT label, path, line, severity FROM docket.findings WHERE question = 'J4'";
    assert_eq!(server.sql(placed), "J4|c|1|high");
    assert!(
        !server
            .sql("SELECT convert_from(line, 'UTF8') FROM docket.events")
            .contains(SECRETS_CORE)
    );

    server.sql(
        "CREATE ROLE ci LOGIN PASSWORD 'reads'; GRANT USAGE ON SCHEMA docket TO ci;
                GRANT SELECT ON ALL TABLES IN SCHEMA docket TO ci",
    );
    let ci = server
        .join(team.reader("ci"), "app")
        .with("PGPASSWORD", "reads");
    ci.docket(&[
        "sync",
        &format!("postgresql://ci@127.0.0.1:{}/postgres", server.port),
    ])
    .ok();
    author.sync();
    for clone in [&ci, &author] {
        assert!(!clone.store_holds(SECRETS_CORE) && !clone.store_holds(PASSWORD));
        clone
            .docket(&["verify", "--signed", "--against", &server.url()])
            .ok();
    }
    other.git(&["config", "docket.project", "app"]).ok();
    other
        .docket(&["sync"])
        .exits(1)
        .says("belongs to the project");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn an_altered_or_shortened_chain_on_the_hub_is_reported() {
    let (server, team) = (Server::start(), Team::new());
    let [author, ci] = ["author", "ci"].map(|name| server.join(team.reader(name), "app"));
    author.note("honest one");
    author.note("honest two");
    author.sync();
    server.sql("DELETE FROM docket.events WHERE seq = 2");
    author.docket(&["sync"]).exits(1).says("rolled back");
    server.sql("UPDATE docket.events SET line = convert_to(replace(convert_from(line, 'UTF8'), 'honest', 'forged'), 'UTF8')");
    let refused = ci.docket(&["sync", "--json"]).exits(1).json();
    assert!(ci.events().is_empty());
    author
        .docket(&["verify", "--against", &server.url()])
        .exits(1);
    server.sql(
        refused["refused"][0]["resolve"]
            .as_str()
            .unwrap()
            .lines()
            .nth(1)
            .unwrap(),
    );
    author.docket(&["sync"]).exits(1).says("pushed 2");
    assert_eq!(ci.sync()["fetched"], 2);
    server.sql("INSERT INTO docket.migrations VALUES (99)");
    ci.docket(&["sync"]).exits(2).says("upgrade");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn each_sslmode_checks_what_libpq_does_and_no_password_is_printed() {
    let server = Server::start();
    let client = server
        .join(Repo::plain(), "app")
        .with("DOCKET_LOG", "trace");
    for (host, mode, roots, code) in [
        ("127.0.0.1", "disable", "", 2),
        ("127.0.0.1", "prefer", "", 0),
        ("127.0.0.1", "require", "", 0),
        ("127.0.0.1", "require", "other", 2),
        ("127.0.0.1", "verify-ca", "", 2),
        ("127.0.0.1", "verify-ca", "ca", 0),
        ("127.0.0.1", "verify-ca", "other", 2),
        ("127.0.0.1", "verify-full", "ca", 2),
        ("localhost", "verify-full", "ca", 0),
        ("localhost", "verify-full", "other", 2),
    ] {
        let mut url = format!(
            "{}?hostaddr=127.0.0.1&sslmode={mode}",
            server.url().replace("127.0.0.1", host)
        );
        if !roots.is_empty() {
            url += &format!("&sslrootcert={}/{roots}.crt", server.home.dir.display());
        }
        client
            .docket(&["sync", &url])
            .exits(code)
            .never_says(PASSWORD);
    }
    let wrong = server.url().replace(PASSWORD, "not-the-one");
    client
        .docket(&["sync", &wrong])
        .exits(2)
        .says("authentication failed")
        .never_says("not-the-one");
}
