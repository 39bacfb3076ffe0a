//! Derives a manifest from a program's types and structured comments.

use kernel::artifact::{
    DEFAULT_FILE, Declared, Editor, Export, Function, Kind, Manifest, Visibility, is_name,
};
use kernel::program::StateScope;
use oxc::ast::ast::{
    Declaration, Expression, FormalParameters, Statement, TSType, TSTypeAnnotation, TSTypeName,
};
use oxc::span::GetSpan;
use serde_json::{Value, json};

use crate::comments::{Doc, FUNCTION_TAGS, ROLES, STATE_TAGS, Tag};
use crate::modules::Module;
use crate::places::{Checked, Problem, none_of};
use crate::schema::{At, Types, declaration_in};

const MAX_DECLARED: usize = 128;

struct Describer<'m, 'a> {
    modules: &'m [Module<'a>],
    types: Types<'m, 'a>,
    manifest: Manifest,
    /// Each with its key and the offset of its tag.
    converters: Vec<(String, Export, u32)>,
}

struct Signature<'s, 'a> {
    name: &'s str,
    params: &'s FormalParameters<'a>,
    returns: Option<&'s TSTypeAnnotation<'a>>,
}

/// The kind is left as `Tools`: only the compiled entry shows whether it has a default export.
pub fn manifest(modules: &[Module<'_>]) -> Checked<Manifest> {
    let (types, manifest) = (Types::new(modules), Manifest::new(Kind::Tools));
    let (mut this, mut problems) =
        (Describer { modules, types, manifest, converters: Vec::new() }, Vec::new());
    for (index, Module { file, program, .. }) in modules.iter().enumerate() {
        let mut taken = Vec::new();
        for statement in &program.body {
            let doc = Doc::before(program, statement.span().start);
            taken.extend(doc.tags.iter().map(|tag| tag.offset));
            problems.extend(this.statement(index, statement, &doc).err());
            if file != DEFAULT_FILE {
                this.manifest.outline.extend(outline(file, program.source_text, statement));
            }
        }
        for doc in program.comments.iter().map(|comment| Doc::of(program, comment)) {
            let Some(tag) = ROLES
                .iter()
                .find_map(|role| doc.tag(role))
                .filter(|_| doc.text.is_empty() || doc.tags.len() > 1)
            else {
                continue;
            };
            if taken.binary_search(&tag.offset).is_err() {
                let message = format!(
                    "@{} is in the wrong place; put it in a /** … */ comment right before an export at the top of the file.",
                    tag.name
                );
                problems.push(Problem::new(file, tag.offset, message));
            }
        }
    }
    for (key, export, offset) in this.converters {
        match this.manifest.state.iter_mut().find(|state| state.key == key && state.convert.is_none()) {
            Some(state) => state.convert = Some(export),
            None => problems.push(Problem::new(
                &export.file,
                offset,
                format!("No `@state {key}` is left for this to convert; declare it, and convert it once."),
            )),
        }
    }
    none_of(problems).map(|()| this.manifest)
}

/// A comment that was meant to declare something, and does not.
fn roleless<'d, 'a>(doc: &'d Doc<'a>) -> Option<(&'d Tag<'a>, String)> {
    if let Some((tag, role)) = doc.tags.iter().find_map(|tag| Some((tag, tag.misspelt_role()?))) {
        return Some((tag, format!("Unknown tag @{}; write @{role}.", tag.name)));
    }
    let lacks = |tags: &[&str], role: &str| {
        let tag = doc.tags.iter().find(|tag| tag.is_one_of(tags))?;
        Some((tag, format!("@{} needs `{role}` in the same comment.", tag.name)))
    };
    lacks(&["expose", "needs"], "@managed ID")
        .or_else(|| lacks(&["scope", "visibility", "edit"], "@state KEY"))
}

fn outline(file: &str, text: &str, statement: &Statement<'_>) -> Option<String> {
    if declaration_in(statement).is_none() && !matches!(statement, Statement::ExportDefaultDeclaration(_)) {
        return None;
    }
    let (before, rest) = text.split_at(statement.span().start as usize);
    let first = rest.lines().next()?.trim_end_matches([' ', '{']);
    Some(format!("{file}:{}: {first:.200}", before.matches('\n').count() + 1))
}

fn signature<'s, 'a>(statement: &'s Statement<'a>) -> Option<Signature<'s, 'a>> {
    let Statement::ExportDeclaration(export) = statement else { return None };
    let (name, params, returns) = match &export.declaration {
        Declaration::FunctionDeclaration(it) if !it.generator => {
            (it.id.as_ref()?.name.as_str(), &it.params, &it.return_type)
        }
        Declaration::VariableDeclaration(all) => {
            let first = all.declarations.first()?;
            let name = first.id.get_binding_identifier()?.name.as_str();
            match first.init.as_ref()? {
                Expression::ArrowFunctionExpression(it) => (name, &it.params, &it.return_type),
                Expression::FunctionExpression(it) => (name, &it.params, &it.return_type),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(Signature { name, params, returns: returns.as_deref() })
}

impl<'a> Describer<'_, 'a> {
    fn statement(&mut self, module: usize, statement: &Statement<'a>, doc: &Doc) -> Result<(), Problem> {
        let (file, at) = (&self.modules[module].file, At { module, depth: 0 });
        let wrong = |tag: &Tag, message: String| Problem::new(file, tag.offset, message);
        let mut roles = doc.tags.iter().filter(|tag| tag.is_one_of(ROLES));
        let Some(tag) = roles.next() else {
            return roleless(doc).map_or(Ok(()), |(tag, message)| Err(wrong(tag, message)));
        };
        if let Some(other) = roles.next() {
            return Err(wrong(other, format!("@{} contradicts @{}; keep one.", other.name, tag.name)));
        }
        let role = tag.name.to_lowercase();
        let known: &[&str] = match &*role {
            "managed" => FUNCTION_TAGS,
            "state" => STATE_TAGS,
            "settings" => &["settings", "version"],
            _ => &["convert"],
        };
        if let Some((offset, message)) = doc.stray(known) {
            return Err(Problem::new(file, offset, message));
        }
        if !is_name(&tag.value) {
            return Err(wrong(
                tag,
                format!("@{role} takes one name: a letter, then up to 63 letters, digits, `_`, `-` or `.`."),
            ));
        }
        if self.manifest.functions.len() + self.manifest.state.len() >= MAX_DECLARED {
            return Err(wrong(
                tag,
                format!("A program may declare {MAX_DECLARED} functions and states; split it."),
            ));
        }
        let function = || {
            signature(statement).ok_or_else(|| wrong(tag, format!("@{role} belongs before an exported function, such as `export function f(input: {{ text: string }})`.")))
        };
        let duplicate = || Err(wrong(tag, format!("Duplicate id {}; give each its own.", tag.value)));
        match &*role {
            "managed" if self.manifest.functions.iter().any(|it| it.id == tag.value) => return duplicate(),
            "managed" => self.manifest.functions.push(self.function(at, &tag.value, doc, &function()?)?),
            "convert" => {
                let export = Export { file: file.clone(), name: function()?.name.into() };
                self.converters.push((tag.value.clone(), export, tag.offset));
            }
            _ if self.manifest.state.iter().any(|it| it.key == tag.value) => return duplicate(),
            _ if role == "settings" && self.manifest.state.iter().any(|it| it.settings) => {
                return Err(wrong(tag, "A program has one @settings; put these fields in the other.".into()));
            }
            _ => {
                let Some(declaration) = declaration_in(statement) else {
                    return Err(wrong(tag, format!("@{role} belongs before an interface or a type.")));
                };
                self.manifest.state.push(declared(file, tag, doc, self.types.declared(at, declaration)?)?);
            }
        }
        Ok(())
    }

    fn function(
        &self,
        at: At,
        id: &str,
        doc: &Doc,
        signature: &Signature<'_, 'a>,
    ) -> Result<Function, Problem> {
        let (file, Signature { name, params, returns }) = (&self.modules[at.module].file, signature);
        let mut needs: Vec<String> = doc.all("needs").flat_map(Tag::words).map(Into::into).collect();
        needs.sort();
        needs.dedup();
        if let Some(pure) = doc.tag("pure").filter(|_| !needs.is_empty()) {
            return Err(Problem::new(file, pure.offset, "@pure contradicts @needs; remove one."));
        }
        let input = match params.items.first().map(|first| &first.type_annotation) {
            None => Some(json!({ "type": "object", "properties": {}, "additionalProperties": false })),
            Some(written) => written.as_ref().map(|it| self.types.of(at, &it.type_annotation)).transpose()?,
        };
        let plain = params.items.len() <= 2 && params.rest.is_none();
        let second =
            params.items.get(1).and_then(|it| it.type_annotation.as_ref()).map(|it| &it.type_annotation);
        let takes_host = second.is_none_or(|it| {
            matches!(it, TSType::TSTypeReference(_) | TSType::TSImportType(_) | TSType::TSAnyKeyword(_))
        });
        let Some(input) = input.filter(|input| plain && takes_host && input["type"] == "object") else {
            let message = "A managed function takes one typed object, and may take the host after it: `(input: { text: string }, host: Calls)`.";
            return Err(Problem::new(file, params.span.start, message));
        };
        let mut returned = returns.map(|it| &it.type_annotation);
        if let Some(TSType::TSTypeReference(it)) = returned
            && matches!(&it.type_name, TSTypeName::IdentifierReference(name) if name.name == "Promise")
        {
            returned = it.type_arguments.as_ref().and_then(|it| it.params.first());
        }
        let output = match returned {
            None => json!({}),
            Some(TSType::TSVoidKeyword(_)) => json!({ "type": "null" }),
            Some(written) => self.types.of(at, written)?,
        };
        Ok(Function {
            id: id.into(),
            description: doc.text.clone(),
            input,
            output,
            surfaces: choices(file, doc, "expose", "model, workbench and blueprint")?,
            needs,
            export: Some(Export { file: file.clone(), name: (*name).into() }),
        })
    }
}

fn choices<T: serde::de::DeserializeOwned + PartialEq>(
    file: &str,
    doc: &Doc,
    name: &str,
    known: &str,
) -> Result<Vec<T>, Problem> {
    let mut chosen = Vec::new();
    for tag in doc.all(name) {
        let words: Vec<Option<T>> =
            tag.words().map(|word| kernel::from_name(&word.to_lowercase()).ok()).collect();
        if words.is_empty() || words.contains(&None) {
            return Err(Problem::new(
                file,
                tag.offset,
                format!("@{name} takes {known}, and {:?} is not that.", tag.value),
            ));
        }
        chosen.extend(words.into_iter().flatten());
    }
    Ok(chosen)
}

fn declared(file: &str, tag: &Tag, doc: &Doc, schema: Value) -> Result<Declared, Problem> {
    let settings = tag.name.eq_ignore_ascii_case("settings");
    let wrong =
        |name: &str, message: &str| Err(Problem::new(file, doc.tag(name).unwrap_or(tag).offset, message));
    let scope = match choices(file, doc, "scope", "agent, mind or conversation")?[..] {
        [] => StateScope::Agent,
        [scope] if scope != StateScope::Run => scope,
        _ => return wrong("scope", "@scope takes one of agent, mind and conversation."),
    };
    let visibility = match choices(file, doc, "visibility", "private, owner or model")?[..] {
        [] => Visibility::Owner,
        [visibility] => visibility,
        _ => {
            return wrong("visibility", "These contradict each other; keep one of private, owner and model.");
        }
    };
    let mut editors = choices(file, doc, "edit", "program and owner")?;
    if visibility == Visibility::Private && editors.contains(&Editor::Owner) {
        return wrong("edit", "`@edit owner` contradicts `@visibility private`; change one.");
    }
    if editors.is_empty() {
        editors.extend((!settings).then_some(Editor::Program));
        editors.extend((visibility != Visibility::Private).then_some(Editor::Owner));
    }
    let Some(version) = doc.tag("version").map_or(Some(1), |it| it.value.parse().ok()).filter(|it| *it > 0)
    else {
        return wrong("version", "@version takes a whole number from 1.");
    };
    if settings && schema["required"].as_array().is_none_or(|required| !required.is_empty()) {
        return wrong(
            "settings",
            "Settings are an object in which each field has a @default or is optional.",
        );
    }
    let (key, purpose) = (tag.value.clone(), doc.text.clone());
    Ok(Declared { key, purpose, scope, schema, version, visibility, editors, settings, convert: None })
}
