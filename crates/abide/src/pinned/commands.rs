//! The reference of the command line, from clap's definitions.

use clap::{Arg, ArgAction, Command, CommandFactory};

use super::*;

const HEAD: &str = "| Command or argument | Meaning |\n|---|---|\n";

#[test]
fn the_commands_are_pinned() {
    let mut cli = crate::cli::Cli::command().disable_help_subcommand(true);
    cli.build();
    let mut page = format!(
        "# Commands\n\n{GENERATED}\n\nEach command is followed by its arguments. `--home` and `--json` go with any \
         command, and `--help` also shows examples.\n\n{HEAD}{}",
        own_rows(&cli, &[])
    );
    for (title, commands) in crate::cli::help::groups(&cli) {
        page += &format!("\n## {title}\n");
        for command in commands {
            page += &format!("\n### {}\n\n{HEAD}{}", command.get_name(), all_rows(command, &globals(&cli)));
        }
    }
    pin::check("docs/commands.md", &page, promises);
}

fn shown(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| !it.is_hide_set())
}

fn globals(command: &Command) -> Vec<&Arg> {
    command.get_arguments().filter(|arg| arg.is_global_set()).collect()
}

fn all_rows(command: &Command, inherited: &[&Arg]) -> String {
    own_rows(command, inherited)
        + &String::from_iter(shown(command).map(|it| all_rows(it, &globals(command))))
}

fn own_rows(command: &Command, inherited: &[&Arg]) -> String {
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "").replace(" [OPTIONS]", "");
    let aliases = command.get_visible_aliases().map(|alias| format!(", also `{alias}`"));
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    let mut rows = row(&[&(code(usage) + &String::from_iter(aliases)), &about]);
    for arg in command.get_arguments() {
        let built_in =
            matches!(arg.get_action(), ArgAction::Help | ArgAction::HelpShort | ArgAction::HelpLong);
        let (forms, help) = (forms(arg), arg.get_help().map(ToString::to_string).unwrap_or_default());
        let said_by_usage = arg.is_positional() && forms.len() == 1 && help.is_empty();
        if !(built_in || said_by_usage || arg.is_hide_set() || inherited.contains(&arg)) {
            rows += &row(&[&forms.join(", "), &help]);
        }
    }
    rows
}

fn forms(arg: &Arg) -> Vec<String> {
    let mut forms = vec![code(arg)];
    forms.extend(arg.get_short().map(|short| format!("`-{short}`")));
    forms.extend(arg.get_visible_aliases().into_iter().flatten().map(|alias| format!("`--{alias}`")));
    forms.extend(arg.get_env().map(|name| format!("`${}`", name.display())));
    if arg.get_action().takes_values() {
        forms.extend(arg.get_possible_values().iter().map(|value| code(value.get_name())));
        forms.extend(arg.get_default_values().iter().map(|value| format!("default `{}`", value.display())));
    }
    forms
}

/// Each form of each argument, and each usage with and without its optional ends. So a new argument that is
/// required loses a promise, and one that is optional does not.
fn promises(page: &str) -> Promises {
    let (mut all, mut command) = (Promises::new(), "");
    for row in rows(page) {
        let mut name = row.split('`').nth(1).unwrap();
        if name.starts_with("abide") {
            command = name.split(['<', '[']).next().unwrap().split(" -").next().unwrap().trim();
            all.extend(name.match_indices(" [").map(|(end, _)| &name[..end]).chain([name]).map(Into::into));
            name = "";
        }
        all.extend(row.split(", ").skip(1).chain([""]).map(|form| format!("{command}: {name} {form}")));
    }
    all
}

#[test]
fn a_command_keeps_its_promises_through_what_is_optional_and_through_nothing_else() {
    let page = "| `abide ask <TEXT>` | Ask |\n| `--limit <N>`, `-l`, default `5` | At most |\n";
    let keeps = |old, new| promises(page).is_subset(&promises(&page.replace(old, new)));

    assert!(
        keeps("At most", "No more than")
            && keeps("<TEXT>", "<TEXT> [FILE]")
            && keeps("`-l`", "`-l`, `--max`")
    );
    for (old, new) in [("ask", "say"), ("<TEXT>", "--to <WHOM> <TEXT>"), ("--limit", "--max"), ("`5`", "`6`")]
    {
        assert!(!keeps(old, new), "{new}");
    }
}
