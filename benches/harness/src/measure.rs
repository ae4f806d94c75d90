//! The list of measures, and where their scripts are.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{CROSSINGS, Crossing, Language};

/// A set of whole programs, with a table and a mean of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// Most stress one thing, and Protos was tuned on them.
    Workloads,
    /// Parts of games, written without regard to any engine.
    Programs,
}

impl Group {
    pub const ALL: [Self; 2] = [Self::Workloads, Self::Programs];

    pub fn folder(self) -> &'static str {
        match self {
            Self::Workloads => "workloads",
            Self::Programs => "programs",
        }
    }

    fn names(self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(benches_folder().join(self.folder()))? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        names.sort();
        Ok(names)
    }
}

#[derive(Clone, PartialEq)]
pub enum Measure {
    /// A whole program: a folder in its group's.
    Workload(Group, String),
    HostCalls,
    NativeCalls,
    Updates,
    Frames,
    Wakes,
    Startup,
    Compile,
    CompileAndCall,
    Crossing(&'static Crossing),
}

impl Measure {
    /// Each group by name, then the measures of embedding, then the crossings.
    pub fn all() -> Result<Vec<Self>> {
        let mut workloads = Vec::new();
        for group in Group::ALL {
            workloads.extend(group.names()?.into_iter().map(|name| Self::Workload(group, name)));
        }
        let embedding = [
            Self::HostCalls,
            Self::NativeCalls,
            Self::Updates,
            Self::Frames,
            Self::Wakes,
            Self::Startup,
            Self::Compile,
            Self::CompileAndCall,
        ];
        Ok(workloads.into_iter().chain(embedding).chain(CROSSINGS.iter().map(Self::Crossing)).collect())
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::all()?.into_iter().find(|measure| measure.name() == name);
        found.with_context(|| format!("no measure is named `{name}`"))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Workload(_, name) => name,
            Self::HostCalls => "host_calls",
            Self::NativeCalls => "native_calls",
            Self::Updates => "updates",
            Self::Crossing(crossing) => crossing.name,
            Self::Frames => "frames",
            Self::Wakes => "wakes",
            Self::Startup => "startup",
            Self::Compile => "compile",
            Self::CompileAndCall => "compile_and_call",
        }
    }

    pub fn is_in(&self, group: Group) -> bool {
        matches!(self, Self::Workload(own, _) if *own == group)
    }

    pub(crate) fn source(&self, language: Language) -> Result<String> {
        let folder = match self {
            Self::Workload(group, name) => benches_folder().join(group.folder()).join(name),
            Self::Crossing(crossing) => benches_folder().join("crossings").join(crossing.script),
            Self::CompileAndCall => return Self::Compile.source(language),
            _ => benches_folder().join("embedding").join(self.name()),
        };
        let path = language.script_in(&folder);
        let path = path.with_context(|| format!("{} has no script for this engine", folder.display()))?;
        Ok(fs::read_to_string(path)?)
    }
}

fn benches_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}
