//! The communicative acts.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! performatives {
    ($($variant:ident = $name:literal,)*) => {
        /// One of FIPA's 22 communicative acts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Performative { $(#[doc = concat!("`", $name, "`")] $variant,)* }

        impl Performative {
            /// All of them.
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in a message.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

performatives! {
    AcceptProposal = "accept-proposal",
    Agree = "agree",
    Cancel = "cancel",
    Cfp = "cfp",
    Confirm = "confirm",
    Disconfirm = "disconfirm",
    Failure = "failure",
    Inform = "inform",
    InformIf = "inform-if",
    InformRef = "inform-ref",
    NotUnderstood = "not-understood",
    Propagate = "propagate",
    Propose = "propose",
    Proxy = "proxy",
    QueryIf = "query-if",
    QueryRef = "query-ref",
    Refuse = "refuse",
    RejectProposal = "reject-proposal",
    Request = "request",
    RequestWhen = "request-when",
    RequestWhenever = "request-whenever",
    Subscribe = "subscribe",
}

impl Performative {
    /// The act of this name, in any case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|act| act.name().eq_ignore_ascii_case(name))
    }

    /// Why `name` is none, with the nearest that is.
    pub(crate) fn unknown(name: &str) -> String {
        let hint = Self::named(&name.replace('_', "-")).map(|act| format!(": write `{act}`"));
        format!("{} is not a FIPA performative{}", crate::position::excerpt(name), hint.unwrap_or_default())
    }
}

impl Display for Performative {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}
