//! Plain names for the everyday uses of the built-in tools. A small model picks a tool by its name and fills in
//! arguments by theirs, so `append_line` works where `write` with `append` does not. The host sees only the real call.

use kernel::model::ToolContract;
use serde_json::{Map, Value, json};

use super::Seen;

type Arguments = Map<String, Value>;

struct Alias {
    name: &'static str,
    description: &'static str,
    tool: &'static str,
    /// Each is the alias's name for an argument and the tool's. One that ends in `?` may be left out.
    takes: &'static [(&'static str, &'static str)],
    adds: Adds,
}

enum Adds {
    Nothing,
    /// An argument, with its value as JSON.
    Argument(&'static str, &'static str),
    /// The arguments are the operands of this command.
    Command(&'static str),
    /// The argument is arithmetic, of which a script gives the value.
    Sum,
}

const ARITHMETIC: &str = "0123456789.+*/() -";
/// Twelve digits hide the error of binary fractions.
const AROUND_SUM: [&str; 2] = ["return Number((", ").toPrecision(12))"];

/// Of those of one tool, the first that fits a call names it.
#[rustfmt::skip]
const ALL: &[Alias] = &[
    Alias { name: "read_file", description: "Reads a file, or lists a folder.", tool: "read", takes: &[("path", "path"), ("from_line?", "from_line")], adds: Adds::Nothing },
    Alias { name: "search_files", description: "Finds the lines that have a word, in all files.", tool: "grep", takes: &[("word", "pattern")], adds: Adds::Nothing },
    Alias { name: "create_file", description: "Makes a new file.", tool: "write", takes: &[("path", "path"), ("content", "content")], adds: Adds::Nothing },
    Alias { name: "append_line", description: "Adds a new line to the end of a file.", tool: "write", takes: &[("path", "path"), ("line", "content")], adds: Adds::Argument("append", "true") },
    Alias { name: "delete_line", description: "Takes one whole line out of a file.", tool: "edit", takes: &[("path", "path"), ("line", "old")], adds: Adds::Argument("new", "\"\"") },
    Alias { name: "replace_line", description: "Changes one whole line of a file: corrects it, marks it or gives it a new value.", tool: "edit", takes: &[("path", "path"), ("old_line", "old"), ("new_line", "new")], adds: Adds::Nothing },
    Alias { name: "replace_everywhere", description: "Changes a word or a name wherever it stands in a file.", tool: "edit", takes: &[("path", "path"), ("old_text", "old"), ("new_text", "new")], adds: Adds::Argument("all", "true") },
    Alias { name: "move_file", description: "Renames a file, or moves it.", tool: "exec", takes: &[("from", ""), ("to", "")], adds: Adds::Command("mv") },
    Alias { name: "copy_file", description: "Copies a file.", tool: "exec", takes: &[("from", ""), ("to", "")], adds: Adds::Command("cp") },
    Alias { name: "delete_file", description: "Deletes a whole file.", tool: "exec", takes: &[("path", "")], adds: Adds::Command("rm") },
    Alias { name: "run_command", description: "Runs a script or a shell command.", tool: "exec", takes: &[("command", "command"), ("network?", "network")], adds: Adds::Nothing },
    Alias { name: "open_url", description: "Reads a web page.", tool: "fetch", takes: &[("url", "url")], adds: Adds::Nothing },
    Alias { name: "set_reminder", description: "Reminds once or repeatedly. `when` is in the owner's words.", tool: "alarm", takes: &[("when", "at"), ("task", "task")], adds: Adds::Nothing },
    Alias { name: "move_reminder", description: "Gives a reminder another time.", tool: "reschedule", takes: &[("id", "source"), ("when", "at")], adds: Adds::Nothing },
    Alias { name: "list_reminders", description: "Lists the reminders.", tool: "sources", takes: &[], adds: Adds::Argument("action", "\"list\"") },
    Alias { name: "cancel_reminder", description: "Removes a reminder.", tool: "sources", takes: &[("id", "source")], adds: Adds::Argument("action", "\"remove\"") },
    Alias { name: "remember", description: "Keeps a lasting fact or wish for later conversations.", tool: "remember", takes: &[("fact", "text"), ("replaces?", "replaces")], adds: Adds::Nothing },
    Alias { name: "search_past_chats", description: "Searches what was said before, if the profile does not tell.", tool: "recall", takes: &[("query", "query")], adds: Adds::Nothing },
    Alias { name: "calculate", description: "Works out a sum: totals, prices, shares and conversions of units.", tool: "script", takes: &[("sum", "code")], adds: Adds::Sum },
    Alias { name: "find_date", description: "Gives the date and the weekday of another day than today, and how far off it is.", tool: "clock", takes: &[("day", "day")], adds: Adds::Nothing },
];

/// The forms in which the model is offered a tool.
pub(super) fn offered(tool: &ToolContract, seen: &Seen) -> Vec<ToolContract> {
    let aliases: Vec<_> =
        ALL.iter().filter(|it| it.tool == tool.name).map(|it| it.offer(tool, seen)).collect();
    if aliases.is_empty() { vec![tool.clone()] } else { aliases }
}

/// The real call that a model means. Any other name, a tool's own among them, is passed on as it is.
pub(super) fn meant(name: &str, arguments: &Value) -> (String, Value) {
    let real = |alias: &Alias| Some((alias.tool.to_owned(), alias.to_real(arguments.as_object()?)?.into()));
    let alias = ALL.iter().find(|it| it.name == name);
    alias.and_then(real).unwrap_or_else(|| (name.to_owned(), arguments.clone()))
}

/// A real call as the model would have written it.
pub(super) fn shown(tool: &str, arguments: &str) -> (String, String) {
    let real: Arguments = serde_json::from_str(arguments).unwrap_or_default();
    let show = |alias: &Alias| Some((alias.name.to_owned(), Value::from(alias.of_real(&real)?).to_string()));
    let shown = ALL.iter().filter(|it| it.tool == tool).find_map(show);
    shown.unwrap_or_else(|| (tool.to_owned(), arguments.to_owned()))
}

impl Alias {
    /// Each with the tool's name for it, and whether it must be given.
    fn arguments(&self) -> impl Iterator<Item = (&'static str, &'static str, bool)> {
        self.takes.iter().map(|(own, real)| (own.trim_end_matches('?'), *real, !own.ends_with('?')))
    }

    fn offer(&self, tool: &ToolContract, seen: &Seen) -> ToolContract {
        let values = |own: &str, real: &str| match (real, own) {
            ("old", "line" | "old_line") if !seen.lines.is_empty() => {
                json!({ "type": "string", "enum": seen.lines })
            }
            ("source", _) if !seen.reminders.is_empty() => {
                json!({ "type": "string", "enum": seen.reminders })
            }
            (_, "sum") => json!({ "type": "string", "pattern": format!("^[{ARITHMETIC}]+$") }),
            _ => json!({ "type": tool.input["properties"][real].get("type").unwrap_or(&"string".into()) }),
        };
        let properties: Arguments =
            self.arguments().map(|(own, real, _)| (own.into(), values(own, real))).collect();
        let required: Vec<_> = self.arguments().filter(|it| it.2).map(|it| it.0).collect();
        let input = json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
        ToolContract { name: self.name.into(), description: self.description.into(), input }
    }

    fn to_real(&self, given: &Arguments) -> Option<Arguments> {
        if let Adds::Command(program) = self.adds {
            let operands: Option<Vec<_>> = self.arguments().map(|it| given.get(it.0)?.as_str()).collect();
            return Some(Arguments::from_iter([("command".into(), command(program, &operands?)?.into())]));
        }
        if let Adds::Sum = self.adds {
            let sum =
                given.get("sum")?.as_str().filter(|sum| sum.chars().all(|it| ARITHMETIC.contains(it)))?;
            return Some(Arguments::from_iter([("code".into(), AROUND_SUM.join(sum).into())]));
        }
        let real = |own: &str| self.arguments().find(|it| it.0 == own).map_or(own, |it| it.1).to_owned();
        let mut all: Arguments = given.iter().map(|(own, value)| (real(own), value.clone())).collect();
        if let Adds::Argument(name, value) = self.adds {
            all.insert(name.into(), serde_json::from_str(value).ok()?);
        }
        Some(all)
    }

    fn of_real(&self, real: &Arguments) -> Option<Arguments> {
        let own: Arguments = if let Adds::Command(_) = self.adds {
            let words = shlex::split(real.get("command")?.as_str()?)?;
            let operands = words.get(words.len().checked_sub(self.takes.len())?..)?;
            self.arguments().zip(operands).map(|(it, word)| (it.0.into(), word.as_str().into())).collect()
        } else if let Adds::Sum = self.adds {
            let sum = real.get("code")?.as_str()?.strip_prefix(AROUND_SUM[0])?.strip_suffix(AROUND_SUM[1])?;
            Arguments::from_iter([("sum".into(), sum.into())])
        } else {
            self.arguments().filter_map(|it| Some((it.0.into(), real.get(it.1)?.clone()))).collect()
        };
        let is_whole = self.arguments().all(|(name, _, required)| !required || own.contains_key(name));
        (is_whole && self.to_real(&own)? == *real).then_some(own)
    }
}

/// The folder that a file goes to is made first.
fn command(program: &str, operands: &[&str]) -> Option<String> {
    let line = |start: &str, operands: &[&str]| {
        Some(format!("{start} -- {}", shlex::try_join(operands.to_vec()).ok()?))
    };
    match operands.get(1).and_then(|to| to.rsplit_once('/')) {
        Some((folder, _)) if !folder.is_empty() => {
            Some(format!("{} && {}", line("mkdir -p", &[folder])?, line(program, operands)?))
        }
        _ => line(program, operands),
    }
}
