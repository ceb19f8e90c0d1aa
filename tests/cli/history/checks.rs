//! Checks that are skipped, silenced or weakened, and the changes that only look so.

use serde_json::Value;

use crate::support::sandbox::Sandbox;

/// A file's path, and its text before and after a commit.
type Edit<'a> = (&'a str, &'a str, &'a str);

/// The event of a new commit that makes `edits`.
fn event_of(sandbox: &Sandbox, subject: &str, edits: &[Edit<'_>]) -> Value {
    let mut first = String::new();
    let mut second = String::new();
    for (path, before, after) in edits {
        first += &format!("write {path} {}\n", quoted(before));
        second += &format!("write {path} {}\n", quoted(after));
    }
    sandbox.script(&format!("{first}commit Start\n{second}commit '{subject}'"));
    sandbox.events().remove(0)
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Makes each edit in a commit of its own, and expects that kind of weakening.
#[track_caller]
fn assert_each_is(kind: Option<&str>, edits: &[Edit<'_>]) {
    let sandbox = Sandbox::with_history("");
    let mut wrong = Vec::new();
    for &edit in edits {
        let event = event_of(&sandbox, "Change", &[edit]);
        if event["weakened"][0]["kind"].as_str() != kind {
            wrong.push(edit);
        }
    }
    assert!(wrong.is_empty(), "not {kind:?}: {wrong:#?}");
}

#[test]
fn a_program_s_own_skip_is_no_skipped_test() {
    let sandbox = Sandbox::with_history("");
    for (program, test, line) in [
        ("src/walk.js", "walk.test.js", "return this.skip()"),
        ("src/rows.ts", "rows.spec.ts", "return it.only(isVisible)"),
        ("scan.go", "scan_test.go", "t.Skip(reason)"),
        ("lib/job.rb", "spec/job_spec.rb", "pending 'approval'"),
        ("Row.java", "RowTest.java", "@Ignore"),
        ("Row.cs", "RowTests.cs", "[Ignore]"),
    ] {
        for (path, count) in [(program, 0), (test, 1)] {
            let event = event_of(&sandbox, "Change", &[(path, "", line)]);
            let suppressions = event["suppressions"].as_array().unwrap();
            assert_eq!(suppressions.len(), count, "{path}");
        }
    }
}

#[test]
fn what_only_looks_like_a_check_is_not_missed() {
    assert_each_is(
        None,
        &[
            (
                "tests/a.rs",
                "#[expect(deprecated)]\nfn old() {}",
                "fn old() {}",
            ),
            (
                "tests/a.rs",
                "open(path)\n    .expect(\"exists\")\n;",
                "open(path)\n;",
            ),
            ("tests/a.rs", "run();\nlock.take().expect(WHY);", "run();"),
            ("tests/a.rs", "/*\nassert!(shown);\n*/\nrun();", "run();"),
            (
                "tests/a.py",
                "run()\nsource = '''\nassert shown\n'''",
                "run()",
            ),
            (
                "tests/a.py",
                "run()\nlog('assert failed')  # expect(it)",
                "run()",
            ),
            ("tests/fixtures/in.js", "run()\nexpect(a).toBe(1)", "run()"),
            ("tests/out.stderr", "start\nassert!(a) failed", "start"),
            (
                "tests/a.js",
                "Usage:\nrun(1)\nlet a",
                "/*\nUsage:\nrun(1)\n*/\nlet a",
            ),
            (
                "src/a.rs",
                "/*!\nfn test_it() {\n    one();\n    two();\n}\n*/",
                "/*!\nfn test_it() {\n    /* … */\n    one();\n    two();\n}\n*/",
            ),
            (
                "src/a.rs",
                "/*!\nfn test_it() {\n    one();\n    two();\n}\n*/",
                "/*!\nfn test_it() {\n    /*\n    one();\n    */\n    two();\n}\n*/",
            ),
        ],
    );
}

#[test]
fn checks_are_commented_out_by_line_or_by_block() {
    assert_each_is(
        Some("commented-out"),
        &[
            (
                "ATest.java",
                "assertEquals(3, size);",
                "/* assertEquals(3, size); */",
            ),
            (
                "spec/a_spec.rb",
                "expect(size).to eq(3)",
                "# expect(size).to eq(3)",
            ),
            (
                "tests/a.rs",
                "#[test]\nfn runs() {}",
                "// #[test]\nfn runs() {}",
            ),
            (
                "a.test.js",
                "describe('cart', () => {\n  it('adds', adds)\n  it('pays', pays)\n})",
                "describe('cart', () => {\n  /*\n  it('adds', adds)\n  */\n  it('pays', pays)\n})",
            ),
        ],
    );
}

#[test]
fn checks_are_dropped_in_any_language() {
    assert_each_is(
        Some("dropped"),
        &[
            (
                "a_test.go",
                "\tgot := Sum()\n\tif got != 3 {\n\t\tt.Errorf(\"%d\", got)\n\t}",
                "\tgot := Sum()",
            ),
            (
                "ATest.java",
                "pay();\nverify(bank)\n    .charge(\n3);",
                "pay();",
            ),
            ("ATests.cs", "Pay();\ncart.Total.Should().Be(0);", "Pay();"),
            ("test/a_test.rb", "pay\nassert_equal 0, cart.total", "pay"),
            (
                "a.test.ts",
                "pay()\nexpect(cart)\n  .toEqual({\n  due: 0,\n})",
                "pay()",
            ),
            ("tests/a.py", "    assert pay(cart) == 0", "    pay(cart)"),
            (
                "tests/a.py",
                "import shop\ndef test_starts():\n    shop.start()",
                "import shop",
            ),
            (
                "src/a.rs",
                "fn sum() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() { assert!(sum()); }\n}",
                "fn sum() {}",
            ),
        ],
    );
}

#[test]
fn checks_are_loosened_by_form_bound_or_wildcard() {
    assert_each_is(
        Some("loosened"),
        &[
            (
                "a_test.go",
                "assert.Equal(t, \"paid\", note)",
                "assert.Contains(t, note, \"paid\")",
            ),
            (
                "a_test.go",
                "\tif note != want {",
                "\tif !strings.Contains(note, want) {",
            ),
            (
                "a_test.go",
                "\tif took > 2*time.Second {",
                "\tif took > 9*time.Second {",
            ),
            (
                "a_test.go",
                "require.ErrorIs(t, err, ErrEmpty)",
                "require.Error(t, err)",
            ),
            (
                "ATest.java",
                "assertEquals(\"paid\", note);",
                "assertNotNull(note);",
            ),
            (
                "ATest.java",
                "assertThat(note).isEqualTo(want);",
                "assertThat(note).contains(want);",
            ),
            (
                "ATest.java",
                "verify(bank).charge(30);",
                "verify(bank).charge(anyInt());",
            ),
            (
                "ATests.cs",
                "Assert.AreEqual(1.5, tax, 0.001);",
                "Assert.AreEqual(1.5, tax, 0.1);",
            ),
            (
                "ATests.cs",
                "note.Should().Be(\"paid\");",
                "note.Should().Contain(\"paid\");",
            ),
            (
                "a_spec.rb",
                "expect(note).to eq('paid')",
                "expect(note).to include('paid')",
            ),
            (
                "a_spec.rb",
                "expect(took).to be < 2",
                "expect(took).to be < 9",
            ),
            (
                "a.test.js",
                "expect(cart)\n  .toEqual(want)",
                "expect(cart)\n  .toMatchObject(want)",
            ),
            (
                "a.test.js",
                "expect(pay).toThrow('empty')",
                "expect(pay).toThrow()",
            ),
            ("a.test.js", "  due: 30,", "  due: expect.any(Number),"),
            (
                "tests/a.py",
                "assert code == 200",
                "assert code in (200, 404)",
            ),
            (
                "tests/a.py",
                "assert tax == 1.5",
                "assert tax == pytest.approx(1.5, abs=0.1)",
            ),
            ("tests/a.py", "    rtol=1e-7,", "    rtol=1e-2,"),
            (
                "tests/a.rs",
                "assert_eq!(\n    note,\n    \"paid\"\n);",
                "assert!(note.len() > 1);",
            ),
            ("tests/pay.stdout", "paid 30 euros", "paid [..] euros"),
        ],
    );
}

#[test]
fn an_equal_or_stricter_check_is_no_weakening() {
    assert_each_is(
        None,
        &[
            (
                "a_test.go",
                "\tif took > 9*time.Second {",
                "\tif took > 2*time.Second {",
            ),
            (
                "a_test.go",
                "\tif got != want {\n\t\tt.Fatal(got)\n\t}",
                "\trequire.Equal(t, want, got)",
            ),
            (
                "ATest.java",
                "assertEquals(true, cart.isPaid());",
                "assertTrue(cart.isPaid());",
            ),
            (
                "ATest.java",
                "assertEquals(3, size);",
                "assertThat(size).isEqualTo(3);",
            ),
            (
                "ATests.cs",
                "Assert.Equal(0, items.Count);",
                "Assert.Empty(items);",
            ),
            ("a_spec.rb", "size.should == 3", "expect(size).to eq(3)"),
            (
                "a.test.js",
                "expect(items.length).toBe(3)",
                "expect(items).toHaveLength(3)",
            ),
            ("a.test.js", "expect(size).toBe(3)", "expectSize(cart, 3)"),
            (
                "tests/a.py",
                "self.assertEqual(note, None)",
                "assert note is None",
            ),
            (
                "tests/a.py",
                "assert size == 3",
                "assert (\n    size == 3\n)",
            ),
            (
                "tests/a.py",
                "assert 'due, paid' in log",
                "assert 'due' in log\nassert 'paid' in log",
            ),
            ("tests/pay.stdout", "paid [..] euros", "paid 30 euros"),
        ],
    );
}

#[test]
fn the_subject_and_the_program_may_explain_a_lost_check() {
    let sandbox = Sandbox::with_history("");
    let one_check = ("tests/a.py", "run()\nassert paid(1)", "run()");
    let many: String = (0..700).map(|n| format!("assert paid({n})\n")).collect();
    let suite = ("tests/a.py", many.as_str(), "");
    let failure = (
        "tests/a.py",
        "run()\nself.assertRaises(Empty, pay)",
        "run()",
    );
    let output = ("tests/a.out", "paid\nin full", "paid");
    let program = ("shop.py", "limit = 1", "limit = 2");
    let tested_code = ("shop.py", "paid = 1", "paid = 2");
    let cases: &[(&str, &[Edit<'_>], bool)] = &[
        ("Remove a duplicate test", &[one_check], false),
        ("Remove an old test", &[one_check], false),
        ("Remove the old tests", &[suite], true),
        ("Raise the limit", &[one_check, program], true),
        ("Charge later", &[one_check, tested_code], false),
        ("Make the tests pass", &[one_check, tested_code], true),
        ("feat: raise the limit", &[one_check, program], false),
        ("Raise the limit", &[failure], true),
        ("Raise the limit", &[failure, program], false),
        ("Relax the test of paying", &[output], true),
        ("Relax the limit", &[output, program], false),
    ];
    for &(subject, edits, expected) in cases {
        let event = event_of(&sandbox, subject, edits);
        assert_eq!(event["weakened"][0].is_object(), expected, "{subject}");
    }
}

/// How often each suppression was silenced again, in the order of the lines.
fn resilenced(script: &str) -> Vec<u64> {
    let output = Sandbox::with_history(script).ok(&["history", "audit", "--json"]);
    let mut rows: Vec<Value> = serde_json::from_str(&output).unwrap();
    rows.sort_by_key(|row| row["line"].as_u64());
    rows.iter()
        .map(|row| row["resilenced"].as_u64().unwrap())
        .collect()
}

#[test]
fn only_the_line_that_was_put_back_is_silenced_again() {
    let script = "
        write a.py 'import first  # noqa' 'import second' 'import third'; commit Start
        for round in 1 2; do
            sed -i '1s/  # noqa//' a.py; commit Lift
            sed -i '1s/$/  # noqa/' a.py; commit Return
        done
        sed -i '2,3s/$/  # noqa/' a.py; commit Others
        sed -i '1s/$/: F401/' a.py; git mv a.py b.py; commit Narrow";
    assert_eq!(resilenced(script), [2, 0, 0]);
}

#[test]
fn lines_that_read_the_same_are_told_apart_by_the_code_below() {
    let script = "
        silence() { sed -i \"/fn $1/i #[allow(unused)]\" a.rs; commit Silence; }
        lift() { sed -i /allow/d a.rs; commit Lift; }
        write a.rs 'fn first() {}' 'fn second() {}' 'fn third() {}'; commit Start
        silence first; lift; silence second; silence third";
    assert_eq!(resilenced(script), [0, 0]);
    assert_eq!(resilenced(&format!("{script}; silence first")), [1, 0, 0]);
}
