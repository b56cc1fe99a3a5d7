//! Prints instructions.

use std::fmt::Write as _;

use super::labels::Label;
use super::{FunctionPrinter, separated, write_attributes, write_number, write_type, write_words};
use crate::ir::{
    Access, BlockId, Call, Constant, Inst, IntOp, Kind, Metadata, Op, Piece, Symbol, Template, Type, Value,
};

impl FunctionPrinter<'_> {
    pub(super) fn write_instruction(&self, out: &mut String, inst: &Inst) {
        match &inst.kind {
            Kind::Pure(op) => self.write_pure(out, inst, *op),
            Kind::Phi => {
                write_opcode(out, "phi", inst);
                write_type_between(out, " ", inst.ty, " ");
                separated(out, inst.incoming(), |out, (value, block)| {
                    out.push_str("[ ");
                    self.write_value(out, value);
                    out.push_str(", ");
                    self.write_block(out, block);
                    out.push_str(" ]");
                });
            }
            Kind::Alloca(alloca) => {
                out.push_str("alloca");
                write_words(out, alloca.marker.map(Symbol::as_str));
                write_type_between(out, " ", alloca.allocated, "");
                if let Some(&count) = inst.operands.first() {
                    out.push_str(", ");
                    self.write_typed(out, count);
                }
                write_alignment(out, alloca.align);
                if let Some(space @ 1..) = inst.ty.address_space() {
                    _ = write!(out, ", addrspace({space})");
                }
            }
            Kind::Load(access) => self.write_access(out, "load", inst, *access),
            Kind::Store(access) => self.write_access(out, "store", inst, *access),
            Kind::Call(call) => {
                if let Some(tail) = call.tail {
                    out.extend([tail.as_str(), " "]);
                }
                self.write_call(out, "call", inst, call);
            }
            Kind::Invoke(call) => {
                self.write_call(out, "invoke", inst, call);
                out.push_str("\n          to ");
                self.write_labels(out, &inst.blocks[..1]);
                out.push_str(" unwind ");
                self.write_labels(out, &inst.blocks[1..]);
            }
            Kind::CallBr(call) => {
                self.write_call(out, "callbr", inst, call);
                out.push_str("\n          to ");
                self.write_labels(out, &inst.blocks[..1]);
                out.push_str(" [");
                self.write_labels(out, &inst.blocks[1..]);
                out.push(']');
            }
            Kind::Br => {
                out.push_str("br ");
                if let Some(&condition) = inst.operands.first() {
                    self.write_typed(out, condition);
                    out.push_str(", ");
                }
                self.write_labels(out, &inst.blocks);
            }
            Kind::Switch => {
                out.push_str("switch ");
                for (index, (value, block)) in inst.incoming().enumerate() {
                    out.push_str(if index == 0 { "" } else { "    " });
                    self.write_typed(out, value);
                    out.push_str(", ");
                    self.write_labels(out, &[block]);
                    out.push_str(if index == 0 { " [\n" } else { "\n" });
                }
                out.push_str("  ]");
            }
            Kind::Ret if inst.operands.is_empty() => out.push_str("ret void"),
            Kind::Ret => {
                out.push_str("ret ");
                self.write_typed_list(out, &inst.operands);
            }
            Kind::Unreachable => out.push_str("unreachable"),
            Kind::Debug(template) | Kind::Other(template) => self.write_template(out, inst, template),
        }
        for attachment in &inst.metadata {
            out.push_str(", !");
            out.push_str(attachment.kind.as_str());
            out.push(' ');
            match attachment.node {
                Metadata::Numbered(number) => {
                    out.push('!');
                    write_number(out, number);
                }
                Metadata::Inline(text) => out.push_str(text.as_str()),
            }
        }
    }

    fn write_pure(&self, out: &mut String, inst: &Inst, op: Op) {
        write_opcode(out, op.name(), inst);
        match op {
            Op::Int(IntOp::ICmp(predicate)) => write_words(out, [predicate.name()]),
            Op::FCmp(predicate) => write_words(out, [predicate.name()]),
            Op::Gep(element) => write_type_between(out, " ", element, ","),
            _ => {}
        }
        out.push(' ');
        match (op, &inst.operands[..]) {
            (Op::Int(_) | Op::Float(_) | Op::FCmp(_), &[left, right]) => {
                self.write_typed(out, left);
                out.push_str(", ");
                self.write_value(out, right);
            }
            (_, operands) => self.write_typed_list(out, operands),
        }
        match op {
            Op::ExtractValue(indices) | Op::InsertValue(indices) => {
                indices.iter().for_each(|index| _ = write!(out, ", {index}"));
            }
            _ if op.is_cast() => write_type_between(out, " to ", inst.ty, ""),
            _ => {}
        }
    }

    fn write_access(&self, out: &mut String, opcode: &str, inst: &Inst, access: Access) {
        out.push_str(opcode);
        if access.atomic.is_some() {
            out.push_str(" atomic");
        }
        if access.volatile {
            out.push_str(" volatile");
        }
        out.push(' ');
        if !inst.ty.is_void() {
            write_type(out, inst.ty);
            out.push_str(", ");
        }
        self.write_typed_list(out, &inst.operands);
        if let Some(ordering) = access.atomic {
            write_words(out, [ordering.as_str()]);
        }
        write_alignment(out, access.align);
    }

    fn write_call(&self, out: &mut String, opcode: &str, inst: &Inst, call: &Call) {
        write_opcode(out, opcode, inst);
        write_words(out, call.convention.map(Symbol::as_str));
        write_attributes(out, call.result_attributes);
        if let Some(space) = call.address_space {
            _ = write!(out, " addrspace({space})");
        }
        write_type_between(out, " ", call.signature.unwrap_or(inst.ty), " ");
        let (&callee, operands) = inst.operands.split_last().expect("a call has a callee");
        self.write_value(out, callee);
        out.push('(');
        separated(out, call.arguments.iter().zip(operands), |out, (argument, &value)| {
            out.push_str(if argument.as_metadata { "metadata " } else { "" });
            write_type(out, self.function.type_of(value));
            write_attributes(out, argument.attributes);
            out.push(' ');
            self.write_value(out, if argument.as_metadata { self.or_poison(value) } else { value });
        });
        if self.function.variadic && call.tail.is_some_and(|tail| tail.as_str() == "musttail") {
            out.push_str(if call.arguments.is_empty() { "..." } else { ", ..." });
        }
        out.push(')');
        write_attributes(out, call.attributes);
        if !call.bundles.is_empty() {
            let mut rest = &operands[call.arguments.len()..];
            out.push_str(" [ ");
            separated(out, &call.bundles, |out, (tag, count)| {
                _ = write!(out, "{tag}(");
                self.write_typed_list(out, rest.split_off(..*count).unwrap_or_default());
                out.push(')');
            });
            out.push_str(" ]");
        }
    }

    fn write_template(&self, out: &mut String, inst: &Inst, template: &Template) {
        let (mut operands, mut blocks) = (inst.operands.iter().copied(), inst.blocks.iter().copied());
        let mut operand = || {
            let value = operands.next().expect("each hole has its operand");
            if inst.is_debug() { self.or_poison(value) } else { value }
        };
        for piece in &template.pieces {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::TypedOperand => self.write_typed(out, operand()),
                Piece::Operand => self.write_value(out, operand()),
                Piece::Block => self.write_block(out, blocks.next().expect("each hole has its block")),
            }
        }
    }

    /// A value that is mentioned in metadata, which does not keep it from being deleted.
    fn or_poison(&self, value: Value) -> Value {
        match value {
            Value::Inst(inst) if self.labels.insts[inst] == Label::Deleted => {
                Constant::poison(self.function[inst].ty).into()
            }
            value => value,
        }
    }

    #[inline]
    pub(super) fn write_value(&self, out: &mut String, value: Value) {
        let label = match value {
            Value::Argument(index) => self.labels.parameters[index as usize],
            Value::Inst(inst) => self.labels.insts[inst],
            Value::Constant(constant) => return self.printer.write_constant(out, constant),
        };
        out.push('%');
        label.write(out);
    }

    fn write_typed(&self, out: &mut String, value: Value) {
        write_type(out, self.function.type_of(value));
        out.push(' ');
        self.write_value(out, value);
    }

    fn write_typed_list(&self, out: &mut String, values: &[Value]) {
        separated(out, values, |out, &value| self.write_typed(out, value));
    }

    fn write_block(&self, out: &mut String, block: BlockId) {
        out.push('%');
        self.labels.blocks[block].write(out);
    }

    fn write_labels(&self, out: &mut String, blocks: &[BlockId]) {
        separated(out, blocks, |out, &block| {
            out.push_str("label ");
            self.write_block(out, block);
        });
    }
}

#[inline(always)]
fn write_type_between(out: &mut String, before: &str, ty: Type, after: &str) {
    out.push_str(before);
    write_type(out, ty);
    out.push_str(after);
}

#[inline(always)]
fn write_opcode(out: &mut String, opcode: &str, inst: &Inst) {
    out.push_str(opcode);
    if !inst.flags.is_empty() {
        write_words(out, inst.flags.keywords());
    }
}

fn write_alignment(out: &mut String, align: Option<u64>) {
    if let Some(bytes) = align {
        out.push_str(", align ");
        write_number(out, bytes);
    }
}
