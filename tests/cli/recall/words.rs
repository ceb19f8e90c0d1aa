//! Which texts a query matches.

use super::{ids, session};
use crate::support::sandbox::{Sandbox, assert_has};

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

#[test]
fn words_match_in_any_order_form_and_script() {
    let sandbox = Sandbox::with_git();
    session(&sandbox, "forms", "We are retrying failed uploads.");
    session(&sandbox, "name", "I renamed parseHttpHeader.");
    session(&sandbox, "path", "See src/billing/invoice_total.py for it.");
    session(&sandbox, "accent", &format!("The {DECOMPOSED} is closed."));
    session(&sandbox, "letter", "The statistics are in R.");
    session(&sandbox, "chinese", "我们把数据库连接池改小了");
    session(&sandbox, "japanese", "キャッシュの有効期限を短くしました");
    for (query, id) in [
        ("upload RETRY", "forms"),
        ("parse_http_header", "name"),
        ("http header", "name"),
        ("invoice_total.py", "path"),
        ("billing/invoice_total", "path"),
        (COMPOSED, "accent"),
        ("连接池", "chinese"),
        ("为什么我们要改连接池的大小", "chinese"),
        ("R", "letter"),
        ("有効期限", "japanese"),
        ("ｷｬｯｼｭ", "japanese"),
    ] {
        assert_eq!(ids(&sandbox, &[query]), [id], "{query}");
    }
}

#[test]
fn quotation_marks_ask_for_a_phrase() {
    let sandbox = Sandbox::with_git();
    session(&sandbox, "apart", "The pool has one connection.");
    session(&sandbox, "together", "The Connection\npool is full.");
    assert_eq!(ids(&sandbox, &["connection pool"]).len(), 2);
    assert_eq!(ids(&sandbox, &["\"connection pool\""]), ["together"]);
    assert_eq!(ids(&sandbox, &["\"pool connection\""]), [""; 0]);
}

#[test]
fn any_text_is_a_query() {
    let sandbox = Sandbox::with_git();
    session(&sandbox, "s", "The throttle is in.");
    let long = "throttle ".repeat(10_000);
    for query in [
        "NOT throttle",
        "throttle*",
        "(throttle",
        "\"throttle",
        "-throttle",
        &long,
    ] {
        let rows = sandbox.run(&["recall", "--json", "--", query]).success();
        assert_eq!(rows.rows().len(), 1, "{query:.20}");
    }
    for query in [
        "*",
        "\"",
        "\"\"",
        "'; DROP TABLE units; --",
        "\u{301}",
        "🙂",
    ] {
        assert_has(&sandbox.ok(&["recall", query]), "Nothing fits");
    }
}

#[test]
fn literal_searches_ignore_the_normal_form_and_point_to_recall() {
    let sandbox = Sandbox::with_git();
    for (id, form) in [("a", COMPOSED), ("b", DECOMPOSED)] {
        session(&sandbox, id, &format!("The {form} is closed."));
        sandbox.append("s", form);
    }
    for form in [COMPOSED, DECOMPOSED] {
        assert_eq!(sandbox.rows(&["search", "-term", form]).len(), 2);
        assert_eq!(sandbox.rows(&["sessions", "search", form]).len(), 2);
    }
    for command in [
        &["search", "-term", "closed is"],
        &["sessions", "search", "closed is"],
        &["knowledge", "--query", "closed is"],
    ] {
        assert_has(&sandbox.run(command).stderr, "recall 'closed is'");
    }
}
