//! Every figure opens into a list of exactly what it counts.

use docket_projections::stats::Dimension;
use regex::Regex;

use super::{Served, sample};

/// Of each page's figures, this many are followed, evenly spread.
const FOLLOWED: usize = 30;

#[test]
fn each_figure_links_to_as_many_rows_now_and_in_the_past() {
    let repo = sample("1000");
    // A team's own J3 is counted apart from the default one.
    repo.commit(
        ".docket.toml",
        "[[question]]\nid = \"J3\"\ntext = \"Is it kind?\"\n",
        "Ask our own",
    );
    repo.commit_flagged("b.txt", "b\n", "Add b", "J3", "disputed - it is");
    let served = Served::start(&repo, &[]);
    let figure =
        Regex::new(r#"href="((?:findings|reviews|escapes|inbox)[^"]*)">(?:<i .*?<b>)?(\d+)[< ]"#)
            .unwrap();
    let total = Regex::new(r"<output>(?:None|.* of (\d+))</output>").unwrap();
    let pages = Dimension::ALL.map(|by| format!("statistics?by={}", by.as_str()));
    let past = [
        "overview?at=60+days+ago",
        "statistics?at=60+days+ago",
        "overview",
    ]
    .map(str::to_owned);
    for address in pages.iter().chain(&past) {
        let page = served.page(address).stdout.replace("&#38;", "&");
        let figures = Vec::from_iter(figure.captures_iter(&page));
        assert!(figures.len() > 10, "{address}");
        let spread = figures.iter().step_by(figures.len().div_ceil(FOLLOWED));
        for figure in spread.chain(figures.iter().filter(|it| it[1].contains("wording=J3-"))) {
            let list = served.page(&figure[1]).stdout;
            let listed = total
                .captures(&list)
                .unwrap()
                .get(1)
                .map_or("0", |it| it.as_str());
            assert_eq!(listed, &figure[2], "{}", &figure[1]);
        }
    }
    served
        .page("statistics")
        .says("Is it kind?")
        .says("wording=J3-");
}
