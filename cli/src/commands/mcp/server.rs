//! The protocol. Each call opens the store afresh, on a thread of its own.

use std::io::IsTerminal;
use std::sync::atomic::Ordering;
use std::sync::{Arc, RwLock};

use docket_engine::internal::{Progress, Stop};
use docket_engine::{Docket, Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::reply::{self, Warnings};
use super::tools::{self, Entry};
use crate::{context, ui};

const INSTRUCTIONS: &str = "\
Docket has each git commit here reviewed, and keeps a record of the findings and their answers.
Call `recall` before you change a file, and `review_staged` before you commit. Only a person can rule \
on a finding, or waive or approve a commit.";
const NAME_CHARS_MAX: usize = 64;
/// As much as a command has on the main thread.
const STACK_BYTES: usize = 8 << 20;

struct Server {
    agent: Option<String>,
    tools: Vec<Entry>,
    /// Each call holds this for reading, so that the server can wait for them all before it ends.
    calls: Arc<RwLock<()>>,
}

/// Answers until the client closes standard input.
pub fn serve(agent: Option<String>) -> Result<()> {
    if std::io::stdin().is_terminal() {
        ui::hint("this waits for an MCP client; `docket init --agent NAME` sets one up");
    }
    let calls = Arc::<RwLock<()>>::default();
    let server = Server {
        agent,
        tools: tools::all(),
        calls: Arc::clone(&calls),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(STACK_BYTES)
        .build()
        .map_err(Error::caused_by)?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(Error::caused_by),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::input(error.to_string())
                .at("the client did not begin as the Model Context Protocol demands")),
        }
    });
    // A review that is under way is still recorded. A read of standard input would never end.
    let _idle = calls.write();
    runtime.shutdown_background();
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("docket", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = self.tools.iter().map(|tool| tool.listed.clone());
        Ok(ListToolsResult::with_all_items(listed.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tools.iter().find(|it| it.listed.name == request.name);
        let call = tool
            .ok_or_else(|| ErrorData::invalid_params("Docket has no such tool", None))?
            .call;
        let (named, calls) = (self.agent.clone(), Arc::clone(&self.calls));
        let client = context.client_info().map(|client| client.name);
        let work = move || {
            let (busy, warnings) = (calls.read(), Arc::new(Warnings::default()));
            let reply = open(named, client, warnings.clone())
                .and_then(|docket| call(&docket, request.arguments.unwrap_or_default()));
            drop(busy);
            // A signal during a review waits until that is recorded as interrupted.
            if Stop::asked().load(Ordering::SeqCst) {
                let _idle = calls.write();
                std::process::exit(1);
            }
            reply::result(reply, &warnings)
        };
        let result = tokio::task::spawn_blocking(work).await;
        let failed = |_| ErrorData::internal_error("Docket failed unexpectedly", None);
        result.map(Into::into).map_err(failed)
    }
}

/// The store, for an actor who is an agent whatever the client calls itself.
fn open(
    named: Option<String>,
    client: Option<String>,
    progress: Arc<dyn Progress>,
) -> Result<Docket> {
    let docket = context::adopt(Docket::open(".")?, progress);
    let mut actor = docket.actor()?.clone();
    let mut names = [named, actor.agent.take(), client].into_iter().flatten();
    let name = names.find(|name| !name.trim().is_empty());
    let name = ui::escaped(name.as_deref().unwrap_or("mcp").trim());
    actor.agent = Some(name.chars().take(NAME_CHARS_MAX).collect());
    Ok(docket.acting_as(actor))
}
