//! The phrases by which housekeeping is known. They are matched as whole words in any case, with
//! punctuation as a space.

// In the subject of what was tried.

/// These begin a step of a release or a merge, or a trial of the build.
pub const MECHANICS: &[&str] = &[
    "merge branch",
    "merge remote tracking branch",
    "version packages",
    "trigger ci",
    "trigger a build",
    "comment out",
];
/// These begin a release, if a version follows.
pub const RELEASING: &[&str] = &[
    "release",
    "prepare",
    "cut",
    "publish",
    "tag",
    "version",
    "bump version",
];
/// A subject with no other words than these and numbers is a release.
pub const RELEASE_WORDS: &str = "back bump dev development for iteration next of prep prepare rc \
    release releasing set snapshot start the to version";
pub const SWITCHING_OFF: &[&str] = &[
    "disable",
    "skip",
    "ignore",
    "xfail",
    "quarantine",
    "don t check",
    "dont check",
];
pub const TESTS: &[&str] = &["test", "tests", "flaky"];
pub const CHECKS: &[&str] = &["ci", "steps", "job", "lint", "semver"];
pub const SHOWING: &[&str] = &["add", "added", "show", "put up", "display"];
pub const NOTICES: &[&str] = &["banner", "notice", "announcement", "blog post"];
/// With one of these, a change says itself that it is not meant to last.
pub const PASSING: &[&str] = &[
    "workaround",
    "work around",
    "for now",
    "do not merge",
    "temporary fix",
    "temporary hack",
    "temporarily disable",
    "temporarily ignore",
    "temporarily skip",
    "temporarily remove",
    "temporarily revert",
    "until upstream",
    "to diagnose",
    "for debugging",
    "debug logging",
    "debug output",
];
pub const PASSING_STARTS: &[&str] = &["tmp", "wip", "hack"];
/// These may as well describe what the program does.
pub const PERHAPS_PASSING: &[&str] = &[
    "temporarily",
    "is released",
    "is fixed",
    "announcement",
    "banner for",
];
pub const PERHAPS_PASSING_STARTS: &[&str] = &[
    "temp",
    "temporary",
    "pin",
    "try pinning",
    "debug",
    "announce",
];

/// In the body or the comments of a small change. These are matched as plain text.
pub const MAKESHIFT_REMARKS: &[&str] = &[
    "temporarily",
    "temporary fix",
    "temporary hack",
    "temporary workaround",
    "remove once",
    "remove this once",
    "remove when",
    "remove this when",
    "remove after",
    "remove this after",
    "revert this once",
    "revert this when",
    "will be reverted",
];

// In the message of the revert.

pub const NEED_HAS_ENDED: &[&str] = &[
    "no longer needed",
    "no longer necessary",
    "no longer required",
    "not needed anymore",
    "not needed any more",
    "not needed now",
    "now unnecessary",
    "now unused",
    "now fixed",
    "is fixed now",
    "has been fixed",
    "since been fixed",
    "subsequently fixed",
    "fixed upstream",
    "which has a fix",
    "which has the fix",
    "with the fix",
    "accidentally pushed",
    "accidentally merged",
    "accidentally committed",
    "pushed by mistake",
    "merged by mistake",
    "committed by mistake",
    "pushed by accident",
    "merged by accident",
    "merged too early",
    "to the wrong branch",
];
/// With one of these, such a sentence is about what has not happened.
pub const NOT_YET: &[&str] = &[
    "until",
    "once",
    "unless",
    "when it",
    "when that",
    "when this",
    "if it",
    "cannot",
    "can t",
    "not be",
    "won t",
];
/// These count only if the message tells of no harm.
pub const MAY_HAVE_SERVED: &[&str] = &[
    "we now have",
    "we no longer need",
    "no more callers",
    "the last caller",
    "the last user of",
    "is over",
    "has ended",
    "is done",
    "has been released",
    "is released now",
    "will re land",
    "will reland",
];
/// So do these, in its subject.
pub const ENDING_SUBJECTS: &[&str] = &[
    "reenable",
    "re enable",
    "unignore",
    "un ignore",
    "unskip",
    "uncomment",
    "un comment",
    "unpin",
    "undo pin",
    "the workaround",
    "remove workaround",
    "revert workaround",
    "released changelog",
    "release script",
    "merge conflict",
    "unnecessary change",
    "unnecessary changes",
    "unrelated change",
    "unrelated changes",
    "unintentional",
    "accidental",
    "accidentally deleted while",
    "for debugging",
    "remove tmp",
    "remove temporary",
    "remove debug",
];
/// How the words begin that tell of harm done.
pub const HARM_STEMS: &[&str] = &[
    "break",
    "broke",
    "caus",
    "corrupt",
    "crash",
    "cve",
    "deadlock",
    "exhaust",
    "exploit",
    "hang",
    "incorrect",
    "leak",
    "lose",
    "losing",
    "loss",
    "lost",
    "outage",
    "overload",
    "regress",
    "secur",
    "slow",
    "stale",
    "unsafe",
    "vulnerab",
    "wrong",
];
/// A shorter reason, such as "Done.", explains nothing.
pub const MIN_REASON_BYTES: usize = 12;
