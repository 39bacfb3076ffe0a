//! Spoiled suites.

use ::lab::suite::{parse, to_yaml};
use serde_json::json;
use testkit::fuzz;

#[test]
fn a_spoiled_suite_is_refused_or_reads_the_same_once_it_is_printed() {
    let shipped = parse(include_str!("../../../../lab/suites/always-on.yaml"), "").unwrap();
    let mut samples = Vec::new();
    for case in shipped.cases {
        let one = ::wire::Suite { name: "one".into(), cases: vec![case] };
        samples.extend([to_yaml(&one).unwrap(), json!(one).to_string()]);
    }

    fuzz::each_text(&samples, 2000, |text| match parse(text, "a b") {
        Ok(suite) => assert_eq!(json!(parse(&to_yaml(&suite).unwrap(), "").unwrap()), json!(suite)),
        Err(failure) => assert_eq!(failure.code, kernel::Code::Invalid, "{failure}"),
    });
}
