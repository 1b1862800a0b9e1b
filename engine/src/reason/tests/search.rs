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

#[test]
fn ruling_out_the_common_words_changes_no_result() {
    // Word n is in every nth belief, some of them many times over, and lengths vary.
    let content = |belief: usize| {
        let held = [1, 2, 3, 7, 20, 90, 600]
            .into_iter()
            .filter(|word| belief.is_multiple_of(*word));
        let words: String = held
            .map(|word| format!("w{word} ").repeat(1 + belief % 11 / 9 * word.min(9)))
            .collect();
        words + &"pad ".repeat(belief % 13 * (belief % 4))
    };
    let beliefs: Vec<_> = (1..=1500)
        .map(|n| (format!("b{}", n * 7919 % 1501), content(n)))
        .collect();
    let scratch = Scratch::believing(&Vec::from_iter(
        beliefs.iter().map(|(id, content)| (&**id, &**content)),
    ));
    let plain = rusqlite::Connection::open_in_memory().unwrap();
    plain.execute_batch("CREATE VIRTUAL TABLE b USING fts5(id UNINDEXED, content, tokenize = 'porter unicode61')").unwrap();
    for (id, content) in &beliefs {
        plain
            .execute("INSERT INTO b VALUES (?, ?)", [id, content])
            .unwrap();
    }
    let mut select = plain
        .prepare("SELECT id FROM b(?) ORDER BY bm25(b), id LIMIT ?")
        .unwrap();
    for query in [
        "w1 w90",
        "w600 w1",
        "w3 w7 w1",
        "w20 w2 w3",
        "w600 w90 w1",
        "w1 w2",
        "w1 w20 w20",
        "w1 none w7",
    ] {
        for k in [1, 3, 40] {
            let expected = select.query_map((query.replace(' ', " OR "), k), |row| row.get(0));
            let expected: Vec<String> = expected.unwrap().map(Result::unwrap).collect();
            let found = scratch.read(|snapshot| Ok(snapshot.search_beliefs(query, k as usize)?));
            assert_eq!(found.unwrap(), expected, "{query}, k = {k}");
        }
    }
}
