mod checks;
mod paths;
mod recognise;
mod reviews;
mod sarif;

use super::*;

fn runs(text: impl ToString, format: ReportFormat) -> Vec<ToolRun> {
    let report = read(&text.to_string(), None).unwrap().unwrap();
    assert_eq!(report.format, format);
    report.runs
}

fn run(text: impl ToString, format: ReportFormat) -> ToolRun {
    let [run] = runs(text, format).try_into().unwrap();
    run
}

fn refusal(text: impl ToString) -> String {
    read(&text.to_string(), None).unwrap().unwrap_err()
}

/// Each result as `path:line-end severity rule: text`, without the parts that it lacks.
fn shown(results: &[Reported]) -> Vec<String> {
    let show = |it: &Reported| {
        let place = it.place.as_ref().map(|at| {
            let line = at.line.map(|line| format!(":{line}")).unwrap_or_default();
            let end = at.end_line.map(|end| format!("-{end}")).unwrap_or_default();
            format!("{}{line}{end}", at.path)
        });
        let parts = [place, it.severity.map(|it| it.to_string()), it.rule.clone()];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        format!("{}: {}", parts.join(" "), it.text)
    };
    results.iter().map(show).collect()
}
