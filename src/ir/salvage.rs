//! Keeping a variable visible in the debugger after its value is deleted, by describing it over what remains.
//!
//! If `%next = add i32 %x, 1` goes, `#dbg_value(i32 %next, !4, !DIExpression(), !6)` becomes
//! `#dbg_value(i32 %x, !4, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !6)`.

use super::{
    Bits, CastOp, Constant, Function, Inst, InstId, IntOp, Kind, Module, Op, Piece, Predicate, Symbol, Type,
    TypeKind, Value,
};

/// The deleted instructions that one record is followed through, and the values that it may come to name.
const MAX_STEPS: usize = 16;
const MAX_LOCATIONS: usize = 16;

const EXPRESSION: &str = "!DIExpression(";
const ARGUMENT: &str = "DW_OP_LLVM_arg, ";
const STACK_VALUE: &str = "DW_OP_stack_value";

/// One step of a DWARF expression, which works on a stack.
#[derive(Clone, PartialEq)]
enum Step {
    Push(Value),
    /// Operators and their literal operands, as they are spelled.
    Apply(String),
}

/// Gives each operand of a debug record the value that `remaining` has for it. One that has none is described
/// by its own operands if that can be done, and becomes poison otherwise.
pub fn salvage(
    record: &Inst,
    function: &Function,
    module: &Module,
    remaining: impl Fn(Value) -> Option<Value>,
) -> Inst {
    let mut record = record.clone();
    let describer = Describer { function, module };
    let mut index = 0;
    while index < record.operands.len() {
        let operand = record.operands[index];
        if let Some(value) = remaining(operand) {
            record.operands[index] = value;
        } else if let Some(named) = rewrite(&mut record, index, |steps| describer.expand(steps, &remaining)) {
            index += named - 1;
        } else {
            record.operands[index] = Constant::poison(function.type_of(operand)).into();
        }
        index += 1;
    }
    record
}

impl Inst {
    /// The name and the type of `llvm.dbg.value`, if this record is spelled as a call of that.
    pub fn debug_value_intrinsic(&self) -> Option<(Symbol, Type)> {
        let Kind::Debug(template) = &self.kind else { return None };
        let is_call = matches!(&template.pieces[0], Piece::Text(text) if !text.starts_with('#'));
        (is_call && template.opcode == "dbg_value").then(|| {
            let parameters = [Type::new(TypeKind::Metadata); 3].into_iter().collect();
            let signature = TypeKind::Function { result: Type::void(), parameters, variadic: false };
            (Symbol::new("llvm.dbg.value"), Type::new(signature))
        })
    }
}

/// Makes a record fit for a place that other paths reach too. Returns whether it says anything there.
///
/// A declaration holds wherever it stands. Any other record can only say that a value is not known, which it does
/// with poison for its operands.
pub fn forget_value(function: &mut Function, record: InstId) -> bool {
    if matches!(&function[record].kind, Kind::Debug(template) if template.opcode.starts_with("dbg_declare")) {
        return true;
    }
    // A label has no operands, and neither has a value that its expression computes from nothing.
    if function[record].operands.is_empty() {
        return false;
    }
    let types = function[record].operands.iter().map(|&operand| function.type_of(operand));
    function[record].operands = types.map(|ty| Value::from(Constant::poison(ty))).collect();
    true
}

/// Replaces the operand at `index` by the steps that `expand` makes of it. Gives the number of values that
/// take its place in the list of operands.
fn rewrite(record: &mut Inst, index: usize, expand: impl Fn(Value) -> Option<Vec<Step>>) -> Option<usize> {
    let Kind::Debug(template) = &mut record.kind else { return None };
    let text_of =
        |piece: &Piece| if let Piece::Text(text) = piece { text.to_string() } else { String::new() };
    let mut texts: Vec<_> = template.pieces.iter().step_by(2).map(text_of).collect();
    let is_list = texts[0].contains("!DIArgList(");
    // A `dbg_assign` has a value with its expression, and then an address with another.
    let is_address = !matches!(template.opcode, "dbg_value" | "dbg_assign")
        || texts[..=index].iter().any(|text| text.contains(EXPRESSION));
    let holder = index + 1 + texts[index + 1..].iter().position(|text| text.trim() != "," || !is_list)?;
    let (before, rest) = texts[holder].split_once(EXPRESSION)?;
    let (old, after) = rest.split_once(')')?;
    let mut operators = operators(old)?;

    let steps = expand(record.operands[index])?;
    let values: Vec<Value> = steps
        .iter()
        .filter_map(|step| if let Step::Push(value) = step { Some(*value) } else { None })
        .collect();
    // Only `#dbg_value` takes a list in every release that has it.
    let takes_list = is_list || texts[0].starts_with("#dbg_value");
    let fits = record.operands.len() + values.len() <= MAX_LOCATIONS;
    if values.len() != 1 && (!takes_list || is_address || !fits) {
        return None;
    }
    let is_offset = |step: &Step| match step {
        Step::Apply(text) => text.starts_with("DW_OP_plus_uconst") || text.ends_with("DW_OP_minus"),
        Step::Push(_) => true,
    };
    if is_address && !steps.iter().all(is_offset) {
        return None;
    }

    // An expression that computes nothing names a register. One that computes something gives an address in
    // memory, unless it says that it gives the value itself.
    let end = operators.iter().position(|operator| operator.starts_with("DW_OP_LLVM_fragment"));
    let end = end.unwrap_or(operators.len());
    if !is_address
        && steps.len() > 1
        && operators[..end].iter().all(|operator| operator.starts_with(ARGUMENT))
    {
        operators.insert(end, STACK_VALUE.into());
    }
    let becomes_list = !is_list && values.len() > 1;
    let is_numbered = operators.iter().any(|operator| operator.starts_with(ARGUMENT));
    let position = if is_list { index } else { 0 };
    let mut numbers = position..;
    let spelled = steps.iter().filter_map(|step| match step {
        Step::Apply(text) => Some(text.clone()),
        Step::Push(_) => {
            numbers.next().filter(|_| is_numbered || becomes_list).map(|n| format!("{ARGUMENT}{n}"))
        }
    });
    let spelled: Vec<_> = spelled.collect();
    let mut new = if is_numbered { Vec::new() } else { spelled.clone() };
    for operator in operators {
        match operator.strip_prefix(ARGUMENT).and_then(|number| number.parse::<usize>().ok()) {
            Some(number) if number == position => new.extend_from_slice(&spelled),
            Some(number) if number > position => new.push(format!("{ARGUMENT}{}", number + values.len() - 1)),
            _ => new.push(operator),
        }
    }

    let closing = if becomes_list { ")" } else { "" };
    texts[holder] = format!("{closing}{before}{EXPRESSION}{}){after}", new.join(", "));
    if becomes_list {
        texts[0] += "!DIArgList(";
    }
    texts.splice(index + 1..index + 1, vec![", ".to_owned(); values.len() - 1]);
    template.pieces =
        texts.into_iter().flat_map(|text| [Piece::TypedOperand, Piece::Text(text.into())]).collect();
    template.pieces.remove(0);
    record.operands.remove(index);
    record.operands.insert_from_slice(index, &values);
    Some(values.len())
}

/// Each operator of an expression with its operands, unless nothing may be put in front of them.
fn operators(expression: &str) -> Option<Vec<String>> {
    let mut operators = Vec::<String>::new();
    for word in expression.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        match word {
            "DW_OP_LLVM_entry_value" | "DW_OP_LLVM_implicit_pointer" => return None,
            _ if word.starts_with("DW_OP_") => operators.push(word.into()),
            _ => *operators.last_mut()? += &format!(", {word}"),
        }
    }
    Some(operators)
}

#[derive(Clone, Copy)]
struct Describer<'a> {
    function: &'a Function,
    module: &'a Module,
}

impl Describer<'_> {
    /// The steps that compute `value` from values that remain.
    fn expand(self, value: Value, remaining: impl Fn(Value) -> Option<Value>) -> Option<Vec<Step>> {
        let (mut done, mut pending, mut fuel) = (Vec::new(), vec![Step::Push(value)], MAX_STEPS);
        while let Some(step) = pending.pop() {
            let Step::Push(value) = step else {
                done.push(step);
                continue;
            };
            match remaining(value).map(|value| (value, value.as_int())) {
                // The first value is the record's operand, whatever it is.
                Some((_, Some(literal))) if !done.is_empty() => done.push(constant(literal.unsigned())),
                Some((value, _)) => done.push(Step::Push(value)),
                None => {
                    fuel = fuel.checked_sub(1)?;
                    pending.extend(self.steps_of(self.function.definition(value)?)?.into_iter().rev());
                }
            }
        }
        Some(done)
    }

    /// The width of an integer or of an address.
    fn width(self, ty: Type) -> Option<u32> {
        let address = || self.module.layout.address_width(ty.address_space()?);
        ty.int_width().or_else(address).filter(|_| ty.lanes().is_none())
    }

    /// Like [`Self::width`], for values that fit the stack, whose entries have the size of an address.
    fn stack_width(self, ty: Type) -> Option<u32> {
        self.width(ty).filter(|&width| width <= 64 && Some(width) <= self.module.layout.address_width(0))
    }

    fn steps_of(self, inst: &Inst) -> Option<Vec<Step>> {
        let (&Kind::Pure(op), Some(&first)) = (&inst.kind, inst.operands.first()) else { return None };
        let (from, mut steps) = (self.function.type_of(first), vec![Step::Push(first)]);
        match op {
            Op::Cast(CastOp::BitCast) if from.lanes().is_none() && inst.ty.lanes().is_none() => {}
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr)
            | Op::Int(IntOp::Trunc | IntOp::ZExt | IntOp::SExt) => {
                let widths = [self.width(from)?, self.width(inst.ty)?];
                let encoding = if op == Op::Int(IntOp::SExt) { "signed" } else { "unsigned" };
                let convert = |width| Step::Apply(format!("DW_OP_LLVM_convert, {width}, DW_ATE_{encoding}"));
                steps.extend(widths.map(convert).into_iter().filter(|_| widths[0] != widths[1]));
            }
            Op::Gep(source) => {
                let (width, indices) = (self.stack_width(inst.ty)?, &inst.operands[1..]);
                let offset = self.module.gep_offset(source, indices.iter().map(|index| index.as_int()))?;
                for (position, scale) in offset.scaled {
                    let own = self.stack_width(self.function.type_of(indices[position]))?;
                    steps.push(Step::Push(indices[position]));
                    steps.extend(sign_extension(own).into_iter().filter(|_| own < width));
                    steps.extend([constant(scale.into()), apply("DW_OP_mul, DW_OP_plus")]);
                }
                steps.extend(addition(offset.constant.into()));
            }
            Op::Int(op) if op.arity() == 2 => return self.binary(op, first, inst.operands[1]),
            _ => return None,
        }
        Some(steps)
    }

    /// The bits of a register above a narrow value are arbitrary, so an operation that looks at them first
    /// extends its operands. DWARF divides and compares as signed numbers.
    fn binary(self, op: IntOp, left: Value, right: Value) -> Option<Vec<Step>> {
        use IntOp::*;
        let width = self.stack_width(self.function.type_of(left))?;
        let is_narrow = Some(width) < self.module.layout.address_width(0);
        let if_narrow = |steps: Vec<Step>| if is_narrow { steps } else { Vec::new() };
        let zeros = || if_narrow(vec![constant(Bits::low_mask(width)), apply("DW_OP_and")]);
        let signs = || if_narrow(sign_extension(width).into());
        // Flipping the highest bit turns the unsigned order into the signed one.
        let flipped = || vec![constant(1 << (width - 1)), apply("DW_OP_xor")];
        const REMAINDER: &str = "DW_OP_over, DW_OP_over, DW_OP_div, DW_OP_mul, DW_OP_minus";
        let (extension, operator) = match (op, right.as_int()) {
            (Add | Sub, Some(amount)) => {
                let amount = if op == Add { amount.signed() } else { -amount.signed() };
                return Some([Step::Push(left)].into_iter().chain(addition(amount)).collect());
            }
            (Add, _) => (Vec::new(), "DW_OP_plus".into()),
            (Sub, _) => (Vec::new(), "DW_OP_minus".into()),
            (Mul | And | Or | Xor, _) | (Shl, Some(_)) => (Vec::new(), format!("DW_OP_{}", op.name())),
            (Shl, _) => (zeros(), "DW_OP_shl".into()),
            (LShr, _) => (zeros(), "DW_OP_shr".into()),
            (AShr, _) => (signs(), "DW_OP_shra".into()),
            (SDiv, _) => (signs(), "DW_OP_div".into()),
            (SRem, _) => (signs(), REMAINDER.into()),
            (UDiv, _) if is_narrow => (zeros(), "DW_OP_div".into()),
            (URem, _) if is_narrow => (zeros(), REMAINDER.into()),
            (ICmp(predicate), _) => {
                let extension = match predicate {
                    _ if predicate.is_signed() => signs(),
                    Predicate::Eq | Predicate::Ne => zeros(),
                    _ if is_narrow => zeros(),
                    _ => flipped(),
                };
                (extension, format!("DW_OP_{}", predicate.name().trim_start_matches(['u', 's'])))
            }
            _ => return None,
        };
        // A literal is pushed without stray bits, so one without its highest bit needs no extension.
        let is_clean = is_narrow && right.as_int().is_some_and(|literal| !literal.is_negative());
        let mut steps = [&[Step::Push(left)], &extension[..], &[Step::Push(right)]].concat();
        steps.extend(extension.into_iter().filter(|_| !is_clean).chain([Step::Apply(operator)]));
        Some(steps)
    }
}

fn apply(operators: &str) -> Step {
    Step::Apply(operators.into())
}

fn constant(value: u128) -> Step {
    Step::Apply(format!("DW_OP_constu, {value}"))
}

fn addition(amount: i128) -> Option<Step> {
    match amount {
        0 => None,
        1.. => Some(Step::Apply(format!("DW_OP_plus_uconst, {amount}"))),
        _ => Some(Step::Apply(format!("DW_OP_constu, {}, DW_OP_minus", -amount))),
    }
}

/// `((x & mask) ^ sign) - sign`, which holds for a stack of any width.
fn sign_extension(width: u32) -> [Step; 6] {
    let (mask, sign) = (constant(Bits::low_mask(width)), constant(1 << (width - 1)));
    [mask, apply("DW_OP_and"), sign.clone(), apply("DW_OP_xor"), sign, apply("DW_OP_minus")]
}
