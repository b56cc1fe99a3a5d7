//! Runs rustc's linker command a second time.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail};

use super::staging::Staging;
use crate::host::process;

/// Links the new objects. If that fails, the first link's output stays.
///
/// The linker's own reports, such as a map, name its files. So each stands where rustc alone would have it meanwhile.
pub fn again(staging: &Staging<'_>) -> anyhow::Result<()> {
    let printed = fs::read_to_string(staging.note("link")).unwrap_or_default();
    if printed.is_empty() {
        return Ok(());
    }
    let unreadable = "cannot read the linker command that rustc printed";
    let mut linker = parse(&staging.unstaged(&printed)).context(unreadable)?;
    let output = linker.get_args().skip_while(|&argument| argument != "-o").nth(1);
    let output = PathBuf::from(output.context("rustc's linker command has no -o")?);
    let name = output.file_name().unwrap_or_default();
    let _inputs = staging.show(|entry| entry != name && staging.is_named_in(&printed, entry))?;
    let run = process::output(linker.stdin(Stdio::null()))?;
    let complaint = String::from_utf8_lossy(&run.stderr);
    if !run.status.success() {
        bail!("the linker failed ({}) {}", run.status, complaint.lines().next().unwrap_or_default());
    }
    Ok(fs::rename(&output, staging.path().join(name))?)
}

/// Reads a command as Rust's `Debug` prints it: `env -u NAME LC_ALL="C" "cc" "-m64" "a b.o"`.
fn parse(mut text: &str) -> Option<Command> {
    let (mut variables, mut words) = (Vec::new(), Vec::new());
    let removed: Vec<_> =
        text.split('"').next()?.split(" -u ").skip(1).filter_map(|rest| rest.split(' ').next()).collect();
    while let Some((before, quoted)) = text.split_once('"') {
        let value;
        (value, text) = unescape(quoted)?;
        match before.strip_suffix('=') {
            Some(name) => variables.push((name.rsplit(' ').next()?, value)),
            None => words.push(value),
        }
    }
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments).envs(variables);
    removed.into_iter().for_each(|name| _ = command.env_remove(name));
    Some(command)
}

/// The string up to the closing quote, and the text after that.
fn unescape(text: &str) -> Option<(String, &str)> {
    let (mut value, mut characters) = (String::new(), text.chars());
    loop {
        value.push(match characters.next()? {
            '"' => return Some((value, characters.as_str())),
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let digits: String = characters.by_ref().skip(1).take_while(|&c| c != '}').collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                quoted @ ('"' | '\'' | '\\') => quoted,
                _ => return None,
            },
            plain => plain,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_command_is_read_back() {
        let mut command = Command::new("my cc");
        command.env("LC_ALL", "C").env("PATH", "/a \"b\"").env_remove("SDKROOT").env_remove("OTHER");
        command.args(["-o", "", "it's=\\", "o\u{308} ö\n\t", "A=\"b\""]);
        let read = parse(&format!("{command:?}\n")).unwrap();
        assert_eq!(read.get_program(), "my cc");
        assert!(read.get_args().eq(command.get_args()) && read.get_envs().eq(command.get_envs()), "{read:?}");
    }
}
