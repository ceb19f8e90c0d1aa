// Written by `ctxlog install -type=opencode --hooks`, which overwrites it.
// It passes OpenCode's events to `ctxlog hook opencode`.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";

const CTXLOG = "ctxlog";

const TIMEOUT_MS = 10000;
// The user's settings and a project's may each have a copy of this file. One serves for both.
const SERVED = Symbol.for("ctxlog.served");

// Runs the hook, and returns what it has to tell the model. It waits for the hook, because OpenCode
// does not wait for a handler of `event`, and may go on or exit at once.
function send(session, type, fields = {}) {
  const payload = { ...fields, type, session_id: session.rootId, cwd: session.folder };
  if (session.isSubagent) {
    payload.agent_id = session.id;
    payload.agent_type = session.agent;
  }
  const options = { input: JSON.stringify(payload), encoding: "utf8", timeout: TIMEOUT_MS };
  const run = spawnSync(CTXLOG, ["hook", "opencode"], { ...options, windowsHide: true });
  return run.stdout ? JSON.parse(run.stdout).additionalContext : undefined;
}

// Sends a prompt, after the start that it implies: no event says that a session is resumed.
function sendPrompt(session, parts) {
  if (session.isSubagent) {
    return [send(session, "subagent.started")];
  }
  const replies = [];
  if (!session.hasStarted) {
    session.hasStarted = true;
    const origin = { is_new: session.isNew, forked_from: session.forkedFrom };
    replies.push(send(session, "session.started", origin));
  }
  const fields = {
    turn_id: session.turnId,
    parts: parts.filter((part) => part.type === "text"),
    command: session.command,
    is_from_run: process.argv.includes("run"),
  };
  session.command = undefined;
  replies.push(send(session, "chat.message", fields));
  return replies;
}

function onPrompt(session, { message, parts }) {
  session.agent = message.agent;
  session.turnId = message.id;
  session.isBusy = true;
  const text = sendPrompt(session, parts).filter(Boolean).join("\n");
  if (text) {
    // Parts are sorted by their ids, so this one comes last.
    const id = `${parts.at(-1).id}ctxlog`;
    const owners = { sessionID: session.id, messageID: message.id };
    parts.push({ id, ...owners, type: "text", text, synthetic: true });
  }
}

function onResult(session, { tool, callID, args }, result) {
  const state = { status: "completed", input: args };
  // Other tools' results are of no use to the hook, and may hold whole files.
  if (tool === "bash") {
    state.output = result.output;
    state.metadata = { exit: result.metadata?.exit };
  } else if (tool === "question") {
    state.metadata = result.metadata;
  } else if (result?.isError) {
    state.status = "error";
  }
  const text = send(session, "tool.execute.after", { tool, callID, state });
  if (!text) {
    return;
  }
  // An MCP tool's result is a list of blocks.
  if (Array.isArray(result.content)) {
    result.content.push({ type: "text", text });
  } else {
    result.output += `\n\n${text}`;
  }
}

function onEvent(session, { type, properties }) {
  const part = properties.part;
  if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
    send(session, "tool.failed", part);
  } else if (type === "session.compacted") {
    session.isSummarising = false;
    session.wakeUp = send(session, type, { last_assistant_message: session.said });
  } else if (type === "session.idle" && session.isBusy) {
    const fields = { turn_id: session.turnId, last_assistant_message: session.said };
    session.isBusy = false;
    session.isSummarising = false;
    session.said = undefined;
    send(session, type, fields);
  }
}

// A fork has no link to its parent. It has the parent's title with a count of forks, and its copies
// of the messages keep their times.
async function findForksParent(client, fork) {
  const [, stem, count] = fork.title.match(/^(.+) \(fork #(\d+)\)$/) ?? [];
  if (!stem) {
    return undefined;
  }
  const title = count === "1" ? stem : `${stem} (fork #${count - 1})`;
  const firstTime = async (id) => {
    const { data: messages } = await client.session.messages({ path: { id } });
    return messages[0]?.info.time.created;
  };
  const time = await firstTime(fork.id);
  const { data: others } = await client.session.list();
  for (const other of others) {
    if (time && other.title === title && (await firstTime(other.id)) === time) {
      return other.id;
    }
  }
  return undefined;
}

// OpenCode fails the prompt or the call whose handler throws.
function neverThrowing(handlers) {
  const guarded = {};
  for (const [name, handler] of Object.entries(handlers)) {
    guarded[name] = async (input, output) => {
      try {
        await handler(input, output);
      } catch {
        // A hook never gets in the way.
      }
    };
  }
  return guarded;
}

export const Ctxlog = async ({ client, directory }) => {
  // A bare name is looked for on PATH when it is run.
  const isGone = isAbsolute(CTXLOG) && !existsSync(CTXLOG);
  if (client[SERVED] || isGone) {
    return {};
  }
  client[SERVED] = true;
  const loadedAt = Date.now();
  const sessions = new Map();

  async function find(id) {
    if (!sessions.has(id)) {
      const { data: info } = await client.session.get({ path: { id } });
      const parent = info.parentID ? await find(info.parentID) : undefined;
      const forkedFrom = await findForksParent(client, info).catch(() => undefined);
      sessions.set(id, {
        id,
        rootId: parent?.rootId ?? id,
        isSubagent: Boolean(parent),
        isNew: info.time.created >= loadedAt,
        forkedFrom,
        folder: directory,
      });
    }
    return sessions.get(id);
  }

  return neverThrowing({
    // The prompt that follows is the command's template, which the user did not type.
    "command.execute.before": async (input) => {
      const session = await find(input.sessionID);
      session.command = `/${input.command} ${input.arguments}`.trim();
    },
    "chat.message": async (input, output) => onPrompt(await find(input.sessionID), output),
    // One MCP server serves all sessions, and a call does not tell it whose it is.
    "tool.execute.before": async ({ tool, sessionID, callID }) => {
      if (tool.startsWith("ctxlog_")) {
        send(await find(sessionID), "tool.execute.before", { tool, callID });
      }
    },
    "tool.execute.after": async (input, output) => {
      onResult(await find(input.sessionID), input, output);
    },
    "shell.env": async (input, { env }) => {
      if (input.sessionID) {
        const session = await find(input.sessionID);
        env.CTXLOG_OPENCODE_SESSION = session.rootId;
        env.CTXLOG_OPENCODE_SUBAGENT = session.isSubagent ? session.id : "";
      }
    },
    "experimental.session.compacting": async (input) => {
      const session = await find(input.sessionID);
      session.isSummarising = true;
    },
    "experimental.text.complete": (input, { text }) => {
      const session = sessions.get(input.sessionID);
      if (session && !session.isSummarising && text.trim()) {
        session.said = text;
      }
    },
    // No message follows a compaction that could carry the wake-up, so each request does.
    "experimental.chat.system.transform": (input, { system }) => {
      const session = sessions.get(input.sessionID);
      if (session?.wakeUp && !session.isSummarising) {
        system.push(session.wakeUp);
      }
    },
    event: ({ event }) => {
      const session = sessions.get(event.properties.sessionID ?? event.properties.part?.sessionID);
      if (session) {
        onEvent(session, event);
      }
    },
    dispose: () => {
      for (const session of sessions.values()) {
        if (session.hasStarted) {
          send(session, "session.ended");
        }
      }
    },
  });
};
