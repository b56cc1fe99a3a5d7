//! From the IR to text.

mod constants;
mod instructions;
mod labels;
mod module;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};

use crate::ir::{Attributes, FloatKind, Function, InstId, Module, Symbol, Type, TypeKind, Value};
use labels::Labels;

/// Prints parts of a module, so that a given release of LLVM reads them.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub module: &'a Module,
    pub llvm_version: u32,
}

/// Prints a function or its parts, with the names and numbers that its values have in the whole.
pub struct FunctionPrinter<'a> {
    printer: Printer<'a>,
    function: &'a Function,
    labels: Labels,
}

/// A function's text, and what the text around it has to follow.
#[derive(Clone, Debug, Default)]
pub struct PrintedFunction {
    /// Up to the closing brace.
    body: String,
    use_list_orders: String,
    /// The old and the new spelling of each block whose `blockaddress` has to change.
    moved_addresses: Vec<(Symbol, String)>,
    /// Whether it differs from the input.
    pub changed: bool,
    /// The intrinsics to declare for it, with their types.
    pub new_intrinsics: BTreeMap<Symbol, Type>,
    /// Globals whose alignment has to be raised to at least so many bytes.
    pub raised_alignments: Vec<(Symbol, u64)>,
}

impl PrintedFunction {
    /// Up to the closing brace.
    pub fn text(&self) -> &str {
        &self.body
    }

    /// Takes over what an earlier version, from which this one was made, asks of the text around it.
    pub fn inherit(&mut self, earlier: &Self) {
        self.changed |= earlier.changed || self.body != earlier.body;
        self.new_intrinsics.extend(&earlier.new_intrinsics);
        self.raised_alignments.extend(&earlier.raised_alignments);
    }
}

impl fmt::Display for PrintedFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}}}", self.body)
    }
}

impl<'a> Printer<'a> {
    pub fn of(self, function: &'a Function) -> FunctionPrinter<'a> {
        FunctionPrinter { printer: self, function, labels: Labels::new(function) }
    }

    /// The intrinsics that `function` calls and the module does not declare, with their types.
    pub fn undeclared_intrinsics(self, function: &Function) -> BTreeMap<Symbol, Type> {
        let undeclared = |(_, inst): (_, InstId)| {
            let inst = &function[inst];
            if let Some((name, signature)) = inst.debug_value_intrinsic() {
                return (!self.module.globals.contains_key(&name)).then_some((name, signature));
            }
            let name = inst.callee().filter(|name| !self.module.globals.contains_key(name))?;
            let parameters = inst.arguments().iter().map(|&argument| function.type_of(argument)).collect();
            let inferred = || Type::new(TypeKind::Function { result: inst.ty, parameters, variadic: false });
            Some((name, inst.call()?.signature.unwrap_or_else(inferred)))
        };
        function.body().filter_map(undeclared).collect()
    }
}

impl FunctionPrinter<'_> {
    #[inline(never)]
    pub fn function(&self) -> PrintedFunction {
        let function = self.function;
        let mut body = String::with_capacity(function.insts.len() * 56 + 128);
        self.write_header(&mut body);
        for &block in &function.layout {
            if block != function.entry() {
                body.push('\n');
            }
            if block != function.entry() || function[block].name.is_some() {
                self.labels.blocks[block].write(&mut body);
                body.push_str(":\n");
            }
            for &inst in &function[block].insts {
                body.push_str("  ");
                self.write_statement(&mut body, inst);
                body.push('\n');
            }
        }
        body.shrink_to_fit();

        let mut use_list_orders = String::new();
        for directive in &function.use_list_orders {
            use_list_orders.push_str("  ");
            self.write_instruction(&mut use_list_orders, directive);
            use_list_orders.push('\n');
        }
        let moved = function.layout.iter().filter_map(|&block| {
            let (old, mut new) = (function[block].address?, String::new());
            self.labels.blocks[block].write(&mut new);
            (old.as_str() != new).then_some((old, new))
        });
        PrintedFunction {
            body,
            use_list_orders,
            moved_addresses: moved.collect(),
            ..PrintedFunction::default()
        }
    }

    /// An instruction with the name of its result.
    pub fn statement(&self, inst: InstId) -> String {
        let mut out = String::new();
        self.write_statement(&mut out, inst);
        out
    }

    /// An operand, without its type.
    pub fn value(&self, value: Value) -> String {
        let mut out = String::new();
        self.write_value(&mut out, value);
        out
    }

    fn write_header(&self, out: &mut String) {
        let function = self.function;
        out.push_str("define ");
        if !function.prefix.is_empty() {
            out.extend([&function.prefix, " "]);
        }
        write_type(out, function.result);
        out.extend([" @", function.name.as_str(), "("]);
        separated(out, function.parameters.iter().zip(0..), |out, (parameter, index)| {
            write_type(out, parameter.ty);
            write_attributes(out, parameter.attributes);
            out.push(' ');
            self.write_value(out, Value::Argument(index));
        });
        if function.variadic {
            out.push_str(if function.parameters.is_empty() { "..." } else { ", ..." });
        }
        let gap = if function.suffix.is_empty() { "" } else { " " };
        out.extend([")", gap, &function.suffix, " {\n"]);
    }

    fn write_statement(&self, out: &mut String, id: InstId) {
        let inst = &self.function[id];
        if !inst.ty.is_void() {
            self.write_value(out, id.into());
            out.push_str(" = ");
        }
        self.write_instruction(out, inst);
    }
}

/// Writes `items` with commas between them.
fn separated<T>(out: &mut String, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut String, T)) {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        write(out, item);
    }
}

/// Writes a space before each word.
fn write_words<'w>(out: &mut String, words: impl IntoIterator<Item = &'w str>) {
    for word in words {
        out.push(' ');
        out.push_str(word);
    }
}

fn write_attributes(out: &mut String, attributes: Attributes) {
    write_words(out, attributes.iter().map(|attribute| attribute.text));
}

/// Spells the common types without the formatting machinery, which would take most of the time of printing.
fn write_type(out: &mut String, ty: Type) {
    match ty.kind() {
        TypeKind::Pointer { space: 0, pointee: None } => out.push_str("ptr"),
        TypeKind::Int(1) => out.push_str("i1"),
        TypeKind::Int(8) => out.push_str("i8"),
        TypeKind::Int(16) => out.push_str("i16"),
        TypeKind::Int(32) => out.push_str("i32"),
        TypeKind::Int(64) => out.push_str("i64"),
        TypeKind::Void => out.push_str("void"),
        TypeKind::Float(FloatKind::Float) => out.push_str("float"),
        TypeKind::Float(FloatKind::Double) => out.push_str("double"),
        TypeKind::Named(name) => out.extend(["%", name.as_str()]),
        _ => _ = write!(out, "{ty}"),
    }
}

fn write_number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}
