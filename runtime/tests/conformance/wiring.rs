//! Rule 8: a wiring mistake fails the build, with the names involved.

use taktboard::*;

use crate::run::*;

fn refusal(miswire: impl Fn(&mut System)) -> String {
    let [real, simulated] = [true, false].map(|is_real| {
        let mut system = System::new(TICK);
        miswire(&mut system);
        if is_real { system.run_for(TICK) } else { system.simulate(TICK) }.unwrap_err().to_string()
    });
    assert_eq!(real, simulated);
    real
}

#[test]
fn rule_8_all_mistakes_are_named_together() {
    let text = refusal(|system| {
        let (command, orphan) = (system.entry::<u8>("command"), system.entry::<u8>("orphan"));
        let (unread, gain) = (system.queue::<u8>("unread", 1), system.parameter("gain", 11, 0..=10));
        system.module("manual", idle).every(TICK).writes(command).writes(unread).writes(gain);
        system.module("auto", idle).every(TICK / 2).writes(command).reads(orphan);
        system.module("auto", idle);
        system.inject(Injection::new("pilot", Fault::Hang, Time::ZERO));
    });
    for expected in [
        "`command` is written by `manual` and `auto`",
        "`auto` reads `orphan`, which has no writer",
        "nothing takes from the queue `unread`",
        "`manual` writes `gain`",
        "`gain` starts outside its range, 0 to 10",
        "the period of `auto` is shorter",
        "`auto` is used twice",
        "nothing triggers `auto`",
        "cannot inject a fault into `pilot`",
    ] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}

#[test]
fn rule_8_a_handle_of_another_system_is_refused() {
    let foreign = System::new(TICK).entry::<u8>("foreign");
    assert!(refusal(|system| _ = system.module("m", idle).on(foreign)).contains("another system"));
}

#[test]
fn rule_2_an_undeclared_access_is_a_contained_panic_with_both_names() {
    let build = |system: &mut System, _: &Notes| {
        let secret = once(system);
        let peek = move |cx: &mut Context| cx.read(secret).map(drop).ok_or(Failure::new("empty"));
        system.module("spy", peek).every(TICK).deadline(AMPLE);
    };
    on_every_clock(AMPLE, build, |run| {
        assert!(run.has_fault("spy", "`spy` does not declare that it reads `start`"))
    });
}

#[test]
fn rule_11_a_sink_cannot_be_guarded() {
    let text = refusal(|system| {
        let enabled = once(system);
        system.sink("motor", enabled, Notes::default()).guard(enabled, |enabled| enabled.is_some());
    });
    assert!(text.contains("the sink `motor`"), "{text}");
}
