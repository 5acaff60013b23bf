//! Builds `takt` and the peers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::contender::{Contender, Program};

const PEERS_WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const ROOT_WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");

/// Executables by name.
pub struct Programs(BTreeMap<String, PathBuf>);

impl Programs {
    /// Builds what `contenders` need. A given `takt` is taken as it is.
    pub fn build(contenders: &[Contender], takt: Option<PathBuf>) -> Result<Self> {
        let mut paths = BTreeMap::new();
        if let Some(takt) = takt {
            ensure!(takt.is_file(), "--takt: {} is not a file", takt.display());
            paths.insert("takt".to_owned(), takt.canonicalize()?);
        } else if contenders.iter().any(|contender| contender.is_ours()) {
            paths.extend(cargo_build(ROOT_WORKSPACE, &["--package=takt"])?);
        }
        if contenders.iter().any(|contender| matches!(contender.program(), Program::Peer(..))) {
            // Always all of them: Cargo unifies features over the packages it builds, so a subset
            // would rebuild the dependencies and measure another binary.
            let arguments = ["--locked", "--workspace", "--exclude=compare"];
            paths.extend(cargo_build(PEERS_WORKSPACE, &arguments)?);
        }
        Ok(Self(paths))
    }

    pub fn path(&self, name: &str) -> Result<&Path> {
        self.0.get(name).map(PathBuf::as_path).with_context(|| format!("Cargo built no `{name}`"))
    }
}

fn cargo_build(workspace: &str, arguments: &[&str]) -> Result<Vec<(String, PathBuf)>> {
    #[derive(Deserialize)]
    struct Message {
        executable: Option<PathBuf>,
    }

    let output = Command::new("cargo")
        .args(["build", "--release", "--message-format=json-render-diagnostics"])
        .args(arguments)
        .current_dir(workspace)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start `cargo`")?;
    ensure!(output.status.success(), "`cargo build --release {}` failed", arguments.join(" "));
    let messages: Vec<Message> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?;
    let paths = messages.into_iter().filter_map(|message| message.executable);
    Ok(paths.filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path))).collect())
}
