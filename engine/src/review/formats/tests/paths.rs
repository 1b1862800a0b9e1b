use super::super::paths::match_paths;

const TREE: &str = "main.py,util.py,src/util.py,src/a b.py,src/50%25.py,shop/main.py,\
    web/main.py,web/lib/app.js,web/only.js,web/lib/same.js,api/lib/same.js";

/// Checks the paths of one report. An empty file stands for no match.
#[track_caller]
fn check(cwd: &str, report: &[(&str, &str)]) {
    let tree = TREE.split(',').map(str::to_owned).collect();
    let given: Vec<_> = report.iter().map(|(given, _)| *given).collect();
    let matched = match_paths(&given, &tree, "/home/me/shop", cwd);
    for (given, file) in report {
        assert_eq!(
            matched.get(given).map_or("", String::as_str),
            *file,
            "{given}"
        );
    }
}

#[test]
fn any_spelling_of_a_path_is_matched() {
    for given in [
        "src/a b.py",
        "./src//a%20b.py",
        r".\src\a b.py",
        "web/../src/a b.py",
        "shop/src/a b.py",
        "/src/a b.py",
        "/home/me/shop/src/a b.py",
        "file://localhost/home/me/shop/src/a%20b.py",
        "file:/ci/build/src/a%20b.py",
        "file:///c%3A/build/src/a%20b.py",
        r"D:\build\src\a b.py",
        r"\\server\share\src\a b.py",
    ] {
        check("", &[(given, "src/a b.py")]);
    }
    check(
        "",
        &[
            ("src/50%25.py", "src/50%25.py"),
            ("file:///b/src/50%2525.py", "src/50%25.py"),
        ],
    );
}

#[test]
fn another_checkout_is_found_from_all_the_paths() {
    check("", &[("/ci/b/util.py", "util.py")]);
    check("", &[("/ci/b/src/util.py", "src/util.py")]);
    check(
        "",
        &[
            ("/ci/web/main.py", "main.py"),
            ("/ci/web/util.py", "util.py"),
        ],
    );
    check("", &[("/ci/shop/main.py", "main.py")]);
    check("", &[("/home/runner/work/shop/shop/main.py", "main.py")]);
    check(
        "",
        &[("/ci/b/main.py", "main.py"), (r"C:\b\util.py", "util.py")],
    );
    check(
        "",
        &[
            ("/ci/b/src/util.py", "src/util.py"),
            (r"C:\x\web\only.js", "web/only.js"),
        ],
    );
}

#[test]
fn a_file_outside_the_tree_is_not_taken_for_its_namesake() {
    for given in [
        "/usr/lib/python3/util.py",
        "/ci/b/node_modules/x/src/util.py",
        "/home/me/shop/build/util.py",
        "/opt/x/only.js",
        "../util.py",
        "build/util.py",
        "https://x.test/util.py",
        "",
    ] {
        check("", &[(given, "")]);
    }
    check(
        "",
        &[
            ("/ci/b/web/only.js", "web/only.js"),
            ("/ci/b/gen/util.py", ""),
            ("/opt/main.py", ""),
        ],
    );
    check(
        "",
        &[
            ("/home/me/shop/main.py", "main.py"),
            ("/home/me/lib/src/util.py", ""),
        ],
    );
    check("", &[("util.py", "util.py"), ("only.js", "")]);
}

#[test]
fn a_relative_path_may_start_in_a_subfolder() {
    check(
        "web",
        &[("main.py", "web/main.py"), ("only.js", "web/only.js")],
    );
    check(
        "web/",
        &[("main.py", "main.py"), ("src/util.py", "src/util.py")],
    );
    check("web", &[("../util.py", "util.py")]);
    check("", &[("main.py", "main.py")]);
    check(
        "",
        &[
            ("lib/app.js", "web/lib/app.js"),
            ("lib/same.js", "web/lib/same.js"),
        ],
    );
}

#[test]
fn an_ambiguous_path_is_not_matched() {
    check("web", &[("main.py", "")]);
    check("", &[("lib/same.js", "")]);
    check("", &[("/ci/shop/shop/main.py", "")]);
    check("", &[("/one/main.py", ""), ("/two/util.py", "")]);
}
