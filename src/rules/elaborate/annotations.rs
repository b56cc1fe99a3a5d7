//! The types that are written after a colon.

use super::{Elaborator, Named, is_type_name};
use crate::ir::{Bits, FloatKind, Symbol};
use crate::rules::infer::{Derivation, ShapeFacts, Sort, TypeFacts};
use crate::rules::scope::Scope;
use crate::rules::syntax::{Checked, Form, Node, Span};
use crate::rules::{ShapeId, TermId, TypeId, is_width};

impl Elaborator {
    pub(super) fn annotate(&mut self, term: TermId, node: &Node, scope: &Scope) -> Checked<()> {
        let (at, own_shape) = (scope.locate(node), self.terms[term].shape);
        let element = match (node.form, node.word, node.operands.as_slice()) {
            (Form::Vector, _, [length, element]) => {
                let shape = self.length(length, scope)?;
                self.shapes.unify(own_shape, shape, at)?;
                element
            }
            (Form::Call, "scalar", [element]) => {
                self.shapes.require(own_shape, ShapeFacts::SCALAR, at)?;
                element
            }
            _ => node,
        };
        let ty = self.scalar_type(element, scope)?;
        self.types.unify(self.terms[term].ty, ty, at)
    }

    /// What `name` stands for. One that is new names a type.
    pub(super) fn named(&mut self, name: Symbol, at: Span) -> Named {
        self.known_name(name).unwrap_or_else(|| {
            let named =
                Named::Type(self.types.add(TypeFacts { name: Some(name), ..TypeFacts::default() }, at));
            self.type_names.push((name, named));
            named
        })
    }

    fn known_name(&self, name: Symbol) -> Option<Named> {
        self.type_names.iter().find(|(known, _)| *known == name).map(|&(_, named)| named)
    }

    fn scalar_type(&mut self, node: &Node, scope: &Scope) -> Checked<TypeId> {
        if let Some(argument) = scope.argument(node) {
            return self.scalar_type(argument.node, argument.scope);
        }
        let (word, at) = (scope.word(node).0, scope.locate(node));
        let sort = match word {
            _ if !matches!(node.form, Form::Word | Form::Call) => None,
            "any" => Some(Sort::Any),
            "fp" => Some(Sort::Float(None)),
            "ptr" => Some(Sort::Pointer),
            _ => FloatKind::from_name(word)
                .filter(|kind| kind.is_modelled())
                .map(|kind| Sort::Float(Some(kind))),
        };
        let derivation = match (node.form, sort, node.operands.as_slice()) {
            (Form::Word, Some(sort), _) => return Ok(self.types.of_sort(sort, at)),
            (Form::Call, Some(sort), [name]) => {
                let ty = self.scalar_type(name, scope)?;
                return self.types.require(ty, sort, at).map(|()| ty);
            }
            (Form::Word, ..) if word == "_" => return Ok(self.types.unknown(at)),
            (Form::Word, ..) if is_type_name(word) && scope.is_rule() => {
                return match self.named(Symbol::new(word), at) {
                    Named::Type(ty) => Ok(ty),
                    Named::Length(_) => {
                        at.mistake(format!("`{word}` is a length; as a width it is `{{{word}}}`"))
                    }
                };
            }
            (Form::Word, ..) => match word.parse() {
                Ok(bits) if is_width(u128::from(bits)) => {
                    return Ok(self.types.of_sort(Sort::Int(Some(bits)), at));
                }
                _ => {
                    let max = Bits::MAX_WIDTH;
                    return at.mistake(format!(
                        "expected a type: a name such as `W`, a width of 1 to {max}, `fp`, `ptr` or `any`"
                    ));
                }
            },
            (Form::Call, _, [narrow]) if word == "register" => {
                let narrow = self.scalar_type(narrow, scope)?;
                self.types.require(narrow, Sort::Int(None), at)?;
                Derivation::Register(narrow)
            }
            _ => Derivation::Computed(self.number(node, scope)?),
        };
        let ty = self.types.of_sort(Sort::Int(None), at);
        self.types.derive(ty, derivation, at);
        Ok(ty)
    }

    fn length(&mut self, node: &Node, scope: &Scope) -> Checked<ShapeId> {
        if let Some(argument) = scope.argument(node) {
            return self.length(argument.node, argument.scope);
        }
        let (word, at) = (scope.word(node).0, scope.locate(node));
        if node.form != Form::Word {
            let length = self.number(node, scope)?;
            self.shapes.require(self.terms[length].shape, ShapeFacts::SCALAR, at)?;
            return Ok(self.shapes.computed(length, at));
        } else if word == "_" {
            return Ok(self.shapes.add(ShapeFacts::VECTOR, at));
        } else if let Ok(length @ 1..) = word.parse() {
            return Ok(self.shapes.add(ShapeFacts { length: Some(length), ..ShapeFacts::VECTOR }, at));
        } else if !is_type_name(word) || !scope.is_rule() {
            return at.mistake("expected a length: a name such as `L`, or a number above 0");
        }
        let name = Symbol::new(word);
        match self.known_name(name) {
            Some(Named::Length(shape)) => Ok(shape),
            Some(Named::Type(_)) => {
                at.mistake(format!("`{word}` was first used as a type, so it is no length"))
            }
            None => {
                let shape = self.shapes.add(ShapeFacts { name: Some(name), ..ShapeFacts::VECTOR }, at);
                self.type_names.push((name, Named::Length(shape)));
                Ok(shape)
            }
        }
    }
}
