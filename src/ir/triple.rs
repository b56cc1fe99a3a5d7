//! The data layout that LLVM gives a module which names a target triple and no layout.
//!
//! Any part of a triple can change the layout: `armv7eb` is big-endian, `x86_64-pc-linux-gnux32` has 32-bit
//! pointers, and `armv7-unknown-netbsd` aligns `i64` to four bytes. So a layout is assumed only if every part
//! of the triple is listed for it.

use super::DataLayout;

struct Family {
    architectures: &'static [&'static str],
    system: System,
    /// The first release of LLVM that gives types these sizes and alignments.
    since: u32,
    /// Without the parts that say nothing about types.
    layout: &'static str,
}

/// What may follow the architecture.
#[derive(Clone, Copy)]
enum System {
    Any,
    /// Any sequence of [`ELF_PARTS`].
    Elf,
    Apple,
    Windows,
}

/// Vendors, systems and environments that leave an architecture its usual ELF layout.
#[rustfmt::skip]
const ELF_PARTS: &[&str] = &[
    "", "unknown", "none", "pc", "redhat", "suse", "alpine", "linux", "freebsd", "openbsd", "fuchsia", "elf", "gnu",
    "musl", "android", "eabi", "eabihf", "gnueabi", "gnueabihf", "musleabi", "musleabihf", "androideabi",
];

const X86_64: &[&str] = &["x86_64", "x86_64h", "amd64"];
const X86_64_LAYOUT: &str = "e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64";
const AARCH64: &[&str] = &["aarch64", "arm64", "arm64e"];
const AARCH64_LAYOUT: &str = "e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64";

#[rustfmt::skip]
const ARM: &[&str] = &[
    "arm", "armv4t", "armv5te", "armv6", "armv6m", "armv7", "armv7a", "armv7l", "armv7r", "armv7m", "armv7em", "armv8",
    "armv8a", "armv8r", "armv8m.base", "armv8m.main", "armv8.1m.main", "thumb", "thumbv4t", "thumbv6m", "thumbv7",
    "thumbv7a", "thumbv7m", "thumbv7em", "thumbv8", "thumbv8m.base", "thumbv8m.main", "thumbv8.1m.main",
];

const fn family(
    architectures: &'static [&'static str],
    system: System,
    since: u32,
    layout: &'static str,
) -> Family {
    Family { architectures, system, since, layout }
}

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    family(X86_64, System::Elf, 18, X86_64_LAYOUT),
    family(X86_64, System::Apple, 18, X86_64_LAYOUT),
    family(X86_64, System::Windows, 18, X86_64_LAYOUT),
    family(&["i386", "i486", "i586", "i686"], System::Elf, 18,
        "e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32"),
    family(AARCH64, System::Elf, 0, "e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64"),
    family(AARCH64, System::Apple, 0, AARCH64_LAYOUT),
    family(AARCH64, System::Windows, 0, AARCH64_LAYOUT),
    family(ARM, System::Elf, 18, "e-p:32:32-i64:64-v128:64:128-a:0:32-n32"),
    family(&["riscv32"], System::Elf, 0, "e-p:32:32-i64:64-n32"),
    family(&["riscv64"], System::Elf, 0, "e-i64:64-i128:128-n32:64"),
    family(&["amdgcn"], System::Any, 0,
        "e-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
         p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-\
         v2048:2048-n32:64-ni:7:8:9"),
    family(&["nvptx"], System::Any, 0,
        "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"),
    family(&["nvptx64"], System::Any, 0, "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"),
    family(&["spirv32"], System::Elf, 0,
        "e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64"),
    family(&["spirv64", "spir64"], System::Elf, 0,
        "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64"),
];

impl System {
    fn allows(self, parts: &[&str]) -> bool {
        match self {
            Self::Any => true,
            Self::Elf => parts.iter().all(|part| ELF_PARTS.contains(&without_version(part))),
            Self::Apple => matches!(parts, ["apple", system] | ["apple", system, "simulator"]
                if matches!(without_version(system), "darwin" | "macos" | "macosx" | "ios")),
            Self::Windows => matches!(parts, ["pc" | "unknown" | "w64", "windows", environment]
                if matches!(without_version(environment), "msvc" | "gnu")),
        }
    }
}

fn without_version(part: &str) -> &str {
    part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

impl DataLayout {
    /// The layout that release `llvm_version` of LLVM has for `triple`, or [`Self::unknown`].
    pub fn of_triple(triple: &str, llvm_version: u32) -> Self {
        let parts: Vec<_> = triple.split('-').collect();
        let family = FAMILIES.iter().find(|family| {
            family.architectures.contains(&parts[0])
                && family.system.allows(&parts[1..])
                && llvm_version >= family.since
        });
        family.map_or_else(Self::unknown, |family| Self::parse(family.layout).expect("the layout is valid"))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::process::{Command, Stdio};

    use rayon::prelude::*;

    use super::*;

    /// Variants that look like a listed architecture and may have another layout.
    #[rustfmt::skip]
    const LOOKALIKES: &[&str] = &[
        "armeb", "armv7eb", "armebv7", "thumbeb", "thumbv7eb", "armv7k", "aarch64_be", "aarch64_32", "arm64_32",
        "arm64ec", "riscv64be", "riscv32be", "spir", "spirv", "r600", "powerpc64", "mips", "wasm32",
    ];

    #[rustfmt::skip]
    const SYSTEMS: &[&str] = &[
        "", "--", "-linux-gnu", "-none-eabi", "-unknown-linux-gnu", "-pc-linux-gnux32", "-unknown-linux-muslx32",
        "-unknown-linux-gnu_ilp32", "-unknown-netbsd", "-pc-elfiamcu", "-unknown-none-macho", "-unknown-uefi",
        "-apple-macosx14.0.0", "-apple-ios17.0-simulator", "-apple-watchos", "-apple-darwin", "-pc-windows-msvc19.40",
        "-w64-windows-gnu", "-amd-amdhsa", "-amd-amdpal", "-nvidia-cuda", "-intel", "-unknown-vulkan",
    ];

    fn layout_by_opt(triple: &str) -> DataLayout {
        let mut opt = Command::new("opt-22");
        let output = opt.args(["-S", "-mtriple", triple]).stdin(Stdio::null()).output().unwrap();
        let normalized = String::from_utf8(output.stdout).unwrap();
        // `-mtriple` puts the parts of a triple in order, while one in a module is taken as it is written.
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("target triple = \"{triple}\"")).unwrap();
        let output = Command::new("opt-22").arg("-S").arg(file.path()).output().unwrap();
        let [normalized, written] = [normalized, String::from_utf8(output.stdout).unwrap()].map(|text| {
            let line = text.lines().find_map(|line| line.strip_prefix("target datalayout = "));
            DataLayout::parse(line.unwrap_or_default().trim_matches('"')).unwrap()
        });
        assert_eq!(normalized, written, "{triple} has two layouts");
        written
    }

    #[test]
    fn an_assumed_layout_is_the_one_that_opt_infers() {
        let mut triples = BTreeSet::new();
        let mut combine = |architectures: &[&str], systems: &[&str]| {
            for architecture in architectures {
                triples.extend(systems.iter().map(|system| format!("{architecture}{system}")));
            }
        };
        let elf: Vec<_> = ELF_PARTS.iter().map(|part| format!("-{part}-{part}-{part}")).collect();
        combine(&["x86_64", "i686", "aarch64", "armv7"], &elf.iter().map(String::as_str).collect::<Vec<_>>());
        combine(LOOKALIKES, SYSTEMS);
        for family in FAMILIES {
            combine(&family.architectures[..1], SYSTEMS);
            combine(family.architectures, &["-unknown-linux-gnu", "-apple-ios"]);
        }
        let assumed = triples.par_iter().map(|triple| (triple, DataLayout::of_triple(triple, 22)));
        let checked = assumed
            .filter(|(_, layout)| layout.is_known())
            .inspect(|(triple, layout)| assert_eq!(*layout, layout_by_opt(triple), "{triple}"));
        assert!(checked.count() > 200);
    }
}
