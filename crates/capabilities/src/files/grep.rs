//! `grep`: finds files by their text and by their names.

use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use globset::{GlobBuilder, GlobMatcher};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{SearcherBuilder, sinks};
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::memory::Media;
use kernel::{Code, Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::contents::{Contents, contents};
use super::place::Place;
use super::walk::{Next, Walk, shown};
use super::workspace::Workspace;
use crate::{Capability, Invocation, arguments, documents};

const MAX_LINES: usize = 100;
const MAX_BYTES: usize = 8 << 10;
const LINE_BYTES: usize = 240;
const MAX_NAMESAKES: usize = 20;
/// Each takes a process of its own.
const MAX_DOCUMENTS: usize = 100;

pub struct Grep;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// Text or regex
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    pattern: String,
    /// Such as *.md
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    glob: String,
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    path: String,
}

impl Contract for Grep {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "grep".into(),
            description: "Search files for lines with pattern. With only glob, find files by name.".into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Read,
            render: RenderIntent::Generic,
            offer: Offer::Always,
            isolated: false,
            outside: false,
            traits: Traits::local(WorksOn::FileSearch),
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        let Args { pattern, glob, path } = arguments::parse(args)?;
        let intent = super::intent(Right::Read, &path)?;
        let said: Vec<_> = [pattern, glob, path].into_iter().filter(|it| !it.is_empty()).collect();
        Ok(Intent { subject: Some(said.join(" ")), ..intent })
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Read, "*"))
    }
}

impl Capability for Grep {
    fn invoke(&self, mut call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        let beyond = call.sandbox.take();
        super::in_workspace(call, move |workspace, args| {
            let args: Args = arguments::parse(args)?;
            grep(&Place::find(workspace, beyond.as_ref(), &args.path)?, &args)
        })
    }
}

fn grep(place: &Place, args: &Args) -> Result<String, Failure> {
    let matcher = (!args.pattern.is_empty()).then(|| matcher(&args.pattern)).transpose()?;
    let mut search = Search { place, matcher, lines: Vec::new(), bytes: 0, documents: 0, unread: Vec::new() };
    // Models often give a file's name as the pattern.
    let (as_glob, mut namesakes) = (Names::new(&args.pattern).ok(), Vec::new());
    let mut covered = !place.files.dir.is_dir(&place.path);
    let walked = if !covered {
        let (names, from) = (Names::new(&args.glob)?, place.path.strip_prefix(".").unwrap_or(&place.path));
        let wants_hidden = args.glob.split('/').any(|part| part.starts_with('.') && part != ".");
        Walk { from, ..Walk::of(&place.files) }.each(|entry| {
            if entry.is_hidden() && !wants_hidden {
                return Ok(Next::Pass);
            }
            let paths = [entry.path.strip_prefix(from).unwrap_or(&entry.path), &place.base.join(&entry.path)];
            if !names.cover(paths) {
                return Ok(Next::Go);
            }
            covered |= !entry.is_folder;
            if namesakes.len() < MAX_NAMESAKES && as_glob.as_ref().is_some_and(|names| names.cover(paths)) {
                namesakes.push(entry.shown_under(&place.base));
            }
            if search.matcher.is_none() {
                search.add(entry.shown_under(&place.base));
            } else if entry.found.metadata().is_ok_and(|found| found.is_file()) {
                search.file(&entry.path)?;
            }
            Ok(if search.is_full() { Next::Stop } else { Next::Go })
        })
    } else {
        search.file(&place.path)
    };
    let end = match walked {
        Err(late) if late.code == Code::Timeout => Some("[It ran out of time here. Narrow path or glob.]"),
        walked => {
            walked.map(|()| search.is_full().then_some("[There are more. Narrow pattern, glob or path.]"))?
        }
    };
    let Search { mut lines, matcher, unread, .. } = search;
    // Models guess at a name, or write `.*` for any file.
    if !covered && end.is_none() && !args.glob.is_empty() && matcher.is_some() {
        let wider = Args { pattern: args.pattern.clone(), glob: String::new(), path: args.path.clone() };
        return Ok(format!("No name fits glob, so all files were searched.\n{}", grep(place, &wider)?));
    }
    lines.truncate(MAX_LINES);
    if matcher.is_none() {
        lines.sort();
    }
    if lines.is_empty() && !namesakes.is_empty() {
        lines.push(format!("No line matches, but these names do:\n{}", namesakes.join("\n")));
    } else if lines.is_empty() {
        lines.push(
            "Nothing matches. Hidden and git-ignored files are searched only if path names them.".into(),
        );
    }
    if let Some(first) = unread.first() {
        lines.push(format!("[Files that could not be searched: {}, such as {first}]", unread.len()));
    }
    lines.extend(end.map(String::from));
    Ok(lines.join("\n"))
}

/// `f(x)` and `$5` are valid as regexes and seldom meant as one, so the literal text always matches too.
fn matcher(pattern: &str) -> Result<RegexMatcher, Failure> {
    let (mut builder, literal) = (RegexMatcherBuilder::new(), regex::escape(pattern));
    builder.case_smart(true).multi_line(true).crlf(true).line_terminator(Some(b'\n')).size_limit(10 << 20);
    // Alone first, since `a)(b` would be valid inside the group that joins the two.
    let is_regex = regex_syntax::ast::parse::Parser::new().parse(pattern).is_ok();
    let both = is_regex.then(|| builder.build_many(&[pattern, &literal]).ok()).flatten();
    match both.or_else(|| builder.build(&literal).ok()) {
        Some(matcher) => Ok(matcher),
        None => fail!(Invalid, "pattern is matched against one line at a time. Give a part of one line."),
    }
}

/// A glob in any letter case. With no `/` it is about the name in any folder, and a bare word is a part of one.
struct Names(GlobMatcher);

impl Names {
    fn new(glob: &str) -> Result<Self, Failure> {
        let whole = match glob.trim_start_matches("./") {
            "" => "**".into(),
            folder if folder.ends_with('/') => format!("{folder}**"),
            path if path.contains('/') => path.into(),
            name if name.contains(['*', '?', '[', '{']) => format!("**/{name}"),
            word => format!("**/*{word}*"),
        };
        match GlobBuilder::new(&whole).case_insensitive(true).literal_separator(true).build() {
            Ok(glob) if whole.len() <= 1024 => Ok(Self(glob.compile_matcher())),
            _ => fail!(Invalid, "glob is not valid. Give one such as *.md, src/**/*.rs or *.{{js,ts}}."),
        }
    }

    /// A path may be meant from the folder that is searched, or as a call would name it.
    fn cover(&self, paths: [&Path; 2]) -> bool {
        paths.iter().any(|path| self.0.is_match(path))
    }
}

struct Search<'a> {
    place: &'a Place,
    matcher: Option<RegexMatcher>,
    lines: Vec<String>,
    bytes: usize,
    documents: usize,
    unread: Vec<String>,
}

impl Search<'_> {
    fn is_full(&self) -> bool {
        self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES
    }

    fn add(&mut self, line: String) {
        self.bytes += line.len() + 1;
        self.lines.push(line);
    }

    fn file(&mut self, path: &Path) -> Result<(), Failure> {
        let (files, name) = (&self.place.files, shown(&self.place.base.join(path)));
        let Some(matcher) = self.matcher.clone() else {
            self.add(name);
            return Ok(());
        };
        let admit = |media: Media| {
            if documents::media_named(path) != Some(media) {
                fail!(NotSupported, "It is another kind of archive.");
            }
            self.documents += 1;
            if self.documents > MAX_DOCUMENTS {
                fail!(TooLarge, "There are too many documents.");
            }
            Ok(())
        };
        let opened = contents(files, path, admit);
        let sink = sinks::Lossy(|number, line| {
            let at = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
            self.add(format!("{name}:{number}: {}", super::excerpt(line, at, LINE_BYTES).trim()));
            Ok(!self.is_full())
        });
        let mut searcher = SearcherBuilder::new();
        let searched = match opened {
            Ok(Contents::Text(text)) => {
                searcher.build().search_slice(&matcher, text.body.as_bytes(), sink).is_ok()
            }
            Ok(Contents::Long(file)) => {
                let mut searcher = searcher.heap_limit(Some(documents::MAX_BYTES)).build();
                searcher.search_reader(&matcher, Stoppable(files, file), sink).is_ok()
            }
            Ok(Contents::Image(_)) => true,
            Err(failure) => failure.code == Code::NotSupported,
        };
        self.unread.extend((!searched).then_some(name));
        files.still_wanted()
    }
}

struct Stoppable<'a, R>(&'a Workspace, R);

impl<R: Read> Read for Stoppable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.still_wanted().map_err(|stopped| io::Error::other(stopped.message))?;
        self.1.read(buffer)
    }
}
