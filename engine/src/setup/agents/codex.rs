//! Our MCP server in Codex's TOML settings. Everything else keeps its order and comments.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::agent::{Agent, HOST_TIMEOUT_SECONDS};

const SERVERS: &str = "mcp_servers";

pub struct CodexConfig {
    document: DocumentMut,
    has_crlf: bool,
}

impl CodexConfig {
    pub fn parse(text: &str) -> Result<Self, toml_edit::TomlError> {
        Ok(Self {
            document: text.parse()?,
            has_crlf: text.contains("\r\n"),
        })
    }

    pub fn text(&self) -> String {
        let text = self.document.to_string();
        match self.has_crlf {
            true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => text,
        }
    }

    /// The program that the server named `docket` runs, whoever wrote that entry.
    pub fn server(&self) -> Option<String> {
        Some(self.setting("command")?.as_str()?.to_owned())
    }

    /// Adds our entry, or points it at `binary`. The user's own entry of that name stays.
    pub fn add_server(&mut self, binary: &str) -> Result<(), String> {
        let is_ours = self.is_ours();
        let servers = self.servers().ok_or("mcp_servers must be a table")?;
        if let Some(entry) = servers.get_mut("docket") {
            if let Some(command) = entry.get_mut("command").filter(|_| is_ours) {
                *command = value(binary);
            }
            return Ok(());
        }
        let entry = Table::from_iter([
            ("command", value(binary)),
            ("args", value(Array::from_iter(Agent::Codex.server_args()))),
            // Codex hands a server only the variables that are named.
            ("env_vars", value(Array::from_iter(["DOCKET_DIR"]))),
            (
                "tool_timeout_sec",
                value(HOST_TIMEOUT_SECONDS.cast_signed()),
            ),
        ]);
        servers.entry("docket").or_insert(entry.into());
        Ok(())
    }

    /// Takes out our entry, and says whether there was one.
    pub fn remove(&mut self) -> bool {
        self.is_ours() && self.servers().and_then(|it| it.remove("docket")).is_some()
    }

    fn is_ours(&self) -> bool {
        let args = self
            .setting("args")
            .and_then(Item::as_array)
            .into_iter()
            .flatten();
        (args.map(|it| it.as_str().unwrap_or_default())).eq(Agent::Codex.server_args())
    }

    fn setting(&self, name: &str) -> Option<&Item> {
        self.document.get(SERVERS)?.get("docket")?.get(name)
    }

    fn servers(&mut self) -> Option<&mut dyn TableLike> {
        let mut unwritten = Table::new();
        unwritten.set_implicit(true);
        let servers = self.document.entry(SERVERS);
        servers
            .or_insert(Item::Table(unwritten))
            .as_table_like_mut()
    }
}
