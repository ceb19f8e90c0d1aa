// Written by `ctxlog install -type=pi --hooks`, which overwrites it. It passes pi's events to `ctxlog hook pi`.
import { spawnSync } from "node:child_process";

const CTXLOG = "ctxlog";

// Only these fields are passed on, with a command's output and the agent's closing message.
const EVENTS = {
  session_start: ["reason"],
  session_shutdown: ["reason"],
  input: ["text", "source"],
  tool_result: ["toolName", "toolCallId", "input", "isError"],
  session_before_compact: ["customInstructions"],
  session_compact: [],
  agent_end: [],
};

function ask(payload) {
  const run = spawnSync(CTXLOG, ["hook", "pi"], { input: JSON.stringify(payload), encoding: "utf8", timeout: 10000 });
  return run.stdout ? JSON.parse(run.stdout).additionalContext : undefined;
}

export default function (pi) {
  // A message sent in mid-turn joins the conversation only after the next request, which needs it most.
  let sent;
  pi.on("context", ({ messages }) => {
    const late = sent && !messages.some((message) => message.content === sent.content) ? sent : undefined;
    sent = undefined;
    if (late) return { messages: [...messages, { ...late, role: "custom", timestamp: Date.now() }] };
  });

  for (const [type, fields] of Object.entries(EVENTS)) {
    pi.on(type, (event, ctx) => {
      try {
        const passed = Object.fromEntries(fields.map((field) => [field, event[field]]));
        if (event.input?.command) passed.content = event.content;
        if (type === "agent_end") passed.messages = event.messages.slice(-1);
        const session = ctx.sessionManager;
        const text = ask({ ...passed, type, session_id: session.getSessionId(), transcript_path: session.getSessionFile?.(), cwd: ctx.cwd });
        if (text && type === "tool_result") {
          return { content: [...event.content, { type: "text", text }], structuredContent: event.structuredContent };
        }
        if (text) {
          sent = { customType: "ctxlog", content: text, display: false };
          pi.sendMessage(sent, { triggerTurn: false });
        }
      } catch {
        // A hook never gets in the way.
      }
    });
  }
}
