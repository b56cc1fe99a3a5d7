//! The text of a module, and the little that the launcher reads in it.

/// A module that a compiler has printed with the order of each value's uses.
#[derive(Hash)]
pub struct Module(String);

impl Module {
    /// LLVM prints the order of uses for inline assembly too, but then cannot read it, so those lines are left out.
    /// So are the first comment and the summary for ThinLTO, which no code generator needs. They have the path of the
    /// bitcode, which is another in each build and would defeat the cache. Only a comment can have bytes that are not UTF-8.
    pub fn new(text: &[u8]) -> Self {
        let left_out = ["uselistorder ptr asm ", "; ModuleID", "^"];
        let is_kept = |line: &&str| !left_out.iter().any(|start| line.trim_ascii_start().starts_with(start));
        Self(String::from_utf8_lossy(text).split_inclusive('\n').filter(is_kept).collect())
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn lines_with<'a>(&'a self, opening: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.lines().filter(move |line| line.starts_with(opening))
    }

    pub fn has_code(&self) -> bool {
        self.lines_with("define ").next().is_some()
    }

    /// The name of the source, as LLVM spells it.
    pub fn source(&self) -> Option<&str> {
        string_after(self.lines_with("source_filename").next()?, "\"")
    }

    /// The value of a module flag, as in `i32 2` or `!"lp64d"`.
    pub fn flag(&self, name: &str) -> Option<&str> {
        let key = format!(", !\"{name}\", ");
        self.lines_with("!").find_map(|line| line.split_once(&key)?.1.strip_suffix('}'))
    }

    /// The options with which `llc` takes from the flags what a compiler's own code generator would.
    pub fn llc_arguments(&self) -> impl Iterator<Item = String> {
        let abi = self.flag("target-abi").and_then(|abi| string_after(abi, "\""));
        let threshold = self.flag("Large Data Threshold").and_then(|number| number.strip_prefix("i64 "));
        let abi = abi.map(|abi| format!("-target-abi={abi}"));
        abi.into_iter().chain(threshold.map(|bytes| format!("-large-data-threshold={bytes}")))
    }

    /// Whether most functions ask to be small. In a build for speed only the cold ones do.
    pub fn asks_for_size(&self) -> bool {
        let groups = self.lines_with("attributes #").filter(|group| group.contains(" optsize "));
        let groups: Vec<_> = groups.filter_map(|group| group.split(' ').nth(1)).collect();
        let is_small = |header: &&str| header.split(' ').any(|word| groups.contains(&word));
        2 * self.lines_with("define ").filter(is_small).count() > self.lines_with("define ").count()
    }

    /// Whether eqsat-opt has printed it back as it was. That leaves out comments.
    pub fn is_printed_as(&self, printed: &str) -> bool {
        let is_filled = |line: &&str| !line.is_empty();
        self.0.lines().map(without_comment).filter(is_filled).eq(printed.lines().filter(is_filled))
    }
}

fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let comment = line.bytes().position(|byte| {
        is_quoted ^= byte == b'"';
        byte == b';' && !is_quoted
    });
    line[..comment.unwrap_or(line.len())].trim_ascii_end()
}

/// What stands between `opening` and the next quote.
pub fn string_after<'a>(line: &'a str, opening: &str) -> Option<&'a str> {
    line.split_once(opening)?.1.split('"').next()
}

#[cfg(test)]
mod tests {
    use super::Module;

    #[test]
    fn of_the_orders_of_uses_only_that_of_inline_assembly_is_left_out() {
        let kept = "  uselistorder ptr %asm, { 1, 0 }\n}\n";
        let text = format!("  uselistorder ptr asm sideeffect \"\", \"r,~{{memory}}\", {{ 1, 0 }}\n{kept}");
        assert_eq!(Module::new(text.as_bytes()).text(), kept);
    }

    #[test]
    fn only_comments_may_be_missing_from_the_same_module() {
        let module = Module::new(b"; \"a\n\n@s = constant [3 x i8] c\"a;b\" ; \"b\"\n");
        assert!(module.is_printed_as("@s = constant [3 x i8] c\"a;b\"\n"));
        assert!(!module.is_printed_as("@s = constant [3 x i8] c\"a;c\"\n"));
    }

    #[test]
    fn one_cold_function_makes_no_build_for_size() {
        let module = |groups: [u8; 3]| {
            let functions = groups.map(|group| format!("define void @f() #{group} {{\n}}\n")).concat();
            let groups = "attributes #1 = { cold optsize }\nattributes #10 = { nounwind }\n";
            Module::new((functions + groups).as_bytes())
        };
        assert!(module([1, 1, 10]).asks_for_size() && !module([1, 10, 10]).asks_for_size());
    }
}
