//! The list of measures, and where their scripts are.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{CROSSINGS, Crossing, Language};

#[derive(Clone, PartialEq)]
pub enum Measure {
    /// A whole program: a folder of `workloads/`.
    Workload(String),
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
    /// The workloads by name, then the measures of embedding, then the crossings.
    pub fn all() -> Result<Vec<Self>> {
        let mut workloads = Vec::new();
        for entry in fs::read_dir(benches_folder().join("workloads"))? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                workloads.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        workloads.sort();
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
        Ok(workloads
            .into_iter()
            .map(Self::Workload)
            .chain(embedding)
            .chain(CROSSINGS.iter().map(Self::Crossing))
            .collect())
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::all()?.into_iter().find(|measure| measure.name() == name);
        found.with_context(|| format!("no measure is named `{name}`"))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Workload(name) => name,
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

    pub(crate) fn source(&self, language: Language) -> Result<String> {
        let folder = match self {
            Self::Workload(name) => benches_folder().join("workloads").join(name),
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
