use super::*;

#[test]
fn a_glob_matches_its_paths_and_no_others() {
    // A glob, paths that it matches, and paths that it does not.
    let cases = [
        ("src/*.rs", "src/a.rs src/.rs", "src/a/b.rs src/a.rsx a.rs"),
        ("**/*.rs", "a.rs a/b/é.rs", "a.md"),
        ("a/**/b", "a/b a/x/y/b", "a/xb ab"),
        ("a/**", "a/b/c", "ab"),
        ("a*/", "ab/c/d", "ab b/a"),
        ("{a,b{*,/c}}?", "a1 bxx b/cé", "a xa1 a/"),
        ("{*.a,b}", "x.a b", "xb"),
        ("[!a-c]x[]d]", "dx] éxd", "bxd /xd dxe"),
        ("app/[id]/*", "app/[id]/page app/i/page", "app/id/page"),
        (r"a\*,", "a*,", "ab,"),
    ];
    for (pattern, matching, others) in cases {
        let glob = Glob::parse(pattern).unwrap();
        for path in matching.split(' ') {
            assert!(glob.meets(&Glob::literal(path)), "{pattern} {path}");
        }
        for path in others.split(' ') {
            assert!(!glob.meets(&Glob::literal(path)), "{pattern} {path}");
        }
    }
}

#[test]
fn two_globs_meet_if_some_path_matches_both() {
    let cases = [
        ("src/*.rs", "src/auth*", true),
        ("src/**", "**/*.md", true),
        ("src/*.rs", "src/**/*.md", false),
        ("a/[a-m]*", "a/[!a-z]*x", true),
        ("a/?[a-m]", "a/?[n-z]", false),
        ("{a,b}/*", "{c,d}/*", false),
        ("*/a", "*", false),
    ];
    for (first, second, do_meet) in cases {
        let first_glob = Glob::parse(first).unwrap();
        let second_glob = Glob::parse(second).unwrap();
        assert_eq!(first_glob.meets(&second_glob), do_meet, "{first} {second}");
        assert_eq!(second_glob.meets(&first_glob), do_meet, "{second} {first}");
    }
}

#[test]
fn a_bad_glob_is_refused_with_the_reason() {
    let too_long = "*".repeat(2000);
    let cases = [
        ("[", "a [ is not closed"),
        ("[]", "a [ is not closed"),
        ("[!", "a [ is not closed"),
        ("{a", "a { is not closed"),
        ("a}", "a } has no {"),
        ("[z-a]", "the range z-a runs backwards"),
        ("*\\", "it ends in a backslash"),
        (&too_long, "it is longer than the limit of 1024 bytes"),
    ];
    for (pattern, reason) in cases {
        assert_eq!(Glob::parse(pattern).err().as_deref(), Some(reason));
    }
}

#[test]
fn the_fixed_parts_end_at_any_syntax() {
    let cases = [
        ("src/*.rs", "src/", ".rs"),
        ("**/a", "", "/a"),
        ("a/{b,c}/d?", "a/", ""),
        ("a/[id]/b", "a/", "/b"),
        ("plain", "plain", "plain"),
    ];
    for (pattern, start, end) in cases {
        assert_eq!(fixed_start(pattern), start);
        assert_eq!(fixed_end(pattern), end);
    }
}

#[test]
fn an_escaped_path_matches_itself_alone() {
    let glob = Glob::parse(&escape(r"a*/{b}[c]?\")).unwrap();
    assert!(glob.meets(&Glob::literal(r"a*/{b}[c]?\")));
    assert!(!glob.meets(&Glob::literal(r"ax/bcx\")));
}
