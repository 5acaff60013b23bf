//! Zenoh's settings: only the named endpoints, and with keys, each agent only under its own name.
//!
//! A message travels under the key `takt/RECEIVER/SENDER`.

use std::path::Path;

use serde_json::{Value, json};
use zenoh::Config;

use super::keys::{self, AUTHORITY};
use super::{Endpoint, NetworkError};
use crate::MAX_MAIL_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side<'a> {
    Listen,
    /// To the facilitator of this name.
    Connect(&'a str),
}

pub(super) fn config(
    side: Side,
    endpoint: &Endpoint,
    name: &str,
    keys: Option<&Path>,
) -> Result<Config, NetworkError> {
    let own = vec![endpoint.locator(keys.is_some())?];
    let (mode, listen, connect) =
        if side == Side::Listen { ("router", own, Vec::new()) } else { ("client", Vec::new(), own) };
    let mut settings = json!({
        "mode": mode,
        "listen": {"endpoints": listen},
        "connect": {"endpoints": connect, "retry": {"period_init_ms": 100, "period_max_ms": 250, "period_increase_factor": 2}},
        "scouting": {"multicast": {"enabled": false}, "gossip": {"enabled": false}, "delay": 0},
        "timestamping": {"enabled": false},
        "transport": {
            "unicast": {"open_timeout": 2000, "accept_timeout": 2000, "max_sessions": 4096},
            "link": {"tx": {"lease": 3000}, "rx": {"max_message_size": 2 * MAX_MAIL_BYTES}},
        },
    });
    if let Some(folder) = keys {
        settings["transport"]["link"]["tls"] = tls(side, folder, name)?;
        settings["access_control"] = match side {
            Side::Listen => access(&keys::roster(folder)?),
            Side::Connect(facilitator) => only(facilitator),
        };
    }
    Config::from_json5(&settings.to_string()).map_err(|error| NetworkError::Failed(error.to_string()))
}

/// A facilitator is known by its key, not by its address, which changes in the field.
fn tls(side: Side, folder: &Path, name: &str) -> Result<Value, NetworkError> {
    let files =
        [keys::certificate(folder, AUTHORITY), keys::certificate(folder, name), keys::key(folder, name)];
    files.iter().try_for_each(|file| keys::read(file).map(drop))?;
    let [authority, certificate, key] = files.map(|file| file.to_string_lossy().into_owned());
    let role = if side == Side::Listen { "listen" } else { "connect" };
    Ok(json!({
        "enable_mtls": true,
        "verify_name_on_connect": false,
        "root_ca_certificate": authority,
        format!("{role}_certificate"): certificate,
        format!("{role}_private_key"): key,
    }))
}

/// Zenoh's clients trust the web's authorities beside ours, so any website's key would pass without this.
fn only(facilitator: &str) -> Value {
    let (messages, flows) = (["put", "declare_subscriber"], ["ingress", "egress"]);
    json!({
        "enabled": true,
        "default_permission": "deny",
        "rules": [{"id": "mail", "messages": messages, "flows": flows, "permission": "allow", "key_exprs": ["takt/**"]}],
        "subjects": [{"id": "facilitator", "cert_common_names": [facilitator]}],
        "policies": [{"rules": ["mail"], "subjects": ["facilitator"]}],
    })
}

/// Each agent may send as itself and receive as itself. All else is denied.
fn access(names: &[String]) -> Value {
    let (mut rules, mut subjects, mut policies) = (Vec::new(), Vec::new(), Vec::new());
    for name in names {
        let (from, to) = (format!("takt/*/{name}"), format!("takt/{name}/*"));
        let allowed = [
            ("put", "ingress", from.as_str()),
            ("put", "egress", &to),
            ("declare_subscriber", "ingress", &to),
            ("declare_subscriber", "egress", "takt/**"),
        ];
        let ids = allowed.map(|(message, flow, key)| {
            let id = format!("{name} {message} {flow}");
            rules.push(json!({"id": id, "messages": [message], "flows": [flow], "permission": "allow", "key_exprs": [key]}));
            id
        });
        subjects.push(json!({"id": name, "cert_common_names": [name]}));
        policies.push(json!({"rules": ids, "subjects": [name]}));
    }
    json!({"enabled": true, "default_permission": "deny", "rules": rules, "subjects": subjects, "policies": policies})
}
