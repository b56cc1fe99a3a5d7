//! The commands `completions` and `man`, which generate their text from the options.

use std::process::ExitCode;

use clap::CommandFactory as _;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Arguments;
use crate::host::output::write_bytes;

/// Print a script that completes the options in a shell
#[derive(Clone, Debug, clap::Args)]
pub struct CompletionsCommand {
    /// The shell that the script is for
    shell: clap_complete::Shell,
}

impl CompletionsCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "eqsat-opt", &mut script);
        // For bash, clap_complete spells the hyphen of the program's name in two ways, and no subcommand matches.
        let script = String::from_utf8(script)?.replace("eqsat__subcmd__opt", "eqsat__opt");
        write_bytes(None, script.as_bytes()).map(|()| ExitCode::SUCCESS)
    }
}

/// Print the man page
#[derive(Clone, Debug, clap::Args)]
pub struct ManCommand {}

impl ManCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let mut program = Arguments::command().disable_help_subcommand(true);
        program.build();
        let (main, mut page) = (Man::new(program.clone()), Vec::new());
        main.render_title(&mut page)?;
        main.render_name_section(&mut page)?;
        main.render_synopsis_section(&mut page)?;
        main.render_options_section(&mut page)?;
        for command in program.get_subcommands() {
            // The options that a command shares with the first form are described once.
            let is_shared = |option: &clap::Arg| {
                program
                    .get_arguments()
                    .any(|other| other.get_id() == option.get_id() && other.get_help() == option.get_help())
            };
            let mut own = command.clone().mut_args(|option| {
                let is_hidden = is_shared(&option) || option.get_id() == "help";
                option.hide(is_hidden).help_heading(None)
            });
            let mut text = Vec::new();
            Man::new(own.clone()).render_options_section(&mut text)?;
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let title = format!("EQSAT-OPT {}", command.get_name().to_uppercase());
            verbatim(&title, &format!("{about}\n\n{}", own.render_usage())).to_writer(&mut page)?;
            page.extend(String::from_utf8(text)?.replace(".SH ", ".SS ").bytes());
        }
        verbatim("EQSAT-WRAP", include_str!("../launcher/help.txt")).to_writer(&mut page)?;
        verbatim("EXAMPLES AND EXIT STATUS", super::EXAMPLES).to_writer(&mut page)?;
        write_bytes(None, &page).map(|()| ExitCode::SUCCESS)
    }
}

/// A section whose lines are kept as they are.
fn verbatim(title: &str, text: &str) -> Roff {
    let mut section = Roff::new();
    section.control("SH", [title]).control("nf", []).text([roman(text.trim_end())]).control("fi", []);
    section
}
