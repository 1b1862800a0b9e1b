//! Mutates real inputs, with no coverage to guide it. `DOCKET_TEST_FUZZ` is the runs for each.

const SPLINTERS: &[&str] = &[
    "\n",
    "\r",
    "\0",
    "\"",
    "'",
    "\\",
    "```",
    "|",
    ":",
    "-",
    "—",
    "é",
    "\u{feff}",
    "\u{1b}[",
    "[",
    "{",
    "}",
    "<",
    ">",
    "$(",
    "<<E",
    "#",
    "J",
    "J999",
    "FAIL",
    "FLAGS (",
    "99999999999999999999",
    "-1",
    "1e999",
    "null",
    "Review-Response:",
    "://",
    "=",
];

/// Runs `check` on mutations of `samples`, and shows the input on which it panics.
pub fn fuzz(samples: &[impl AsRef<str>], share: u64, check: impl Fn(&str)) {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(setting("DOCKET_TEST_SEED", 9));
    for _ in 0..setting("DOCKET_TEST_FUZZ", 3000) / share {
        let mut bytes = samples[rng.usize(..samples.len())]
            .as_ref()
            .as_bytes()
            .to_vec();
        for _ in 0..rng.u8(1..5) {
            let start = rng.usize(..=bytes.len());
            let end = (start + rng.usize(..12) * rng.usize(..4)).min(bytes.len());
            let donor = samples[rng.usize(..samples.len())].as_ref().as_bytes();
            let patch = match rng.u8(..5) {
                0 => Vec::new(),
                1 => bytes[start..end].repeat(rng.usize(2..40)),
                2 => donor[rng.usize(..=donor.len())..]
                    .iter()
                    .copied()
                    .take(rng.usize(..80))
                    .collect(),
                _ => SPLINTERS[rng.usize(..SPLINTERS.len())].into(),
            };
            bytes.splice(start..end, patch);
        }
        let input = String::from_utf8_lossy(&bytes);
        let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&input)));
        assert!(checked.is_ok(), "{input:?}");
    }
}
