//! Runs the target that `DOCKET_FUZZ_TARGET` names. All but `typed` are in `engine/src/fuzz/`.

#![cfg_attr(fuzzing, no_main)]
// The command has no library, so its parsers are compiled in here, with what else their files hold.
#![allow(dead_code)]

#[path = "../cli/src/pages/address.rs"]
mod address;
#[path = "../cli/src/args/dates.rs"]
mod dates;
#[path = "../cli/src/pages/guard.rs"]
mod guard;
#[path = "../cli/src/ui/text.rs"]
mod text;

use address::Address;
use axum::http::Request;

#[cfg(fuzzing)]
static TARGET: std::sync::LazyLock<fn(&[u8], &str)> = std::sync::LazyLock::new(|| {
    let name = std::env::var("DOCKET_FUZZ_TARGET").unwrap_or_default();
    docket_engine::fuzz::target(&name).unwrap_or(typed)
});

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes, &String::from_utf8_lossy(bytes)));

/// This lets the workspace's lints read the rest without building libFuzzer.
#[cfg(not(fuzzing))]
fn main() {
    eprintln!("run fuzz/run");
}

/// What is typed on the command line or into a browser, and what a terminal is shown of it.
fn typed(_: &[u8], typed: &str) {
    let now = chrono::DateTime::UNIX_EPOCH + chrono::Days::new(20_000);
    let refusal = dates::last_moment(typed, now).err();
    assert!(refusal.is_none_or(|error| error.hint().is_some()));

    let address = Address::parse(typed);
    assert_eq!(Address::parse(&address.to_string()), address);
    assert!(!text::plain(typed).clipped(9).text.contains(text::is_active));

    let (port, secret) = (8000, "secret".to_owned());
    let (target, host) = typed.split_once(' ').unwrap_or((typed, "localhost:8000"));
    if let Ok(request) = Request::get(target).header("host", host).body(())
        && (guard::Guard { port, secret })
            .admit(&request.into_parts().0)
            .is_ok()
    {
        assert!(target.starts_with("/secret"));
        assert!(["localhost:8000", "127.0.0.1:8000"].contains(&host));
    }
}
