//! The environment that mnemo's server needs to find its data and to push. Some agents hide it unless it is listed.

use mnemo_host::Host;

use crate::Programs;

const NEEDED: &str = "XDG_DATA_HOME XDG_CONFIG_HOME MNEMO_DATA_DIR MNEMO_CONFIG_DIR MNEMO_AREA \
    MNEMO_BACKGROUND_SYNC MNEMO_MANAGED_SETTINGS_DIR SSH_AUTH_SOCK MNEMO_TOKEN MNEMO_LOG CLAUDE_CONFIG_DIR \
    GIT_SSH GIT_SSH_COMMAND GIT_SSH_VARIANT GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM \
    GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_SSL_CERT GIT_SSL_KEY SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE \
    HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy \
    XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS REMOTE_CONTAINERS_IPC KRB5CCNAME \
    GH_TOKEN GH_CONFIG_DIR GITHUB_TOKEN GITHUB_SERVER_URL GITLAB_TOKEN \
    container REMOTE_CONTAINERS DEVCONTAINER CODESPACES DEVPOD GITPOD_WORKSPACE_ID CODER_WORKSPACE_NAME KUBERNETES_SERVICE_HOST";

/// Every variable that the server may need.
pub(crate) fn needed(programs: &Programs) -> Vec<&str> {
    let mut names: Vec<&str> = NEEDED.split(' ').collect();
    for name in &programs.variables {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    names
}

/// Whether Gemini may hide the variable: its name sounds secret, or it is a URL that can hold a password.
pub(crate) fn looks_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    "TOKEN SECRET PASSW KEY AUTH CRED PRIVATE CERT PROXY"
        .split(' ')
        .any(|word| name.contains(word))
}

/// Gemini passes on a listed variable that is not set as an empty one. Git would take an empty `GIT_SSL_CERT` for a file.
pub fn without_blank_variables(host: Host) -> Host {
    if host.var("GEMINI_CLI").is_none() {
        return host;
    }
    let blank: Vec<String> = host
        .vars()
        .filter(|(name, value)| {
            looks_secret(name)
                && !name.starts_with("GIT_CONFIG_")
                && (value.is_empty() || value.strip_prefix('$') == Some(name))
        })
        .map(|(name, _)| name.to_owned())
        .collect();
    blank.iter().fold(host, Host::without_var)
}
