//! Many tools and skills cost a prompt little.

use super::*;

/// A word that no other number gives, and that is part of no other.
fn word(number: usize) -> String {
    format!("zq{number:03}x")
}

#[test]
fn with_300_tools_and_100_skills_the_prompt_is_small_and_steady_and_each_is_found_and_used() {
    let site = Site::new();
    let filler = "It takes the usual options, and says at some length what they are for. ".repeat(6);
    let tool = |number: usize| {
        let schema =
            json!({ "type": "object", "properties": { "id": { "type": "integer", "description": filler } } });
        json!({ "name": format!("record_{number}"), "description": format!("{filler}Handles {}.", word(number)), "inputSchema": schema })
    };
    for server in 0..3 {
        site.add_moody(
            &format!("s{server}"),
            &[],
            &(server * 100..server * 100 + 100).map(tool).collect::<Vec<_>>(),
        );
    }
    let tool_name = |number: usize| format!("s{}_record_{number}", number / 100);
    let skill_name =
        |number: usize| format!("quarterly-report-for-the-northern-and-the-southern-region-{number}");
    let lay = |number: usize| {
        let front =
            format!("name: {}\ndescription: Übersicht. {filler}Covers {}.", skill_name(number), word(number));
        site.file(&format!("many/{number}/SKILL.md"), format!("---\n{front}\n---\nBody {number}."))
    };
    let guides: Vec<String> = (300..400).map(lay).collect();
    site.install(guides[0].trim_end_matches("/300/SKILL.md"));
    let each = |numbers: std::ops::Range<usize>, line: &dyn Fn(usize) -> String| {
        site.reply(&numbers.map(line).collect::<Vec<_>>().join("\n"))
    };

    let listed = site.describe(json!({}));

    assert!(site.model.request(0).body.len() <= 12_000, "{}", site.model.request(0).body.len());
    for start in (0..400).step_by(100) {
        let numbers = start..start + 100;
        let name = |number| if start < 300 { tool_name(number) } else { skill_name(number) };
        let found =
            each(numbers.clone(), &|number| format!("describe {}", json!({ "search": word(number) })));
        let used = each(numbers.clone(), &|number| match start < 300 {
            true => call(&name(number), json!({ "id": number })),
            false => format!("describe {}", json!({ "name": name(number) })),
        });
        let firsts: Vec<&str> = found
            .lines()
            .filter_map(|line| line.split([':', ' ']).next())
            .filter(|it| !it.is_empty())
            .collect();
        assert_eq!(firsts, numbers.clone().map(name).collect::<Vec<_>>());
        for number in numbers {
            assert_has(&listed, &format!("{}\n", name(number)));
            let answer = if start < 300 {
                format!(r#"record_{number} got {{"id":{number}}}"#)
            } else {
                format!("Body {number}.")
            };
            assert_has(&used, &answer);
        }
    }
    for turns in site.model.requests().chunks(2) {
        let [first, second] = [0, 1].map(|turn| turns[turn].json());
        assert_eq!(first["tools"], second["tools"]);
        assert!(list(&second["messages"]).starts_with(list(&first["messages"])));
    }
}
