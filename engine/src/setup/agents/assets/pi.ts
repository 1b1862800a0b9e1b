// Written by `docket init --agent pi`; `docket uninstall` takes it out.
import { execFile } from "node:child_process";
import type {
	ExtensionAPI,
	ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";

const DOCKET: string = "docket";
const TIMEOUT_MS = 600_000;

/** What Docket prints for an event: nothing, or the JSON of what pi is to do. */
function ask(call: object, signal?: AbortSignal): Promise<string> {
	return new Promise((resolve, reject) => {
		const child = execFile(
			DOCKET,
			["hook", "agent", "pi"],
			{ timeout: TIMEOUT_MS, signal },
			(error, stdout) => (error ? reject(error) : resolve(stdout)),
		);
		// If Docket stops reading, its exit status says why.
		child.stdin?.on("error", () => {}).end(JSON.stringify(call));
	});
}

export default function (pi: ExtensionAPI) {
	// An older pi has no MCP client, and must still get the gate.
	pi.registerMcpServer?.("docket", {
		command: DOCKET,
		args: ["mcp", "--agent", "pi"],
		exposure: "direct",
		timeout: TIMEOUT_MS / 1000,
	});

	pi.on("session_start", async (event, context) => {
		if (event.reason === "reload") return;
		const start = { hook_event_name: "SessionStart", cwd: context.cwd };
		const answer = await ask(start).catch(() => "");
		if (!answer) return;
		const content = JSON.parse(answer).hookSpecificOutput.additionalContext;
		pi.sendMessage({ customType: "docket", content, display: true });
	});

	pi.on("tool_call", async (event, context) => {
		if (event.toolName !== "bash") return;
		const call = {
			session_id: context.sessionManager.getSessionId(),
			cwd: context.cwd,
			tool_name: event.toolName,
			tool_input: event.input,
		};
		try {
			const answer = await ask(call, context.signal);
			return answer ? (JSON.parse(answer) as ToolCallEventResult) : undefined;
		} catch (error) {
			// Without Docket, other commands still run.
			if (!/\bcommit\b/.test(String(event.input.command))) return;
			return {
				block: true,
				reason: `Docket could not check this command: ${error}\nAsk the user to run \`docket doctor\`.`,
			};
		}
	});
}
