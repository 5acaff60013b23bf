use proptest::prelude::*;
use taktboard_society::{Finding, Library};

use crate::{protocol, seeded};

fn findings(transitions: &[&str]) -> Vec<Finding> {
    Library::default().add(&protocol("p", "", transitions)).unwrap().check()
}

fn import(name: &str) -> String {
    format!("<import><namespace>test</namespace><name>{name}</name><version>1.0</version></import>")
}

#[test]
fn the_standard_protocols_have_no_flaws() {
    let library = Library::standard();
    assert_eq!(library.iter().count(), 6);
    library.iter().for_each(|protocol| assert_eq!(protocol.check(), [], "{}", protocol.identifier()));
}

#[test]
fn flaws_are_found() {
    let island = findings(&["s e request ?a ?b x", "i j inform ?a ?b x", "j i inform ?a ?b x"]);
    assert_eq!(island, [Finding::Unreachable("i".into()), Finding::Unreachable("j".into())]);
    assert_eq!(findings(&["s a request ?a ?b x", "a a inform ?b ?a y"]), [Finding::NoEnd]);
    assert_eq!(
        findings(&["s a request ?a ?b x", "a a inform ?b ?a y", "s e cfp ?a ?b x"]),
        [Finding::Trap("a".into())]
    );
    let orphan_first = findings(&["o e inform ?a ?b z", "s a request ?a ?b x", "a e inform ?b ?a y"]);
    assert_eq!(orphan_first, [Finding::SecondStart("o".into())]);
    let forks = |second| findings(&["s a request ?a ?b x", "a e inform ?b ?a f(?x)", second]);
    assert!(
        matches!(&forks("a g inform ?b ?a f(1)")[..], [Finding::Ambiguous { state, .. }] if state == "a")
    );
    assert_eq!(forks("a g inform ?b ?a g(1)"), []);
    assert_eq!(forks("a g inform ?a ?b f(1)"), []);
}

#[test]
fn imports_are_transitive_and_wildcards_reach_them() {
    let folder = tempfile::tempdir().unwrap();
    let write = |file: &str, text| std::fs::write(folder.path().join(file), text).unwrap();
    write("test_base_1.0.acr", protocol("base", "", &["start asked request ?a ?b x"]));
    write("any-name.xml", protocol("middle", &import("base"), &["asked agreed agree ?b ?a x"]));
    write("top.acr", protocol("top", &import("middle"), &["/a.*/ failed failure ?b ?a ?"]));
    let drawn = Library::default().load(&folder.path().join("top.acr")).unwrap().to_string();
    assert_eq!(drawn.matches("─▶ failed").count(), 2, "{drawn}");

    write("test_base_1.0.acr", protocol("base", &import("top"), &["start asked request ?a ?b x"]));
    let error = Library::default().load(&folder.path().join("top.acr")).unwrap_err().to_string();
    assert!(error.contains("circle"), "{error}");
}

#[test]
fn a_bad_file_is_told_by_place_and_cause() {
    let good = protocol("p", "", &["s e request ?a ?b f(?x)"]);
    for (text, wanted) in [
        (good.replace("to-state='e'", "to-state='x'"), "line 3, column 14: the state `x` is not declared"),
        (good.replace("from-state='s'", "from-state='/s[/'"), "line 3, column 14: `s[` is a bad pattern"),
        (good.replace("request", "ask"), "not a FIPA performative"),
        (good.replace("?a", "bob"), "must be a variable"),
        (good.replace("f(?x)", "f(?x"), "not a term"),
        (good.replace("<states>", &(import("gone") + "<states>")), "test_gone_1.0 is unknown"),
        ("<a>".repeat(100_000), "limit of 64"),
        ("<a xmlns:b='c'/>".repeat(17), "limit of 16"),
    ] {
        let error = Library::default().add(&text).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_file_is_refused_or_drawn_as_well_formed_svg(at in 0..1200usize, length in 0..20usize, text in "[a?/<>\"'&; (]{0,4}|&lt;b&gt;") {
        let mut xml = include_str!("../../protocols/fipa-request.acr").to_owned();
        xml.replace_range(at..at + length, &text);
        if let Ok(protocol) = Library::default().add(&xml) {
            protocol.check();
            prop_assert!(roxmltree::Document::parse(&protocol.to_svg()).is_ok());
        }
    }
}
