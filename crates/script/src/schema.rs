//! From a TypeScript type to a JSON Schema. Only what JSON can hold crosses a program's boundary.

use std::cell::Cell;
use std::collections::HashSet;

use oxc::ast::ast::{
    Declaration, Expression, ImportDeclarationSpecifier, Statement, TSLiteral, TSSignature, TSType,
    TSTypeName, TSTypeOperatorOperator, TSTypeParameterInstantiation,
};
use oxc::span::{GetSpan, Span};
use serde_json::{Map, Value, json};

use crate::comments::{Doc, FIELD_TAGS};
use crate::modules::Module;
use crate::places::{Problem, module_name};

const MAX_DEPTH: usize = 24;
/// Imports and exports that are followed to find one type.
const MAX_HOPS: usize = 128;
/// A few aliases can double a type again and again, so all of a program's schemas share one bound.
const MAX_PARTS: usize = 10_000;

pub struct Types<'m, 'a> {
    modules: &'m [Module<'a>],
    parts: Cell<usize>,
}

/// Where a type is written, and how deep within another it is.
#[derive(Clone, Copy)]
pub struct At {
    pub module: usize,
    pub depth: usize,
}

impl<'m, 'a> Types<'m, 'a> {
    pub fn new(modules: &'m [Module<'a>]) -> Self {
        Self { modules, parts: Cell::new(0) }
    }

    fn problem<T>(&self, at: At, offset: u32, message: impl Into<String>) -> Result<T, Problem> {
        Err(Problem::new(&self.modules[at.module].file, offset, message))
    }

    fn unsupported<T>(&self, at: At, span: Span) -> Result<T, Problem> {
        let written = span.source_text(self.modules[at.module].program.source_text);
        let advice = "use strings, numbers, booleans, null, literals, arrays, objects and unions of them";
        self.problem(
            at,
            span.start,
            format!("The type `{written:.80}` cannot cross the boundary as JSON; {advice}."),
        )
    }

    fn deeper(&self, at: At, offset: u32) -> Result<At, Problem> {
        self.parts.set(self.parts.get() + 1);
        if at.depth >= MAX_DEPTH || self.parts.get() > MAX_PARTS {
            return self.problem(
                at,
                offset,
                "This type refers to itself, or is too deep or too large; flatten it, or use `Json`.",
            );
        }
        Ok(At { depth: at.depth + 1, ..at })
    }

    pub fn of(&self, at: At, written: &TSType<'a>) -> Result<Value, Problem> {
        let at = self.deeper(at, written.span().start)?;
        Ok(match written {
            TSType::TSAnyKeyword(_) | TSType::TSUnknownKeyword(_) => json!({}),
            TSType::TSBooleanKeyword(_) => json!({ "type": "boolean" }),
            TSType::TSNullKeyword(_) => json!({ "type": "null" }),
            TSType::TSNumberKeyword(_) => json!({ "type": "number" }),
            TSType::TSStringKeyword(_) => json!({ "type": "string" }),
            TSType::TSObjectKeyword(_) => json!({ "type": "object" }),
            TSType::TSArrayType(array) => {
                json!({ "type": "array", "items": self.of(at, &array.element_type)? })
            }
            TSType::TSParenthesizedType(inner) => self.of(at, &inner.type_annotation)?,
            TSType::TSTypeOperatorType(it) if it.operator == TSTypeOperatorOperator::Readonly => {
                self.of(at, &it.type_annotation)?
            }
            TSType::TSTypeLiteral(literal) => self.object(at, &literal.members, Vec::new())?,
            TSType::TSTypeReference(it) => {
                self.named(at, &it.type_name, it.type_arguments.as_deref(), it.span)?
            }
            TSType::TSLiteralType(it) => match &it.literal {
                TSLiteral::BooleanLiteral(it) => json!({ "type": "boolean", "enum": [it.value] }),
                TSLiteral::StringLiteral(it) => json!({ "type": "string", "enum": [it.value.as_str()] }),
                TSLiteral::NumericLiteral(it) => json!({ "type": "number", "enum": [number(it.value)] }),
                TSLiteral::UnaryExpression(minus) => match &minus.argument {
                    Expression::NumericLiteral(it) => {
                        json!({ "type": "number", "enum": [number(-it.value)] })
                    }
                    _ => return self.unsupported(at, it.span),
                },
                _ => return self.unsupported(at, it.span),
            },
            TSType::TSTupleType(tuple) => {
                let items = tuple.element_types.iter().map(|item| match item.as_ts_type() {
                    Some(item) => self.of(at, item),
                    None => self.unsupported(at, item.span()),
                });
                let items: Vec<Value> = items.collect::<Result<_, _>>()?;
                json!({ "type": "array", "minItems": items.len(), "maxItems": items.len(), "prefixItems": items })
            }
            TSType::TSUnionType(union) => {
                let defined = union.types.iter().filter(|it| !matches!(it, TSType::TSUndefinedKeyword(_)));
                either(defined.map(|it| self.of(at, it)).collect::<Result<_, _>>()?)
            }
            TSType::TSIntersectionType(all) => {
                let parts: Vec<Value> =
                    all.types.iter().map(|it| self.of(at, it)).collect::<Result<_, _>>()?;
                if parts.iter().any(|part| part.get("properties").is_none()) {
                    return self.unsupported(at, all.span);
                }
                self.object(at, &[], parts)?
            }
            other => return self.unsupported(at, other.span()),
        })
    }

    fn named(
        &self,
        at: At,
        name: &TSTypeName<'a>,
        arguments: Option<&TSTypeParameterInstantiation<'a>>,
        span: Span,
    ) -> Result<Value, Problem> {
        let TSTypeName::IdentifierReference(name) = name else { return self.unsupported(at, span) };
        let (name, arguments) = (name.name.as_str(), arguments.map_or(&[][..], |it| &it.params[..]));
        if let (Some((module, declaration)), []) =
            (self.find(at.module, name, &mut HashSet::new()), arguments)
        {
            return self.declared(At { module, ..at }, declaration);
        }
        Ok(match (name, arguments) {
            ("Json", []) => json!({}),
            ("Array" | "ReadonlyArray", [item]) => json!({ "type": "array", "items": self.of(at, item)? }),
            ("Readonly", [inner]) => self.of(at, inner)?,
            ("Record", [TSType::TSStringKeyword(_), value]) => {
                json!({ "type": "object", "additionalProperties": self.of(at, value)? })
            }
            ("Partial", [inner]) => {
                let mut inner = self.of(at, inner)?;
                inner.as_object_mut().and_then(|fields| fields.remove("required"));
                inner
            }
            _ => return self.unsupported(at, span),
        })
    }

    pub fn declared(&self, at: At, declaration: &Declaration<'a>) -> Result<Value, Problem> {
        let at = self.deeper(at, declaration.span().start)?;
        match declaration {
            Declaration::TSTypeAliasDeclaration(it) if it.type_parameters.is_none() => self.of(at, &it.type_annotation),
            Declaration::TSInterfaceDeclaration(it) if it.type_parameters.is_none() => {
                let bases = it.extends.iter().map(|base| self.named(at, &base.type_name, base.type_arguments.as_deref(), base.span));
                self.object(at, &it.body.body, bases.collect::<Result<_, _>>()?)
            }
            other => self.problem(at, other.span().start, "Only an interface or a type with no parameters can cross the boundary; write one, such as a union of literals."),
        }
    }

    /// A type that a module declares, imports or passes on. Imports of types may form cycles, hence `seen`.
    fn find(
        &self,
        module: usize,
        name: &str,
        seen: &mut HashSet<(usize, String)>,
    ) -> Option<(usize, &'m Declaration<'a>)> {
        if seen.len() > MAX_HOPS || !seen.insert((module, name.into())) {
            return None;
        }
        let body = &self.modules[module].program.body;
        let is_it = |it: &&Declaration| {
            !matches!(it, Declaration::FunctionDeclaration(_)) && it.id().is_some_and(|id| id.name == name)
        };
        if let Some(declaration) = body.iter().filter_map(declaration_in).find(is_it) {
            return Some((module, declaration));
        }
        let index_of = |source: &str| (0..self.modules.len()).find(|&index| module_name(index) == source);
        body.iter().find_map(|statement| match statement {
            Statement::ImportDeclaration(import) => {
                import.specifiers.iter().flatten().find_map(|it| match it {
                    ImportDeclarationSpecifier::ImportSpecifier(it) if it.local.name == name => {
                        self.find(index_of(&import.source.value)?, &it.imported.name(), seen)
                    }
                    _ => None,
                })
            }
            Statement::ExportFromDeclaration(export) => {
                let passed = export.specifiers.iter().find(|it| it.exported.name() == name)?;
                self.find(index_of(&export.source.value)?, &passed.local.name(), seen)
            }
            Statement::ExportNamedDeclaration(export) => {
                let renamed = export.specifiers.iter().find(|it| it.exported.name() == name)?;
                self.find(module, &renamed.local.name(), seen)
            }
            Statement::ExportAllDeclaration(export) if export.exported.is_none() => {
                self.find(index_of(&export.source.value)?, name, seen)
            }
            _ => None,
        })
    }

    fn object(&self, at: At, members: &[TSSignature<'a>], bases: Vec<Value>) -> Result<Value, Problem> {
        let (mut properties, mut required, mut others) = (Map::new(), Vec::new(), json!(false));
        for base in &bases {
            properties.extend(base["properties"].as_object().cloned().unwrap_or_default());
            required.extend(base["required"].as_array().cloned().unwrap_or_default());
        }
        for member in members {
            let field = match member {
                TSSignature::TSPropertySignature(field) => field,
                TSSignature::TSIndexSignature(index) => {
                    others = self.of(at, &index.type_annotation.type_annotation)?;
                    continue;
                }
                other => return self.unsupported(at, other.span()),
            };
            let (Some(name), Some(written)) = (field.key.static_name(), &field.type_annotation) else {
                return self.problem(
                    at,
                    field.span.start,
                    "A field needs a plain name and a type, such as `text: string`.",
                );
            };
            let mut schema = self.of(at, &written.type_annotation)?;
            self.annotate(at, &Doc::before(&self.modules[at.module].program, field.span.start), &mut schema)?;
            required.retain(|other| *other != *name);
            let optional = field.optional || may_be_undefined(&written.type_annotation);
            required.extend((!optional && schema.get("default").is_none()).then(|| json!(name)));
            properties.insert(name.into(), schema);
        }
        required.sort_by_key(|name| properties.keys().position(|key| name == key));
        required.dedup();
        Ok(
            json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": others }),
        )
    }

    fn annotate(&self, at: At, doc: &Doc, schema: &mut Value) -> Result<(), Problem> {
        if let Some((offset, message)) = doc.stray(FIELD_TAGS) {
            return self.problem(at, offset, message);
        }
        if !doc.text.is_empty() {
            schema["description"] = json!(doc.text);
        }
        for name in FIELD_TAGS {
            let Some(tag) = doc.tag(name) else { continue };
            if constrain(schema, name, serde_json::from_str(&tag.value).ok()).is_none() {
                let advice = "give JSON that fits it, or remove the tag";
                return self.problem(
                    at,
                    tag.offset,
                    format!("This @{name} contradicts the field's type or its other tags; {advice}."),
                );
            }
        }
        Ok(())
    }
}

/// Applies one of a field's tags, unless it contradicts the schema.
fn constrain(schema: &mut Value, tag: &str, value: Option<Value>) -> Option<()> {
    if tag == "default" {
        schema[tag] = value.filter(|value| jsonschema::is_valid(schema, value))?;
        return Some(());
    }
    let is_number = |it: &&mut Value| it["type"] == "number" || it["type"] == "integer";
    let number = match schema.get("anyOf") {
        Some(_) => schema["anyOf"].as_array_mut()?.iter_mut().find(is_number)?,
        None => Some(schema).filter(is_number)?,
    };
    if tag == "integer" {
        number["type"] = json!("integer");
        return Some(());
    }
    number[tag] = value.filter(Value::is_number)?;
    let bound = |name: &str| number.get(name).and_then(Value::as_f64);
    bound("minimum").zip(bound("maximum")).is_none_or(|(least, most)| least <= most).then_some(())
}

/// JSON has no `undefined`, so such a field is one that may be left out.
fn may_be_undefined(written: &TSType<'_>) -> bool {
    match written {
        TSType::TSUndefinedKeyword(_) => true,
        TSType::TSUnionType(union) => union.types.iter().any(may_be_undefined),
        TSType::TSParenthesizedType(inner) => may_be_undefined(&inner.type_annotation),
        _ => false,
    }
}

pub fn declaration_in<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    }
}

fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { json!(value as i64) } else { json!(value) }
}

/// Literals of one type become one list of choices.
fn either(mut schemas: Vec<Value>) -> Value {
    match &schemas[..] {
        [] => json!({ "type": "null" }),
        [_] => schemas.remove(0),
        [first, ..] if schemas.iter().all(|it| it["enum"].is_array() && it["type"] == first["type"]) => {
            let choices: Vec<&Value> =
                schemas.iter().filter_map(|it| it["enum"].as_array()).flatten().collect();
            json!({ "type": first["type"], "enum": choices })
        }
        _ => json!({ "anyOf": schemas }),
    }
}
