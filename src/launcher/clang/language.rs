//! What clang's code generator takes from the options of the language.
//!
//! clang ignores those when its input is IR, so the second half of a split job would lose them. Each is put into the
//! module instead. The one that has no form in IR, `-mthread-model single`, keeps the job from being split.

use super::job::Job;

/// `Tag_ABI_FP_number_model` for code without infinities and NaNs. The last value of an attribute counts, so this
/// replaces the code generator's, and the module's own assembly can still replace this.
const FINITE_NUMBERS: &str = "module asm \".eabi_attribute 23, 1\"\n";

/// What may be fused into a multiply-add, as the word before its flags.
const FUSIBLE: [&str; 3] = ["fadd", "fsub", "fmul"];
const FUSIBLE_CALLS: [&str; 2] = ["@llvm.vector.reduce.fadd.", "@llvm.vector.reduce.fmul."];

/// Where all may be fused, 32-bit Arm does not use the multiply-add that rounds twice. This feature says the same.
const FEATURES: &str = r#""target-features"=""#;
const WITHOUT_UNFUSED: &str = r#""target-features"="+slowfpvmlx,"#;

/// `module`, which eqsat-opt has printed, with what the options of `job` say to the code generator.
pub fn with_options(job: &Job, module: &[u8]) -> Vec<u8> {
    let has = |option| job.words().any(|word| word == option);
    let mut text = Vec::with_capacity(module.len());
    let triple = job.values("-triple").last().unwrap_or_default().to_string_lossy();
    let is_arm = triple.starts_with("thumb") || (triple.starts_with("arm") && !triple.starts_with("arm64"));
    let is_elf = !["apple", "macho", "windows"].iter().any(|other_format| triple.contains(other_format));
    let is_finite = is_arm && is_elf && has("-menable-no-infs") && has("-menable-no-nans");
    // This mode fuses whatever a pragma or an instruction's flags say.
    let fuses_all = job.words().rev().find_map(|word| word.strip_prefix("-ffp-contract=")) == Some("fast");
    for line in module.split_inclusive(|&byte| byte == b'\n') {
        match place_of_flags(line) {
            Some(at) if fuses_all => text.extend([&line[..at], b" contract", &line[at..]].concat()),
            _ if fuses_all && is_arm && line.starts_with(b"attributes #") => {
                text.extend(String::from_utf8_lossy(line).replace(FEATURES, WITHOUT_UNFUSED).bytes());
            }
            _ => text.extend(line),
        }
        // The triple ends the module's header.
        if is_finite && line.starts_with(b"target triple") {
            text.extend(FINITE_NUMBERS.bytes());
        }
    }
    text
}

/// Where the fast-math flags go, if `line` is an instruction that may be fused. LLVM reads a flag twice as once.
fn place_of_flags(line: &[u8]) -> Option<usize> {
    let line = str::from_utf8(line).ok()?;
    let name = line.strip_prefix("  %")?;
    let after_name =
        name.strip_prefix('"').and_then(|quoted| quoted.split_once('"')).map_or(name, |(_, rest)| rest);
    let (_, instruction) = after_name.split_once(" = ")?;
    let (opcode, rest) = instruction.trim_start_matches("tail ").split_once(' ')?;
    let is_fusible = FUSIBLE.contains(&opcode)
        || (opcode == "call" && FUSIBLE_CALLS.iter().any(|callee| rest.contains(callee)));
    if is_fusible { Some(line.len() - rest.len() - 1) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_instructions_get_the_flag() {
        let job = Job::new("clang".into(), vec!["-ffp-contract=fast".into()]);
        let module = "@s = constant [9 x i8] c\" = fadd x\"
  %\"a = fmul b\" = fsub nsz float %x, %y
  %fadd = add i8 %x, %y
  %r = tail call float @llvm.vector.reduce.fadd.v2f32(float %x, <2 x float> %v)
";
        let wanted = module.replace("fsub", "fsub contract").replace("call", "call contract");
        assert_eq!(String::from_utf8(with_options(&job, module.as_bytes())).unwrap(), wanted);
    }
}
