//! Builds a function of one block from its values.

use std::collections::BTreeMap;

use super::names::Names;
use crate::ir::{
    Attribute, Block, Call, CallArgument, Constant, ConstantKind, Function, Inst, InstId, Kind, Parameter,
    Pure, Symbol, Type, TypeKind, Value,
};
use crate::text::Printer;

pub struct Sketch {
    function: Function,
    code: Vec<InstId>,
    names: Names,
}

impl Sketch {
    pub fn new(name: &str) -> Self {
        let function = Function {
            name: Symbol::new(name),
            prefix: String::new(),
            convention: None,
            result: Type::void(),
            result_attributes: Default::default(),
            parameters: Vec::new(),
            variadic: false,
            suffix: String::new(),
            attributes: Default::default(),
            subprogram: None,
            insts: Default::default(),
            blocks: Default::default(),
            layout: Vec::new(),
            use_list_orders: Vec::new(),
        };
        Self { function, code: Vec::new(), names: Names::default() }
    }

    fn name(&mut self, wish: &str) -> Option<Symbol> {
        Some(Symbol::new(&self.names.local(wish).to_ascii_lowercase()))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    pub fn parameter(&mut self, name: &str, ty: Type, attributes: &[String]) -> Value {
        let (name, attributes) =
            (self.name(name), attributes.iter().map(|text| Attribute::new(text)).collect());
        self.function.parameters.push(Parameter { name, ty, attributes });
        Value::Argument(self.function.parameters.len() as u32 - 1)
    }

    fn push(&mut self, inst: Inst) -> InstId {
        let id = self.function.insts.push(inst);
        self.code.push(id);
        id
    }

    pub fn operation(&mut self, name: &str, pure: Pure<'_>, ty: Type) -> Value {
        let types = Vec::from_iter(pure.operands.iter().map(|&operand| self.type_of(operand)));
        let inst = Inst { name: self.name(name), ..Inst::from_pure(pure, ty, &types) };
        self.push(inst).into()
    }

    pub fn call(&mut self, callee: &str, argument: Value) {
        let call = Call { arguments: vec![CallArgument::default()], ..Call::default() };
        let callee = Constant::new(Type::pointer(0), ConstantKind::Global(Symbol::new(callee)));
        self.push(Inst::new(Kind::Call(Box::new(call)), Type::void(), [argument, callee.into()]));
    }

    /// Gives `value` a user that nothing can remove.
    pub fn keep(&mut self, value: Value) {
        let ty = self.type_of(value).to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        self.call(&format!("use.{ty}"), value);
    }

    pub fn returning(mut self, result: Value) -> Function {
        self.function.result = self.type_of(result);
        self.push(Inst::new(Kind::Ret, Type::void(), [result]));
        let block = self.function.blocks.push(Block { insts: self.code, ..Block::default() });
        self.function.layout.push(block);
        self.function
    }
}

/// A line for each function that `functions` call.
pub fn declarations<'f>(functions: impl IntoIterator<Item = &'f Function>, printer: Printer<'_>) -> String {
    let callees = functions.into_iter().flat_map(|function| printer.undeclared_intrinsics(function));
    let declare = |(name, ty): (Symbol, Type)| {
        let TypeKind::Function { result, parameters, .. } = ty.kind() else { return None };
        let parameters = Vec::from_iter(parameters.iter().map(Type::to_string)).join(", ");
        Some((name.as_str(), format!("declare {result} @{name}({parameters})\n")))
    };
    BTreeMap::from_iter(callees.filter_map(declare)).into_values().collect()
}
