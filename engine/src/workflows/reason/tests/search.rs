use docket_events::Mark;

use super::Scratch;
use crate::ReasonRequest;

fn seeds(scratch: &Scratch, query: &str) -> Vec<String> {
    let call = scratch.reason(&ReasonRequest::new(query)).unwrap();
    call.payload.seeds.into_iter().map(|seed| seed.id).collect()
}

#[test]
fn equal_scores_go_by_id_and_retired_beliefs_are_not_found() {
    let scratch = Scratch::believing(&[
        ("d", "ferry"),
        ("é", "ferry"),
        ("a", "ferry at dawn"),
        ("c", "ferry"),
        ("Z", "ferry"),
    ]);
    assert_eq!(seeds(&scratch, "ferries"), ["Z", "c", "d"]);
    scratch.mark_belief("c", Mark::Retired).unwrap();
    assert_eq!(seeds(&scratch, "ferries"), ["Z", "d", "é"]);
    scratch.assert_views_equal_a_rebuild();
}

#[test]
fn a_long_query_keeps_its_three_rarest_known_words() {
    let scratch = Scratch::believing(&[
        ("a", "common"),
        ("b", "common"),
        ("c", "pier"),
        ("d", "kiosk"),
        ("e", "mooring"),
        ("f", "tide"),
    ]);
    assert_eq!(
        seeds(&scratch, "common unheard tides pier kiosks mooring"),
        ["c", "d", "f"]
    );
    assert_eq!(seeds(&scratch, "common unheard unseen unknown"), ["a", "b"]);
    assert!(seeds(&scratch, "not one known word").is_empty());
}

#[test]
fn search_operators_are_only_words() {
    let scratch = Scratch::believing(&[
        ("a", "north pier"),
        ("b", "pier north"),
        ("c", "near or not"),
    ]);
    for (query, expected) in [
        ("north-pier", &["a"][..]),
        ("NEAR(", &["c"]),
        ("\"pier\"north", &["b"]),
        ("NOT", &["c"]),
        ("nor*", &[]),
        ("content:pier", &[]),
        ("\" ^ * ( ) : { } - +", &[]),
        ("zz\0near", &["c"]),
        ("", &[]),
    ] {
        assert_eq!(seeds(&scratch, query), expected, "{query}");
    }
}
