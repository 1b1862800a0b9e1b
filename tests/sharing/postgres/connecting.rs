//! Connection settings, tried with Docket and with psql.

use std::env;

use super::{PASSWORD, Server, free_port};
use crate::support::{Ran, Repo};

struct Trial {
    server: Server,
    client: Repo,
}

impl Trial {
    fn start() -> Self {
        let server = Server::start();
        let client = server.join(Repo::plain(), "app");
        Self { server, client }
    }

    /// Fills in the server's details. `HUB` is a whole URL, without a query.
    fn fill(&self, text: &str) -> String {
        let folder = self.server.home.dir.display().to_string();
        text.replace("HUB", &self.server.url())
            .replace("{port}", &self.server.port.to_string())
            .replace("{closed}", &free_port().to_string())
            .replace("{password}", PASSWORD)
            .replace("{encoded}", &folder.replace('/', "%2F"))
            .replace("{dir}", &folder)
    }

    /// Runs a command on a line's last word, which is a URL, with its other words as variables.
    fn run(&self, line: &str, command: &str) -> Ran {
        let line = self.fill(line);
        let (variables, url) = line.rsplit_once(' ').unwrap_or(("", &line));
        self.client.sh(&format!("{variables} {command} '{url}'"))
    }

    fn docket(&self, line: &str) -> Ran {
        self.run(line, "DOCKET_LOG=trace docket sync")
            .never_says(PASSWORD)
    }

    fn psql(&self, line: &str) -> Ran {
        let programs = env::var("DOCKET_TEST_POSTGRES").unwrap();
        self.run(line, &format!("'{programs}/psql' -Xwc 'SELECT 1'"))
    }

    fn both_connect(&self, line: &str) -> Ran {
        self.psql(line).ok();
        self.docket(line).ok()
    }

    fn both_refuse(&self, line: &str, words: &str) {
        self.psql(line).exits(2);
        self.docket(line).exits(2).says(words);
    }

    fn sh(&self, script: &str) {
        self.client.sh(&self.fill(script)).ok();
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn urls_variables_and_services_reach_the_server_that_psql_reaches() {
    let trial = Trial::start();
    trial.sh(
        r"printf '%s\n' [hub] host=127.0.0.1 port={port} user=docket password={password} \
                   dbname=postgres [plain] sslmode=disable > ~/.pg_service.conf
               mkdir ~/etc; sed 's/hub/system/' ~/.pg_service.conf > ~/etc/pg_service.conf",
    );
    for line in [
        "PGPORT={port} postgres://docket:{password}@127.0.0.1/postgres",
        "PGPORT={closed} postgres://docket:{password}@127.0.0.1:{closed}/postgres?port={port}",
        "PGHOST=127.0.0.1,127.0.0.1 PGPORT={closed},{port} PGUSER=docket PGPASSWORD={password} PGDATABASE=postgres postgresql://",
        "postgres://docket:{password}@127.0.0.1:{closed},127.0.0.1:{port}/postgres",
        "postgres://docket:{password}@/postgres?hostaddr=127.0.0.1&port={port}",
        "postgres://docket:{password}@{encoded}:{port}/postgres?sslmode=verify-full",
        "postgres:///postgres?host={dir}&port={port}&user=docket&password={password}",
        "HUB?gssencmode=disable&client_encoding=UTF8&connect_timeout=60&keepalives_count=3&tcp_user_timeout=60000",
        "HUB?ssl=true&channel_binding=require&ssl_min_protocol_version=TLSv1.3&sslsni=0",
        "HUB?ssl_max_protocol_version=TLSv1.2&requirepeer=nobody",
        "HUB?target_session_attrs=prefer-standby",
        "HUB?target_session_attrs=read-write",
        "HUB?sslmode=allow",
        "HUB?dbname=template1",
        "PGPORT={closed} PGPASSWORD=wrong postgres://?service=hub",
        "PGSERVICE=system PGSYSCONFDIR=~/etc postgres://",
        "PGSERVICE=system PGSERVICEFILE=~/etc/pg_service.conf postgres://",
        "HUB?service=plain&sslmode=require",
    ] {
        trial.both_connect(line);
    }
    for (line, words) in [
        ("PGSSLMODE=require HUB?service=plain", "no encryption"),
        ("PGREQUIRESSL=1 HUB?dbname=template1", "pg_hba.conf"),
        (
            "PGCHANNELBINDING=require HUB?dbname=template1&sslmode=disable",
            "channel binding",
        ),
        ("PGGSSENCMODE=require HUB", "gssencmode"),
        ("PGREQUIREPEER=nobody HUB?host={dir}", "requirepeer"),
        ("PGTARGETSESSIONATTRS=standby HUB", "target_session_attrs"),
        ("PGOPTIONS=-cnonsense=1 HUB", "nonsense"),
        ("PGSERVICE=absent HUB", "service"),
    ] {
        trial.both_refuse(line, words);
    }
    trial.sh("echo require_auth=scram-sha-256 >> ~/.pg_service.conf");
    trial
        .docket("HUB?service=plain")
        .exits(2)
        .says("require_auth");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_password_file_is_read_as_psql_reads_it() {
    let trial = Trial::start();
    trial
        .server
        .sql(r"CREATE ROLE odd SUPERUSER LOGIN PASSWORD 'a:b\c'");
    trial.sh(r"umask 077
        printf '%s\n' '127.0.0.1:1:*:*:wrong' '*:*:*:odd:a\:b\\c' '127.0.0.1:{port}:postgres:docket:{password}' > ~/.pgpass
        echo '{dir}:*:*:*:{password}' > other");
    let url = "postgres://docket@127.0.0.1:{port}/postgres";
    trial.both_connect(url);
    trial.both_connect(&format!("{url}?user=odd"));
    trial.both_connect(&format!("PGPASSFILE=other {url}?host={{dir}}"));
    trial.both_refuse(&format!("{url}?passfile=other"), "password missing");
    trial.both_refuse(&format!("PGPASSWORD=wrong {url}"), "authentication failed");
    trial.sh("chmod 640 ~/.pgpass");
    trial.both_refuse(url, "chmod 600");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_revoked_certificate_is_refused_wherever_the_list_is() {
    let trial = Trial::start();
    let lists = r"printf '%s\n' [ca] default_ca=c [c] database=index default_md=sha256 default_crl_days=9 \
            certificate=ca.crt private_key=ca.key > config
        touch index; ca='openssl ca -config config'
        $ca -gencrl -out version1.crl
        echo crlnumber=number >> config; echo 01 > number
        $ca -gencrl -out clean.crl
        $ca -gencrl -crl_lastupdate 20200101000000Z -crl_nextupdate 20200102000000Z -out expired.crl
        $ca -gencrl -cert other.crt -keyfile other.key -out foreign.crl
        $ca -revoke data/server.crt; $ca -gencrl -out revoked.crl
        mkdir lists; cp revoked.crl lists; openssl rehash lists
        cat clean.crl revoked.crl > both.crl";
    trial.server.run(lists).ok();
    let url = "HUB?sslmode=verify-ca&sslrootcert={dir}/ca.crt";
    trial.both_connect(&format!("{url}&sslcrl={{dir}}/clean.crl"));
    trial.both_refuse(&format!("PGSSLCRL={{dir}}/revoked.crl {url}"), "Revoked");
    trial.both_refuse(&format!("{url}&sslcrldir={{dir}}/lists"), "Revoked");
    trial.both_refuse(&format!("{url}&sslcrl={{dir}}/expired.crl"), "expired");
    trial.both_refuse(
        &format!("{url}&sslcrl={{dir}}/foreign.crl"),
        "UnknownRevocationStatus",
    );
    for (list, words) in [
        ("both", "Revoked"),
        ("absent", "sslcrl"),
        ("version1", "version 2"),
    ] {
        let line = format!("{url}&sslcrl={{dir}}/{list}.crl");
        trial.docket(&line).exits(2).says(words);
    }
    trial.sh("mkdir ~/.postgresql; cp {dir}/revoked.crl ~/.postgresql/root.crl");
    trial.docket("HUB").exits(2).says("root.crl");
    trial.sh("cp {dir}/ca.crt ~/.postgresql/root.crt");
    trial.both_refuse("HUB?sslmode=require", "Revoked");
    trial.both_refuse("HUB", "Revoked");
    trial
        .both_connect("HUB?dbname=template1")
        .says("without TLS");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_client_certificate_and_the_least_protocol_version_are_honoured() {
    let trial = Trial::start();
    let demands = r"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=docket \
            -CA ca.crt -CAkey ca.key -keyout postgresql.key -out postgresql.crt
        echo 'hostssl all all 127.0.0.1/32 cert' > data/pg_hba.conf
        printf '%s\n' ssl_ca_file=\'$PWD/ca.crt\' ssl_max_protocol_version=\'TLSv1.2\' >> data/postgresql.conf
        pg_ctl -D data -l log -w restart";
    trial.server.run(demands).ok();
    trial.both_refuse("HUB", "client certificate");
    trial.sh("mkdir ~/.postgresql; cp {dir}/postgresql.crt ~/.postgresql");
    trial.both_refuse("HUB", "sslkey");
    trial.sh("install -m 644 {dir}/postgresql.key ~/.postgresql");
    trial.both_refuse("HUB", "chmod 600");
    trial.sh("cd ~/.postgresql; chmod 600 *.key; openssl pkey -in *.key -aes256 -passout pass:x -out locked");
    trial.both_connect("HUB");
    trial.both_refuse("PGSSLMINPROTOCOLVERSION=TLSv1.3 HUB", "ProtocolVersion");
    trial
        .docket("HUB?sslcertmode=disable")
        .exits(2)
        .says("client certificate");
    trial
        .docket("PGSSLKEY=~/.postgresql/locked HUB?sslpassword=x")
        .exits(2)
        .says("sslpassword");
}
