//! The protocols that an agent knows, and how imports are found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::merge::merge;
use super::xml::{self, Draft};
use super::{MAX_PROTOCOL_BYTES, Protocol};
use crate::SyntaxError;
use crate::file::{FileError, read_text};

/// The longest chain of imports.
const MAX_IMPORT_DEPTH: usize = 16;

static STANDARD: LazyLock<Library> = LazyLock::new(|| {
    let files = [
        include_str!("../../protocols/fipa-request.acr"),
        include_str!("../../protocols/fipa-query.acr"),
        include_str!("../../protocols/fipa-subscribe.acr"),
        include_str!("../../protocols/fipa-contract-net.acr"),
        include_str!("../../protocols/english-auction.acr"),
        include_str!("../../protocols/choose-protocol.acr"),
    ];
    Library::try_from(Vec::from(files.map(String::from))).expect("the standard protocols are tested")
});

/// Why a protocol's file could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProtocolError {
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// A file is no valid protocol.
    #[error("{path}: {cause}", path = .0.display(), cause = .1)]
    Invalid(PathBuf, SyntaxError),
}

/// A set of protocols. It is serialised as their files' texts, and is cheap to clone.
///
/// ```
/// # use taktboard_society::ConversationSettings;
/// let mut settings = ConversationSettings::default();
/// let dock = settings.library.add(
///     r#"<protocol xmlns="http://acre.lill.is">
///          <namespace>example</namespace><name>dock</name><version>1.0</version>
///          <states><state name="start"/><state name="asked"/><state name="done"/></states>
///          <transitions>
///            <transition from-state="start" to-state="asked" performative="request"
///                        sender="?robot" receiver="?dock" content="dock(?bay)"/>
///            <transition from-state="asked" to-state="done" performative="inform"
///                        sender="?dock" receiver="?robot" content="docked(?bay)"/>
///          </transitions>
///        </protocol>"#,
/// )?;
/// assert_eq!(dock.identifier(), "example_dock_1.0");
/// # Ok::<(), taktboard_society::SyntaxError>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Library {
    /// Each after those that it imports.
    members: Vec<Arc<(Draft, Protocol)>>,
}

impl Library {
    /// The protocols that come with this crate: `fipa-request`, `fipa-query`, `fipa-subscribe`,
    /// `fipa-contract-net`, `english-auction` and `choose-protocol`.
    pub fn standard() -> Self {
        STANDARD.clone()
    }

    /// All of its protocols.
    pub fn iter(&self) -> impl Iterator<Item = &Protocol> {
        self.members.iter().map(|member| &member.1)
    }

    /// The protocol with this identifier, or the last one added with this bare name.
    pub fn get(&self, name: &str) -> Option<&Protocol> {
        self.iter().filter(|protocol| protocol.is_called(name)).last()
    }

    /// Adds the protocol in an XML text. What it imports must be here already, or be standard.
    pub fn add(&mut self, xml: &str) -> Result<&Protocol, SyntaxError> {
        self.insert(xml::parse(xml)?)
    }

    /// Adds the protocol in a file, and those that it imports from the files beside it.
    pub fn load(&mut self, path: &Path) -> Result<&Protocol, ProtocolError> {
        let identifier = self.load_within(path, &mut Vec::new())?;
        Ok(self.get(&identifier).expect("it was just added"))
    }

    fn load_within(&mut self, path: &Path, importers: &mut Vec<String>) -> Result<String, ProtocolError> {
        let invalid = |error| ProtocolError::Invalid(path.into(), error);
        let draft = xml::parse(&read_text(path, MAX_PROTOCOL_BYTES)?).map_err(invalid)?;
        importers.push(draft.identifier.clone());
        for (import, offset) in &draft.imports {
            let refusal = |cause: String| Err(invalid(SyntaxError::at(&draft.text, *offset, cause)));
            if importers.contains(import) {
                return refusal(format!(
                    "the imports go in a circle: {} -> {import}",
                    importers.join(" -> ")
                ));
            }
            if importers.len() > MAX_IMPORT_DEPTH {
                return refusal(format!("imports nest deeper than the limit of {MAX_IMPORT_DEPTH}"));
            }
            if self.position(import).is_none()
                && let Some(file) = find_beside(path, import)
            {
                self.load_within(&file, importers)?;
            }
        }
        importers.pop();
        Ok(self.insert(draft).map_err(invalid)?.identifier.clone())
    }

    /// Where the protocol with this identifier is. Positions never change.
    pub(crate) fn position(&self, identifier: &str) -> Option<usize> {
        self.iter().position(|protocol| protocol.identifier == identifier)
    }

    pub(crate) fn at(&self, position: usize) -> &Protocol {
        &self.members[position].1
    }

    /// What `:protocol` calls it: its bare name, as other platforms expect, unless another shares that.
    pub(crate) fn name_of(&self, position: usize) -> &str {
        let own = self.at(position);
        if self.iter().filter(|other| other.name == own.name).count() > 1 {
            &own.identifier
        } else {
            &own.name
        }
    }

    fn insert(&mut self, draft: Draft) -> Result<&Protocol, SyntaxError> {
        if let Some(known) = self.position(&draft.identifier) {
            // Open conversations rely on the one that is here.
            let cause = format!("another protocol is already called {}: raise the version", draft.identifier);
            let same = self.members[known].0.text == draft.text;
            return if same { Ok(self.at(known)) } else { Err(SyntaxError::at(&draft.text, 0, cause)) };
        }
        let protocol = merge(&draft, &self.imported(&draft)?)?;
        self.members.push(Arc::new((draft, protocol)));
        Ok(self.at(self.members.len() - 1))
    }

    /// All that `draft` imports, directly or not, each once.
    fn imported<'a>(&'a self, draft: &'a Draft) -> Result<Vec<&'a Draft>, SyntaxError> {
        let (mut found, mut seen, mut next) = (vec![draft], BTreeSet::from([&draft.identifier]), 0);
        while let Some(&importer) = found.get(next) {
            for (import, offset) in importer.imports.iter().filter(|(import, _)| seen.insert(import)) {
                let named = |library: &'a Library| library.position(import).map(|at| &library.members[at].0);
                let unknown =
                    || SyntaxError::at(&importer.text, *offset, format!("the import {import} is unknown"));
                found.push(named(self).or_else(|| named(&STANDARD)).ok_or_else(unknown)?);
            }
            next += 1;
        }
        Ok(found.split_off(1))
    }
}

impl TryFrom<Vec<String>> for Library {
    type Error = SyntaxError;

    fn try_from(texts: Vec<String>) -> Result<Self, SyntaxError> {
        let mut library = Self::default();
        texts.iter().try_for_each(|text| library.add(text).map(drop))?;
        Ok(library)
    }
}

impl From<Library> for Vec<String> {
    fn from(library: Library) -> Self {
        library.members.iter().map(|member| member.0.text.clone()).collect()
    }
}

/// The file with this identifier: under its name, as in a repository, or else under any name.
fn find_beside(path: &Path, identifier: &str) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let named = [folder.into(), folder.join("repository")]
        .map(|folder: PathBuf| folder.join(format!("{identifier}.acr")));
    named.into_iter().find(|file| file.is_file()).or_else(|| {
        let files: BTreeSet<_> = folder.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
        files.into_iter().find(|file| {
            let declared = || Some(xml::parse(&read_text(file, MAX_PROTOCOL_BYTES).ok()?).ok()?.identifier);
            file.extension().is_some_and(|ending| {
                ending.eq_ignore_ascii_case("acr") || ending.eq_ignore_ascii_case("xml")
            }) && file.is_file()
                && declared().is_some_and(|declared| declared == identifier)
        })
    })
}
