"""The scenarios of the plugin and the extension, which each host installs by its own commands."""

from pathlib import Path

from scenarios import (
    FULL,
    PINNED,
    REASON,
    REVERTED,
    RULE,
    ask,
    call,
    install,
    journal_has,
    scenario,
    shell,
    tool,
    trusting,
    window,
)

HOSTS = ["claude", "codex", "gemini"]
TOP = Path(__file__).resolve().parents[2]
INSTALL = {
    "claude": [
        "$HOST plugin validate --strict ~/checkout",
        "$HOST plugin validate --strict ~/checkout/plugins/ctxlog",
        "$HOST plugin marketplace add ~/checkout",
        "$HOST plugin install ctxlog@ctxlog",
    ],
    "codex": ["$HOST plugin marketplace add ~/checkout", "$HOST plugin add ctxlog@ctxlog"],
    "gemini": [
        "$HOST extensions validate ~/checkout/plugins/gemini",
        "$HOST extensions install ~/checkout/plugins/gemini --consent",
    ],
}
CLAUDES_SERVER = "mcp__plugin_ctxlog_ctxlog"
# How each host lists the skill to the model.
SKILL = {"claude": "- ctxlog:ctxlog", "codex": "- ctxlog:ctxlog", "gemini": "<name>ctxlog</name>"}
HOW_TO_GET_IT = "cargo install --locked --path ."
ONE_PIN = "test $(grep -c '^### ' .ctxlog/.local/jobs/*/PINNED.md) = 1"


def with_plugin(host, steps, turns):
    """A scenario that first installs the plugin from a copy of its files."""
    files = {}
    for folder in [".claude-plugin", "plugins"]:
        for path in (TOP / folder).rglob("*"):
            if path.is_file():
                files[f"checkout/{path.relative_to(TOP)}"] = path.read_text()
    # Gemini CLI would ask whether the extension's folder can be trusted.
    files[".gemini/trustedFolders.json"] = {"/home/dev/checkout": "TRUST_FOLDER"}
    return {"files": files, "steps": INSTALL[host] + steps, "turns": turns}


def ask_with_binary(host, prompt, resume=False):
    """A plugin finds ctxlog only on PATH."""
    command = ask(host, prompt, resume).replace("mcp__ctxlog", CLAUDES_SERVER)
    return f"PATH=$HOME:$PATH {command}"


def plugins_tool(host, name, arguments, **turn):
    if host == "claude":
        return call(f"{CLAUDES_SERVER}__{name}", arguments, **turn)
    return tool(host, name, arguments, **turn)


@scenario(*HOSTS)
def plugin(host):
    """The skill is offered, the server pins to the session's job, and the hooks wake it."""
    steps = [
        REVERTED,
        ask_with_binary(host, RULE),
        "test $(ls .ctxlog/.local/jobs | wc -l) = 1",
        "grep recorded .ctxlog/.local/jobs/*/PINNED.md",
        journal_has("echo one"),
        f"$CTXLOG jobs | grep ' {host} '",
        ask_with_binary(host, "Go on.", resume=True),
    ]
    turns = [
        plugins_tool(host, "brief", {"paths": ["a.py"]}, offered=SKILL[host]),
        plugins_tool(host, "job", {"action": "pin", "text": "Tabs"}, when=REASON),
        shell(host, "echo one", when="ok: pin 2"),
        {"say": "Paused."},
        {"when": "Go on.", "once": PINNED, "say": "Done."},
    ]
    return with_plugin(host, steps, turns)


@scenario("claude")
def plugins_server_after_a_clear(host):
    """The server outlives the session, and learns of the new one from the hook before its call."""
    command = f"PATH=$HOME:$PATH $HOST --permission-mode default --allowedTools {CLAUDES_SERVER}"
    keys = [("shortcuts", RULE), ("Paused.", "/clear"), ("", ""), ("", "Go on."), ("Done.", None)]
    turns = [
        {"say": "Paused."},
        plugins_tool(host, "job", {"action": "wake"}, when="Go on."),
        {"when": "```\\nGo on.\\n```", "unless": PINNED, "say": "Done."},
    ]
    return with_plugin(host, [window(command, *keys)], turns)


@scenario(*HOSTS)
def plugin_and_settings(host):
    """Each pin, action, lead and wake-up counts once."""
    steps = [
        install(host, "--mcp"),
        "$CTXLOG notable add Frozen --importance high",
        ask_with_binary(host, RULE),
        journal_has("echo same", 2),
        ONE_PIN,
        ask_with_binary(host, "Go on.", resume=True),
    ]
    turns = [
        shell(host, "echo same", once="Frozen"),
        shell(host, "echo same"),
        {"say": "Paused."},
        {"when": "Go on.", "once": PINNED, "say": "Done."},
    ]
    return with_plugin(host, steps, turns)


@scenario("claude", "codex")
def plugin_and_settings_at_a_compaction(host):
    steps = [install(host), ask_with_binary(host, RULE)]
    turns = [
        shell(host, "seq 20000"),
        shell(host, "seq 30000", tokens=FULL),
        {"side": True, "say": "<summary>Nothing.</summary>"},
        {"when": "Nothing.", "once": PINNED, "say": "Done."},
    ]
    return with_plugin(host, steps, turns)


@scenario(*HOSTS)
def plugin_without_the_binary(host):
    """The user is told once how to get it, and the agent works as ever."""
    command, keys = {
        "claude": ("$HOST --permission-mode default --allowedTools Bash", [("shortcuts", RULE)]),
        "codex": ("$HOST --dangerously-bypass-hook-trust", [("Codex", RULE)]),
        "gemini": ("$HOST --approval-mode yolo -m gemini-2.5-pro", [("Type your message", RULE)]),
    }[host]
    keys += [("Paused.", "Go on."), ("Done.", None)]
    screen = "tmux -S ~/sock capture-pane -p -J -S -"
    steps = [
        window(command, *keys),
        f"test $({screen} | grep -cF '{HOW_TO_GET_IT}') = 1",
        f"! {screen} | grep -iE 'hook.*(error|failed)'",
        "test ! -e .ctxlog",
    ]
    turns = [
        shell(host, "echo $((6 * 7))nd"),
        {"when": "42nd", "unless": HOW_TO_GET_IT, "say": "Paused."},
        {"when": "Go on.", "say": "Done."},
    ]
    plan = with_plugin(host, steps, turns)
    plan["files"].update(trusting(host)["files"])
    return plan
