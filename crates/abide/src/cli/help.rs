//! `abide --help`: the commands in groups, with the everyday ones first.

use clap::error::ErrorKind;
use clap::{Command, CommandFactory, Parser};

use super::Cli;

const GROUPS: [(&str, &str); 7] = [
    ("Every day", "chat ask open conversation status approvals approve deny stop schedule memory checkpoint"),
    ("Setting up", "init import model channel config secret grant mcp skill material agent people token"),
    ("Running the host", "serve service logs doctor backup restore held store verify reindex"),
    ("Overseeing work", "view wait control promise effect catalogue accept forget"),
    ("Changing how agents work", "program trial eval learning"),
    ("For other programs", "acp query command schema completions"),
    ("Others", ""),
];

/// Each group that has a command, with its commands. The last takes those that no group names.
pub fn groups(cli: &Command) -> Vec<(&'static str, Vec<&Command>)> {
    let mut rest = Vec::from_iter(cli.get_subcommands().filter(|it| !it.is_hide_set()));
    let mut all = Vec::from(GROUPS.map(|(title, names)| {
        let take = |name| Some(rest.remove(rest.iter().position(|it| it.get_name() == name)?));
        (title, Vec::from_iter(names.split(' ').filter_map(take)))
    }));
    all[GROUPS.len() - 1].1 = rest;
    all.retain(|(_, commands)| !commands.is_empty());
    all
}

/// Reads the arguments, or exits with help or an error.
pub fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| match error.kind() {
        ErrorKind::DisplayHelp => grouped().try_get_matches().err().unwrap_or(error).exit(),
        _ => error.exit(),
    })
}

/// clap has one list of commands, so it lays each group out as the list of a command that is made for that.
fn grouped() -> Command {
    let cli = Cli::command();
    let heading = |title: &str| format!("{0}{title}:{0:#}", cli.get_styles().get_header());
    let width = cli.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let row = |it: &&Command| {
        Command::new(format!("{:width$}", it.get_name())).about(it.get_about().cloned().unwrap_or_default())
    };
    let lists = String::from_iter(groups(&cli).iter().map(|(title, commands)| {
        let group = Command::new("group").disable_help_subcommand(true).help_template("{subcommands}");
        let list = group.subcommands(commands.iter().map(row)).render_help();
        format!("{}\n  {}\n\n", heading(title), list.ansi().to_string().trim())
    }));
    let options = heading("Options");
    cli.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{lists}{options}\n{{options}}{{after-help}}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_a_group() {
        let cli = Cli::command();
        let others = groups(&cli).into_iter().filter(|(title, _)| *title == "Others");

        let names = Vec::from_iter(others.flat_map(|(_, commands)| commands).map(Command::get_name));
        assert!(names.is_empty(), "Add these to GROUPS: {names:?}");
    }
}
