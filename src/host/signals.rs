//! Ends the program on SIGTERM, SIGHUP, SIGQUIT and Ctrl-C without leaving processes or folders behind.

use std::time::{Duration, Instant};

use anyhow::Context as _;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use super::process;

/// How long children have to clean up before they are killed.
const GRACE: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The process still dies of the signal, so that its parent sees why it ended.
pub fn install() -> anyhow::Result<()> {
    let install = || {
        let mut handled = vec![SIGINT, SIGTERM];
        // A handler would undo `nohup`.
        let ignored = ignored_signals().unwrap_or(u64::MAX);
        handled.extend([SIGHUP, SIGQUIT].iter().filter(|&signal| ignored & 1 << (signal - 1) == 0));
        let mut signals = signal_hook::iterator::Signals::new(&handled)?;
        for signal in handled {
            signal_hook::flag::register(signal, process::IS_INTERRUPTED.clone())?;
        }
        std::thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                process::shut_down(end_descendants);
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })
    };
    install().map(drop).context("cannot handle signals")
}

/// The signals that the parent has told this process to ignore, with signal 1 as the lowest bit. Only Linux tells.
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}

/// A test of `bisect` is a shell with children of its own, and `timeout` among them leaves the process group.
/// So the whole tree is searched.
fn end_descendants() {
    let Ok(mut system) = System::new() else { return };
    let start = Instant::now();
    // A process stays in the family when its parent dies.
    let mut family = vec![Pid::from_u32(std::process::id())];
    loop {
        let kind = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, kind);
        while let Some(child) = system.processes().values().find(|process| {
            !family.contains(&process.pid()) && process.parent().is_some_and(|pid| family.contains(&pid))
        }) {
            family.push(child.pid());
            child.kill_with(Signal::Term);
        }
        let is_running = |process: &&Process| process.status() != ProcessStatus::Zombie;
        let running: Vec<_> =
            family[1..].iter().filter_map(|&pid| system.process(pid)).filter(is_running).collect();
        if running.is_empty() || start.elapsed() > GRACE {
            return running.into_iter().for_each(|process| _ = process.kill());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
