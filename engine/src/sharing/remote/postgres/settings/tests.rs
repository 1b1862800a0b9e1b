use super::parameters::Parameters;
use super::{Mode, parse, servers};
use crate::Result;

fn gathered(url: &str, variables: &[(&str, &str)]) -> Result<Parameters> {
    let variable = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.into());
    let all = parse::url(url)?.or(Parameters::from_variables(variable));
    all.check().map(|()| all)
}

fn names(url: &str, variables: &[(&str, &str)]) -> Result<String> {
    let servers = servers::servers(&gathered(url, variables)?, "/default")?;
    Ok(Vec::from_iter(servers.iter().map(|it| it.name())).join(" "))
}

#[test]
fn a_url_and_the_variables_name_the_servers_that_libpq_would_try() {
    let variables = [("PGHOST", "x"), ("PGPORT", "7")];
    for (url, alone, with_variables) in [
        ("", "/default:5432", "x:7"),
        ("a", "a:5432", "a:7"),
        (":1/db", "/default:1", "x:1"),
        ("a:1?host=b&port=2", "b:2", "b:2"),
        ("a:1,b,[::1]:3", "a:1 b:5432 ::1:3", "a:1 b:5432 ::1:3"),
        ("a,b", "a:5432 b:5432", "a:5432 b:5432"),
        (
            "?host=a,,b",
            "a:5432 /default:5432 b:5432",
            "a:7 /default:7 b:7",
        ),
        ("%2Frun%2Fpg/db", "/run/pg:5432", "/run/pg:7"),
        ("?hostaddr=127.0.0.1", "127.0.0.1:5432", "x:7"),
        ("me:a?b@a:1/db?user=me@example.com", "a:1", "a:1"),
    ] {
        let url = format!("postgres://{url}");
        assert_eq!(names(&url, &[]).unwrap(), alone, "{url}");
        assert_eq!(names(&url, &variables).unwrap(), with_variables, "{url}");
    }
}

#[test]
fn a_mistyped_url_is_refused_without_its_password() {
    for url in [
        "me:sesame",
        "me:open@sesame@a/db",
        "me:1/sesame@a/db",
        "me:sesame%@a",
        "me:sesame%00@a",
        "a?password=open@sesame",
        "a/db&password=sesame",
        "a/db?sslcert=x;password=sesame",
        "a/db?password=open&sesame",
        "a/db?password=open&sesame=1",
        "[sesame/db",
        "a,b?port=1,2,3",
        "a,b?hostaddr=127.0.0.1",
        "a:0",
    ] {
        let error = names(&format!("postgres://{url}"), &[]).unwrap_err();
        assert!(!format!("{error:?}").contains("sesame"), "{url}");
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name_wherever_it_is_set() {
    for (key, variable, value) in [
        ("gssencmode", "PGGSSENCMODE", "require"),
        ("require_auth", "PGREQUIREAUTH", "scram-sha-256"),
        ("requirepeer", "PGREQUIREPEER", "postgres"),
        ("sslcertmode", "PGSSLCERTMODE", "require"),
        ("min_protocol_version", "PGMINPROTOCOLVERSION", "3.2"),
    ] {
        let typed = names(&format!("postgres://?{key}={value}"), &[]);
        for refused in [typed, names("postgres://", &[(variable, value)])] {
            assert!(refused.unwrap_err().to_string().contains(key));
        }
    }
}

#[test]
fn sslmode_has_older_spellings_and_is_never_weakened_by_a_slip() {
    let mode = |query: &str, variables: &[(&str, &str)]| {
        Mode::of(&gathered(&format!("postgres://a?{query}"), variables).unwrap()).ok()
    };
    let (old, new) = (("PGREQUIRESSL", "1"), ("PGSSLMODE", "verify-ca"));
    assert_eq!(mode("ssl=true", &[]), Some(Mode::Require));
    assert_eq!(mode("requiressl=1", &[]), Some(Mode::Require));
    assert_eq!(mode("", &[old]), Some(Mode::Require));
    assert_eq!(mode("", &[old, new]), Some(Mode::VerifyCa));
    assert_eq!(mode("ssl%6dode=allow", &[new]), Some(Mode::Allow));
    assert_eq!(mode("sslrootcert=system", &[]), Some(Mode::VerifyFull));
    assert_eq!(mode("sslrootcert=system", &[new]), None);
    assert_eq!(mode("sslmode=", &[new]), None);
}

#[test]
fn a_service_is_the_first_value_of_each_parameter_in_its_section() {
    let file = b"[ab]\nnonsense\n [a]\r\n# port=1\n\n port=2 \nport=3\n[b]\nhost=b\n[c]\nservice=a";
    let found = parse::service(file, b"a").unwrap().unwrap();
    assert_eq!(
        (found.list("port"), found.get("host")),
        (vec!["2".into()], None)
    );
    assert!(parse::service(file, b"d").unwrap().is_none());
    assert!(parse::service(file, b"ab").is_err() && parse::service(file, b"c").is_err());
}

#[test]
fn a_password_comes_from_the_first_line_that_matches() {
    for (file, wanted) in [
        ("\\:\\:1:1:db:me:a\\:b\\\\c:d\r\n", Some("a:b\\c")),
        (
            "*:2:*:*:no\n*:*:*:me: yes \\\n*:*:*:*:late",
            Some(" yes \\"),
        ),
        ("#*:*:*:*:no\n\\*:*:*:*:no\n*:*:d*:*:no\n*:*:*:me", None),
        ("*:*:*:*:\n*:*:*:*:late", None),
    ] {
        let found = parse::password(file.as_bytes(), ["::1", "1", "db", "me"]);
        assert_eq!(found.as_deref(), wanted.map(str::as_bytes), "{file}");
    }
}
