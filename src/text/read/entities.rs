//! Reads everything but the function bodies.

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::calls::attributes;
use super::instructions::attachment;
use super::split::{Entity, split};
use super::syntax::{self, Rule, number};
use super::tree::{Children, Node};
use super::{Reader, Result, Scope, mistake};
use crate::ir::{
    Attachment, Attribute, Attributes, Constant, DataLayout, Function, Global, GlobalKind, Linkage, Metadata,
    Module, Parameter, Symbol, Type, TypeKind,
};
use crate::text::names::{self, as_number, is_number};
use crate::text::tokens::{block_addresses, offset_in, references, tokens};

/// The words before a function's result type that are no attributes of the result.
const LINKAGE_WORDS: [&str; 18] = [
    "private",
    "internal",
    "external",
    "linkonce_odr",
    "weak_odr",
    "available_externally",
    "weak",
    "linkonce",
    "common",
    "appending",
    "extern_weak",
    "dso_local",
    "dso_preemptable",
    "default",
    "hidden",
    "protected",
    "dllimport",
    "dllexport",
];

/// A name for a type that is no struct is spelled out wherever it is used. Such names may build on each other.
const LONGEST_ALIAS: usize = 1000;

/// A module, and the places in its text that printing may change.
#[derive(Default)]
pub struct Outline<'s> {
    /// From the first entity to the last.
    pub text: &'s str,
    pub module: Module,
    pub scope: Scope<'s>,
    pub definitions: Vec<Definition<'s>>,
    /// The string of `target triple`.
    pub triple: Option<&'s str>,
    /// The number after each variable's `align`, or an empty slice where `, align N` can go.
    pub alignments: FxHashMap<Symbol, &'s str>,
    pub use_list_orders: Vec<&'s str>,
    /// The number of the next global that has the empty name.
    next_global_number: u32,
}

/// A function whose body is still text.
pub struct Definition<'s> {
    pub text: &'s str,
    pub header: Function,
    /// With its braces.
    pub body: &'s str,
    pub(super) parameter_names: Vec<Option<&'s str>>,
    /// The blocks that a `blockaddress` names.
    pub(super) taken_addresses: Vec<&'s str>,
}

/// What an entity that may name any other contributes.
enum Item<'s> {
    Global(Symbol, Global, Option<&'s str>),
    Definition(Global, Box<Definition<'s>>),
    IntegerTuple(u32, Vec<Constant>),
    Nothing,
}

pub fn read_outline(text: &str) -> Result<'_, Outline<'_>> {
    let split = split(text)?;
    let mut outline = Outline { text: split.text, ..Outline::default() };
    outline.module.typed_pointers = split.typed_pointers;
    split.entities.iter().try_for_each(|entity| outline.declare(entity))?;
    outline.read_types(&split.entities)?;

    let reader = outline.reader();
    let items = split.entities.par_iter().map(|entity| reader.item(entity));
    let items: Vec<_> = items.filter(|item| !matches!(item, Ok(Item::Nothing))).collect();
    outline.definitions.reserve(items.iter().filter(|item| matches!(item, Ok(Item::Definition(..)))).count());
    for item in items {
        outline.add(item?);
    }
    outline.mark_block_addresses(text)?;
    let first_node = split.entities.iter().find(|entity| entity.first_token.starts_with('!'));
    let metadata = first_node.map_or("", |node| &text[offset_in(text, node.text)..]);
    outline.module.is_position_independent = memmem::find(metadata.as_bytes(), b"!\"PIC Level\"")
        .is_some_and(|start| tokens(&metadata[start..]).nth(3) != Some("0"));
    if memmem::find(metadata.as_bytes(), b"!\"SemanticInterposition\", i32 1").is_some() {
        outline.allow_interposition(&split.entities);
    }
    Ok(outline)
}

impl<'s> Outline<'s> {
    pub fn reader(&self) -> Reader<'_> {
        Reader { module: &self.module, scope: &self.scope }
    }

    /// Notes the name that `entity` defines, and reads it if others depend on what it says.
    fn declare(&mut self, entity: &Entity<'s>) -> Result<'s, ()> {
        let name = match entity.first_token {
            "define" | "declare" => {
                references(entity.text).find(|token| token.starts_with('@')).unwrap_or_default()
            }
            "target" => return self.read_target(syntax::parse(Rule::target_entity, entity.text)?.root()),
            "attributes" => {
                let tree = syntax::parse(Rule::attribute_group, entity.text)?;
                let mut parts = tree.root().children();
                let name = Symbol::new(parts.required().as_str()).as_str();
                let group = self.module.attribute_groups.entry(name).or_default();
                *group = group.iter().chain(attributes(parts.required()).iter()).collect();
                return Ok(());
            }
            "uselistorder" | "uselistorder_bb" => {
                self.use_list_orders.push(entity.text);
                return Ok(());
            }
            name => name,
        };
        let is_new = match name.split_at_checked(1) {
            Some(("@", digits)) if digits == "\"\"" || is_number(digits) => {
                let own = if is_number(digits) { number(digits)? } else { self.next_global_number };
                self.next_global_number = own.saturating_add(1);
                self.scope.globals.insert(Symbol::new("\"\""));
                self.scope.globals.insert(Symbol::new(&own.to_string()))
            }
            Some(("@", _)) => self.scope.globals.insert(names::symbol(name)),
            Some(("%", _)) => {
                self.scope.type_spellings.insert(name);
                self.scope.type_initials |= name.as_bytes().get(1).map_or(0, |initial| 1 << initial);
                self.module.structs.insert(names::symbol(name), None).is_none()
            }
            Some(("!", digits)) if is_number(digits) => {
                self.module.access_types.add(entity.text);
                self.scope.metadata.insert(number(digits)?)
            }
            Some(("!", _)) => {
                self.module.named_metadata.push(name[1..].to_owned());
                true
            }
            _ => true,
        };
        if is_new { Ok(()) } else { mistake(name, format!("`{name}` is defined twice")) }
    }

    fn read_target(&mut self, node: Node<'_, 's>) -> Result<'s, ()> {
        let mut parts = node.children();
        let (key, string) = (parts.required().as_str(), parts.required().as_str());
        let value = string.trim_matches('"');
        if key == "triple" {
            (self.triple, self.module.triple) = (Some(string), Some(value.to_owned()));
        } else {
            self.module.layout = DataLayout::parse(value)
                .or_else(|part| mistake(part, "this part of the data layout is malformed"))?;
            self.scope.layout = value.to_owned();
            self.scope.program_space = self.reader().layout_space("P");
        }
        Ok(())
    }

    fn read_types(&mut self, entities: &[Entity<'s>]) -> Result<'s, ()> {
        for entity in entities.iter().filter(|entity| entity.first_token.starts_with('%')) {
            let tree = syntax::parse(Rule::type_entity, entity.text)?;
            let mut parts = tree.root().children();
            let name = names::symbol(parts.required().as_str());
            let Some(body) = parts.next().map(|body| self.reader().ty(body)).transpose()? else { continue };
            if !matches!(body.kind(), TypeKind::Struct { .. }) {
                if body.to_string().len() > LONGEST_ALIAS {
                    let cause =
                        format!("only a struct may be named if it takes over {LONGEST_ALIAS} characters");
                    return mistake(entity.first_token, cause);
                }
                self.scope.aliases.insert(name, body);
            }
            self.module.structs.insert(name, Some(body));
        }
        Ok(())
    }

    fn add(&mut self, item: Item<'s>) {
        match item {
            Item::Global(name, global, alignment) => {
                self.module.globals.insert(name, global);
                self.alignments.extend(alignment.map(|place| (name, place)));
            }
            Item::Definition(global, definition) => {
                self.module.globals.insert(definition.header.name, global);
                self.definitions.push(*definition);
            }
            Item::IntegerTuple(number, integers) => _ = self.module.integer_tuples.insert(number, integers),
            Item::Nothing => {}
        }
    }

    fn mark_block_addresses(&mut self, text: &'s str) -> Result<'s, ()> {
        let addresses = block_addresses(text);
        if addresses.is_empty() {
            return Ok(());
        }
        let mut definitions: FxHashMap<_, _> =
            self.definitions.iter_mut().map(|definition| (definition.header.name, definition)).collect();
        for (function, block) in addresses {
            match definitions.get_mut(&names::symbol(function)) {
                Some(definition) => definition.taken_addresses.push(block),
                None => return mistake(function, format!("`{function}` is no function with a body")),
            }
        }
        Ok(())
    }

    /// Under the module flag `SemanticInterposition`, any global that is not `dso_local` may be replaced.
    fn allow_interposition(&mut self, entities: &[Entity<'s>]) {
        for entity in entities {
            let name = tokens(entity.text).find(|token| token.starts_with('@')).map(names::symbol);
            let is_global = entity.text.starts_with('@') || entity.first_token == "define";
            let is_local =
                tokens(entity.text).take(8).any(|word| matches!(word, "dso_local" | "hidden" | "protected"));
            if let Some(global) =
                name.filter(|_| is_global && !is_local).and_then(|name| self.module.globals.get_mut(&name))
                && matches!(global.linkage, Linkage::External | Linkage::Equivalent)
            {
                global.linkage = Linkage::Replaceable;
            }
        }
    }
}

impl Reader<'_> {
    fn item<'s>(self, entity: &Entity<'s>) -> Result<'s, Item<'s>> {
        let parse = |rule, text| {
            let tree = syntax::parse(rule, text)?;
            self.scope.check_names(tree.tokens.iter().copied()).map(|()| tree)
        };
        match entity.first_token {
            "define" if !entity.last_part.starts_with('{') => {
                parse(Rule::header, entity.text)?;
                mistake(entity.last_part, "a definition ends with its body in braces")
            }
            "define" => {
                let header = &entity.text[..offset_in(entity.text, entity.last_part)];
                let (global, header, parameter_names) =
                    self.header(parse(Rule::header, header)?.root().children())?;
                let (text, body, taken_addresses) = (entity.text, entity.last_part, Vec::new());
                Ok(Item::Definition(
                    global,
                    Box::new(Definition { text, header, body, parameter_names, taken_addresses }),
                ))
            }
            "declare" => {
                let (global, header, _) = self.header(parse(Rule::header, entity.text)?.root().children())?;
                Ok(Item::Global(header.name, global, None))
            }
            "target" | "attributes" => Ok(Item::Nothing),
            first => match first.as_bytes()[0] {
                b'%' => Ok(Item::Nothing),
                b'@' => self.global(parse(Rule::global_entity, entity.text)?.root().children()),
                b'!' if is_plain_node(entity) => {
                    self.scope.check_names(references(entity.last_part)).map(|()| Item::Nothing)
                }
                b'!' => {
                    let tree = parse(Rule::metadata_entity, entity.text)?;
                    let (Some(name), Some(tuple)) =
                        (as_number(&first[1..]), tree.root().children().optional(Rule::integer_tuple))
                    else {
                        return Ok(Item::Nothing);
                    };
                    let integers = tuple.children().map(|integer| self.typed_constant(integer));
                    Ok(Item::IntegerTuple(name, integers.collect::<Result<'_, _>>()?))
                }
                _ => parse(Rule::other_entity, entity.text).map(|_| Item::Nothing),
            },
        }
    }

    /// Returns the names of the parameters too.
    fn header<'s>(self, mut parts: Children<'_, 's>) -> Result<'s, (Global, Function, Vec<Option<&'s str>>)> {
        let mut is_absolute = false;
        while let Some(attached) = parts.optional(Rule::attachment) {
            is_absolute |= marks_absolute_symbol(attached);
        }
        let prefix_node = parts.required();
        let (prefix_text, prefix) = (prefix_node.as_str(), self.prefix(prefix_node)?);
        let result = self.ty(parts.required())?;
        let name = names::symbol(parts.required().as_str());
        let (mut parameters, mut parameter_names) = (Vec::new(), Vec::new());
        while let Some(parameter) = parts.optional(Rule::parameter) {
            let mut parts = parameter.children();
            let ty = self.value_type(parts.required())?;
            parameters.push(Parameter { name: None, ty, attributes: attributes(parts.required()) });
            parameter_names.push(parts.next().map(|name| name.as_str()));
        }
        let variadic = parts.optional(Rule::dots).is_some();

        let suffix = parts.required();
        let suffix_text = suffix.as_str();
        let (mut own, mut subprogram) = (Vec::new(), None);
        for part in suffix.children() {
            match part.as_rule() {
                Rule::function_data => _ = self.typed_constant(part.children().required())?,
                Rule::attribute => match self.module.attribute_groups.get(part.as_str()) {
                    Some(group) => own.extend(group.iter()),
                    None => own.push(Attribute::new(part.as_str())),
                },
                Rule::attachment => {
                    if let Attachment { kind, node: Metadata::Numbered(number) } = attachment(part)
                        && kind.as_str() == "dbg"
                    {
                        subprogram = Some(number);
                    }
                }
                _ => {}
            }
        }
        let attributes: Attributes = own.into_iter().collect();
        let result_attributes =
            prefix.attributes.iter().copied().filter(|word| !LINKAGE_WORDS.contains(&word.name)).collect();
        let types = parameters.iter().map(|parameter| parameter.ty).collect();
        let kind = GlobalKind::Function {
            signature: Type::new(TypeKind::Function { result, parameters: types, variadic }),
            attributes,
            result_attributes,
            parameter_attributes: parameters.iter().map(|parameter| parameter.attributes).collect(),
            has_subprogram: subprogram.is_some(),
        };
        let header = Function {
            name,
            prefix: prefix_text.to_owned(),
            convention: prefix.convention,
            result,
            result_attributes,
            parameters,
            variadic,
            suffix: suffix_text.to_owned(),
            attributes,
            subprogram,
            insts: Default::default(),
            blocks: Default::default(),
            layout: Vec::new(),
            use_list_orders: Vec::new(),
        };
        let linkage = if is_absolute { Linkage::MaybeAbsent } else { linkage(&prefix.attributes) };
        Ok((Global { linkage, kind }, header, parameter_names))
    }

    fn global<'s>(self, mut parts: Children<'_, 's>) -> Result<'s, Item<'s>> {
        let name = names::symbol(parts.required().as_str());
        let prefix = self.prefix(parts.required())?;
        let mut linkage = linkage(&prefix.attributes);
        let Some(variable) = parts.optional(Rule::variable) else {
            return Ok(Item::Global(name, Global { linkage, kind: GlobalKind::Indirect }, None));
        };

        let end_of = |node: Node<'_, 's>| &node.as_str()[node.as_str().len()..];
        let mut parts = variable.children();
        let is_constant = parts.required().as_str() == "constant";
        let written = parts.required();
        let (mut place, ty) = (end_of(written), self.value_type(written)?);
        let (mut initializer, mut align, mut has_section) = (None, None, false);
        for part in parts {
            match part.as_rule() {
                Rule::alignment => {
                    (align, place) = syntax::alignment(part).map(|(bytes, at)| (Some(bytes), at))?
                }
                Rule::property => has_section |= part.as_str().starts_with("section"),
                Rule::attribute if part.as_str().starts_with(['#', '"']) => has_section = true,
                Rule::attachment if marks_absolute_symbol(part) => linkage = Linkage::MaybeAbsent,
                Rule::attachment | Rule::attribute => {}
                _ => (place, initializer) = (end_of(part), Some(self.constant(part, ty)?)),
            }
        }
        let has = |word| prefix.attributes.iter().any(|attribute| attribute.name == word);
        let kind = GlobalKind::Variable {
            ty,
            is_constant,
            initializer: initializer.filter(|_| !has("externally_initialized")),
            align,
            has_section,
            is_thread_local: has("thread_local"),
            is_unnamed: has("unnamed_addr") || has("local_unnamed_addr"),
            is_dso_local: linkage == Linkage::Local || has("dso_local"),
        };
        Ok(Item::Global(name, Global { linkage, kind }, Some(place)))
    }
}

/// Whether `entity` is a metadata node that says nothing to the optimizer and is written in the usual way.
/// Debug info has millions of these, and the splitter has checked all that the parser would.
fn is_plain_node(entity: &Entity<'_>) -> bool {
    let (name, head) =
        entity.text[..offset_in(entity.text, entity.last_part)].split_at(entity.first_token.len());
    let Some(kind) = head.strip_prefix(" = ") else { return false };
    let Some(kind) = kind.strip_prefix("distinct ").unwrap_or(kind).strip_prefix('!') else { return false };
    let is_opaque = matches!(entity.last_part.as_bytes(), [b'(', ..] | [b'{', b'!', b'0'..=b'9', ..]);
    is_opaque && is_number(&name[1..]) && kind.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn marks_absolute_symbol(node: Node<'_, '_>) -> bool {
    attachment(node).kind.as_str() == "absolute_symbol"
}

fn linkage(words: &[Attribute]) -> Linkage {
    let named = words.iter().find_map(|word| match word.name {
        "private" | "internal" => Some(Linkage::Local),
        "linkonce_odr" | "weak_odr" | "available_externally" => Some(Linkage::Equivalent),
        "weak" | "linkonce" | "common" | "appending" => Some(Linkage::Replaceable),
        "extern_weak" => Some(Linkage::MaybeAbsent),
        _ => None,
    });
    named.unwrap_or(Linkage::External)
}
