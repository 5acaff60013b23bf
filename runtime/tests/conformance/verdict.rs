//! Rule 5: each activation is committed or discarded, once.

use taktboard::*;

use crate::run::*;

#[test]
fn rule_5_a_late_result_is_discarded_its_items_return_and_the_module_is_told() {
    let build = |system: &mut System, _: &Notes| {
        let (start, items, taken) = (once(system), system.queue("items", 4), system.entry("taken"));
        let push = move |cx: &mut Context| Ok(cx.push(items, 7_u8)?);
        let take = move |cx: &mut Context| {
            let item = cx.take(items).copied();
            cx.write(taken, (item, cx.last_discard()));
            Ok(())
        };
        system.module("pusher", push).on(start).writes(items).deadline(AMPLE);
        system.module("taker", take).on(items).writes(taken).deadline(ms(200));
        system.inject(Injection::new("taker", Fault::Late(ms(300)), Time::ZERO));
    };
    on_every_clock(ms(900), build, |run| {
        let late = Some(Discard::Inhibited(Inhibition::Deadline));
        assert_eq!(run.verdicts("taker"), [late, None]);
        assert_eq!(run.values::<(Option<u8>, Option<Discard>)>("taken"), [(Some(7), late)]);
    });
}

struct Worker(Notes);

impl Module for Worker {
    fn activate(&mut self, cx: &mut Context) -> Outcome {
        work_until_inhibited(cx)
    }

    fn inhibited(&mut self, cause: Inhibition) {
        self.0.take(format!("{cause:?}"));
    }
}

fn worker<'s>(system: &'s mut System, notes: &Notes) -> ModuleBuilder<'s> {
    let start = once(system);
    system.module("worker", Worker(notes.clone())).on(start).budget(AMPLE).checkpoints(1000).deadline(AMPLE)
}

fn is_inhibited_by(cause: Inhibition) -> impl Fn(&Run) {
    move |run| {
        assert_eq!(run.verdicts("worker")[0], Some(Discard::Inhibited(cause)));
        assert_eq!(run.notes[0], format!("{cause:?}"));
    }
}

#[test]
fn rule_5_the_deadline_inhibits_at_the_next_checkpoint() {
    let build = |system: &mut System, notes: &Notes| _ = worker(system, notes).deadline(ms(100));
    on_every_clock(ms(600), build, is_inhibited_by(Inhibition::Deadline));
}

#[test]
fn rule_5_a_guard_that_stops_holding_inhibits() {
    let build = |system: &mut System, notes: &Notes| {
        let count = counter(system, "count");
        worker(system, notes).guard(count, |count| count < Some(&4));
    };
    on_every_clock(ms(600), build, is_inhibited_by(Inhibition::Guard));
}

#[test]
fn rule_5_another_module_inhibits() {
    let build = |system: &mut System, notes: &Notes| {
        let worker = worker(system, notes).id();
        let inhibit = move |cx: &mut Context| {
            cx.inhibit(worker);
            Ok(())
        };
        system.module("boss", inhibit).every(ms(200)).controls(worker);
    };
    on_every_clock(ms(600), build, is_inhibited_by(Inhibition::Request));
}

#[test]
fn rule_5_an_anytime_module_is_warned_in_time_to_hand_in_its_best() {
    let build = |system: &mut System, _: &Notes| {
        let (start, best) = (once(system), system.entry("best"));
        let improve = move |cx: &mut Context| {
            let mut rounds = 1_u32;
            while !cx.warned() {
                std::thread::sleep(ms(5));
                rounds += 1;
            }
            cx.write(best, rounds);
            Ok(())
        };
        let module = system.module("anytime", improve).on(start).writes(best).budget(AMPLE).checkpoints(1000);
        module.deadline(ms(600)).warn_before(ms(400));
    };
    on_every_clock(ms(800), build, |run| {
        let [(rounds, stamp)] = run.writes::<u32>("best")[..] else { panic!("not one result") };
        assert!(
            stamp.committed >= at(200) && (run.is_real || rounds == 40),
            "{rounds} at {}",
            stamp.committed
        );
    });
}

#[test]
fn rule_5_an_item_that_keeps_coming_back_is_dropped_and_reported() {
    let build = |system: &mut System, _: &Notes| {
        let (start, items, done) = (once(system), system.queue("items", 4), system.entry("done"));
        let push = move |cx: &mut Context| {
            Ok([1_u8, 13, 2].into_iter().try_for_each(|item| cx.push(items, item))?)
        };
        let take = move |cx: &mut Context| match cx.take(items) {
            Some(13) => Err(Failure::new("poison")),
            item => {
                item.into_iter().for_each(|&item| cx.write(done, item));
                Ok(())
            }
        };
        system.module("pusher", push).on(start).writes(items).deadline(AMPLE);
        system.module("taker", take).on(items).every(TICK).writes(done).deadline(AMPLE);
    };
    on_every_clock(ms(700), build, |run| {
        assert_eq!(run.values::<u8>("done"), [1, 2]);
        assert!(run.has_fault("taker", "dropped 1 of the items in `items`"));
    });
}

#[test]
fn rule_5_a_guard_that_expires_during_an_inline_activation_inhibits() {
    let build = |system: &mut System, _: &Notes| {
        let heartbeat = once(system);
        system.lifetime(heartbeat, ms(200));
        system
            .module("worker", idle)
            .on(heartbeat)
            .guard(heartbeat, |beat| beat.is_some())
            .inline()
            .deadline(AMPLE);
        system.inject(Injection::new("worker", Fault::Late(ms(300)), Time::ZERO));
    };
    on_every_clock(ms(500), build, |run| {
        assert_eq!(run.verdicts("worker"), [Some(Discard::Inhibited(Inhibition::Guard))])
    });
}

#[test]
fn rule_5_an_item_dropped_under_a_running_fallback_costs_no_other() {
    let mut system = System::new(ms(1));
    let (start, items, done) = (once(&mut system), system.queue("items", 4), system.queue("done", 8));
    let push =
        move |cx: &mut Context| Ok([1_u8, 2, 3].into_iter().try_for_each(|item| cx.push(items, item))?);
    system.module("pusher", push).on(start).writes(items);
    let pass_on = move |cx: &mut Context| Ok(cx.take(items).map_or(Ok(()), |&item| cx.push(done, item))?);
    let mut failures = 0;
    let fail_twice = move |cx: &mut Context| {
        failures += 1;
        pass_on(cx).and(if failures <= 2 { Err(Failure::new("no")) } else { Ok(()) })
    };
    let primary = system.module("primary", fail_twice).on(items).writes(done).deadline(ms(10)).id();
    system.fallback(primary, "spare", pass_on).budget(ms(8));
    system.inject(Injection::new("primary", Fault::Late(ms(14)), at(2)));
    let (sender, arrived) = std::sync::mpsc::channel();
    system.sink("sink", done, move |item: Option<&u8>| {
        item.into_iter().for_each(|&item| sender.send(item).unwrap())
    });
    assert!(system.simulate(ms(100)).unwrap().to_string().contains("dropped 1"));
    assert_eq!(arrived.try_iter().collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn rule_5_repeated_requests_count_once() {
    let build = |system: &mut System, _: &Notes| {
        let (start, other) = (once(system), system.module("other", idle).deadline(AMPLE).id());
        let nag = move |cx: &mut Context| {
            (0..40_000).for_each(|_| cx.request(other));
            Ok(())
        };
        system.module("nagger", nag).on(start).controls(other).deadline(AMPLE);
    };
    on_every_clock(ms(500), build, |run| {
        assert_eq!((run.status("other").commits, run.report.recording.as_ref().unwrap().gaps), (1, 0))
    });
}
