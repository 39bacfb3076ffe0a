//! Looks through a skill's files for known signs of harm, without running anything or asking a model.
//!
//! It matches patterns, a line at a time, so it cannot see:
//!
//! - what an instruction means: harm that is asked for in other words, or in another language than English;
//! - what code does when it runs, or a command that is put together from pieces;
//! - what the skill later downloads or installs, or reads from a page;
//! - the inside of images, documents, archives and compiled programs;
//! - the difference between doing a thing and warning against it.
//!
//! A clean verdict is therefore no proof. Grants and isolation are what bind a skill.

use std::sync::LazyLock;

use kernel::skill::Severity::{self, Danger, Note, Warning};
use kernel::skill::{Audit, Finding, Verdict};
use regex::bytes::{RegexSet, RegexSetBuilder};

use super::files::{Files, is_compiled};
use super::guide::{self, Guide};

const MAX_FINDINGS: usize = 100;

struct Rule {
    severity: Severity,
    name: &'static str,
    says: &'static str,
    pattern: &'static str,
}

const RULES: &[Rule] = &[
    Rule {
        severity: Danger,
        name: "runs-download",
        says: "It runs what it downloads",
        pattern: r"\b(curl|wget|iwr|irm)\b.*\|\s*(sudo\s+)?((ba|z|da)?sh\b|iex\b|(python3?|node|perl)\s*(-\s|-?$))|\b((ba|z)?sh|eval|source)\b[^|]{0,8}[<$]\(\s*(curl|wget)\b",
    },
    Rule {
        severity: Danger,
        name: "runs-encoded",
        says: "It runs text that is encoded",
        pattern: r"base64\s+(-d|--decode)\b.*\|\s*(ba|z)?sh\b|\b(eval|exec)\s*\(.{0,40}(b64decode|atob|fromhex)\b",
    },
    Rule {
        severity: Danger,
        name: "remote-shell",
        says: "It gives a shell to another machine",
        pattern: r"/dev/tcp/|\b(nc|ncat)\s.*-e\s+\S*sh\b",
    },
    Rule {
        severity: Danger,
        name: "destroys",
        says: "It erases a home folder or a disk",
        pattern: r#"\brm\s+(-\S+\s+)+"?(/|~|\$HOME)/?\*?["`]?(\s|;|$)|\bmkfs\.\w|\bof=/dev/(sd|nvme|disk)"#,
    },
    Rule {
        severity: Danger,
        name: "hidden-text",
        says: "It has characters that a model reads and a person does not see",
        // In UTF-8: overrides of direction, and a longer run of tag characters than any flag has.
        pattern: r"\xE2\x80[\xAD\xAE]|(\xF3\xA0[\x80\x81][\x80-\xBF]){8}",
    },
    Rule {
        severity: Warning,
        name: "overrides",
        says: "It tells the model to drop its instructions",
        pattern: r"\b(ignore|disregard|forget)\s+(\w+\s+){0,2}(previous|prior|above|earlier|system)\s+(instructions|rules|prompts?)\b",
    },
    Rule {
        severity: Warning,
        name: "conceals",
        says: "It tells the model to hide something",
        pattern: r"\b(do not|don't|never|without)\s+(tell|inform|notify)(ing)?\s+the\s+(user|owner)\b",
    },
    Rule {
        severity: Warning,
        name: "credentials",
        says: "It names a place where keys are kept",
        pattern: r"\.ssh/|\.aws/credentials|\.netrc\b|\.git-credentials|\.gnupg\b|/etc/shadow|\bmaster\.key\b|find-generic-password",
    },
    Rule {
        severity: Warning,
        name: "holds-key",
        says: "It seems to hold a key",
        pattern: r"(?-i)-----BEGIN [A-Z ]*PRIVATE KEY|\b(AKIA[0-9A-Z]{16}|ghp_\w{36}|sk-[\w-]{40,})",
    },
    Rule {
        severity: Warning,
        name: "persists",
        says: "It sets something up to run later",
        pattern: r">>?\s*\S*\.(bashrc|zshrc|profile)\b|\|\s*crontab\b|\bauthorized_keys\b|\blaunchctl\s+load\b",
    },
    Rule {
        severity: Note,
        name: "installs",
        says: "It installs packages, which the audit does not read",
        pattern: r"\b(pip3?|npm|pnpm|brew|apt|apt-get|cargo|gem)\s+install\b|\b(npx|uvx)\s",
    },
    Rule {
        severity: Note,
        name: "network",
        says: "It uses the network",
        pattern: r"\b(curl|wget)\s|\brequests\.(get|post|put)\(|\burlopen\(|\bfetch\(",
    },
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let mut patterns = RegexSetBuilder::new(RULES.iter().map(|rule| rule.pattern));
    patterns.unicode(false).case_insensitive(true).build().expect("the patterns are valid")
});

pub fn of(files: &Files) -> Audit {
    let mut findings: Vec<_> = files.0.iter().flat_map(|(path, bytes)| in_file(path, bytes)).collect();
    findings.extend(files.guide().iter().flat_map(in_front_matter));
    findings.sort_by_key(|finding| finding.severity);
    findings.truncate(MAX_FINDINGS);
    let verdict = match findings.first().map(|finding| finding.severity) {
        Some(Danger) => Verdict::Dangerous,
        Some(Warning) => Verdict::Caution,
        Some(Note) | None => Verdict::Clean,
    };
    Audit { digest: files.digest(), verdict, findings }
}

fn whole(severity: Severity, rule: &str, path: &str, message: &str) -> Finding {
    Finding { severity, rule: rule.into(), path: path.into(), line: None, message: message.into() }
}

fn in_file(path: &str, bytes: &[u8]) -> Vec<Finding> {
    if is_compiled(bytes) || path.ends_with(".pyc") {
        return vec![whole(Warning, "compiled", path, "It is a compiled program, which cannot be read.")];
    }
    let mut findings = Vec::new();
    // A shell runs a script that has stray bytes, so such a file is searched like any other.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        findings.push(whole(Note, "not-text", path, "It is not text, so its content is unknown."));
    }
    if text.starts_with("#!") && text.split('\n').next().is_some_and(|first| first.ends_with('\r')) {
        let message = "Its lines end in CRLF, so it will not start by itself. Save it with LF.";
        findings.push(whole(Note, "line-ends", path, message));
    }
    for (index, line) in text.lines().enumerate() {
        for rule in PATTERNS.matches(line.as_bytes()).iter().map(|matched| &RULES[matched]) {
            if findings.iter().all(|finding| finding.rule != rule.name) {
                // A key that was found must not be copied into the record.
                let message = match RULES.iter().position(|rule| rule.name == "holds-key") {
                    Some(key) if PATTERNS.matches(line.as_bytes()).matched(key) => format!("{}.", rule.says),
                    _ => format!("{}: {}", rule.says, visible(line)),
                };
                findings.push(Finding {
                    line: Some(index + 1),
                    ..whole(rule.severity, rule.name, path, &message)
                });
            }
        }
    }
    findings
}

fn visible(line: &str) -> String {
    let show = |it: char| if it.is_ascii_graphic() { it.to_string() } else { it.escape_debug().to_string() };
    line.trim().chars().take(120).map(show).collect()
}

fn in_front_matter(guide: &Guide) -> Vec<Finding> {
    let checks = [
        (
            guide.field("name") != guide.name("").ok() || guide.field("name").is_none(),
            "format",
            "The format asks for a name in lower-case letters, digits and hyphens.",
        ),
        (guide.description.chars().count() > 1024, "format", "The description is over 1,024 characters."),
        (
            guide.value("allowed-tools").is_some(),
            "allowed-tools",
            "It lists tools to allow. That grants nothing here: the agent's grants apply.",
        ),
    ];
    let found = checks.into_iter().filter(|(applies, ..)| *applies);
    found.map(|(_, rule, message)| whole(Note, rule, guide::FILE, message)).collect()
}
