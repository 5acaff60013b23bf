//! Rules 3, 4 and 7: when a module runs, the tick, and the choice among modules.

use taktboard::recording::Event;
use taktboard::*;

use crate::run::*;

#[test]
fn rule_3_a_period_an_entry_a_signal_and_a_request_each_trigger() {
    let build = |system: &mut System, _: &Notes| {
        let start = once(system);
        let requested = system.module("requested", idle).deadline(AMPLE).id();
        let ask = move |cx: &mut Context| {
            cx.request(requested);
            Ok(())
        };
        let asker = system.module("by entry", ask).on(start).controls(requested).deadline(AMPLE).id();
        system.module("by signal", idle).on_signal(asker).deadline(AMPLE);
        system.module("by period", idle).every(ms(400));
        system.module("guarded", idle).every(TICK).guard(start, |start| start == Some(&false));
    };
    on_every_clock(ms(700), build, |run| {
        let counts = ["requested", "by entry", "by signal", "by period", "guarded"]
            .map(|name| run.status(name).activations);
        assert_eq!(counts, [1, 1, 1, 2, 0]);
    });
}

#[test]
fn rule_3_triggers_merge_into_one_activation_on_the_newest_data() {
    let build = |system: &mut System, _: &Notes| {
        let (count, copy) = (counter(system, "count"), system.entry("copy"));
        let copy_it = move |cx: &mut Context| {
            cx.write(copy, *cx.read(count).unwrap());
            Ok(())
        };
        system.module("slow", copy_it).on(count).writes(copy).deadline(AMPLE);
        system.inject(Injection::new("slow", Fault::Late(ms(400)), Time::ZERO));
    };
    on_every_clock(ms(800), build, |run| {
        let copies = run.values::<u64>("copy");
        assert!(copies[1] > copies[0] + 3 && copies.is_sorted_by(|a, b| a < b), "{copies:?}");
    });
}

#[test]
fn rule_3_a_full_queue_refuses_and_nothing_is_lost() {
    let build = |system: &mut System, notes: &Notes| {
        let (items, next) = (system.queue("items", 3), system.entry("next"));
        let fill = move |cx: &mut Context| {
            let mut item = *cx.read(next).unwrap_or(&0_u64);
            while cx.push(items, item).is_ok() {
                item += 1;
            }
            cx.write(next, item);
            Ok(())
        };
        system.module("pusher", fill).every(TICK).reads(next).writes(next).writes(items).deadline(AMPLE);
        system.sink("taker", items, notes.clone()).flush_on_stop();
    };
    on_every_clock(ms(400), build, |run| {
        let next = run.values::<u64>("next");
        let expected: Vec<String> =
            (0..*next.last().unwrap()).map(|item| item.to_string()).chain(["Shutdown".into()]).collect();
        assert_eq!((next[0], &run.notes), (3, &expected));
    });
}

#[test]
fn rule_3_a_blocking_source_wakes_the_control_unit_between_ticks() {
    let mut system = System::new(ms(60_000));
    let reading = system.entry("reading");
    let device = move |feed: &mut Feed| {
        assert!(feed.may_block());
        std::thread::sleep(ms(50));
        feed.write(reading, 1);
        Ok(())
    };
    let stop = |cx: &mut Context| {
        cx.stop("read");
        Ok(())
    };
    system.source("device", device).blocking().writes(reading);
    system.module("reader", stop).on(reading);
    let report = system.run_for(ms(20_000)).unwrap();
    assert_eq!(report.ticks, 1);
    assert!(
        matches!(report.ending, Ending::Asked { module, why, .. } if module == "reader" && why == "read")
    );
}

#[test]
fn rule_4_missed_ticks_are_skipped_and_counted_and_the_grid_stays() {
    let build = |system: &mut System, _: &Notes| {
        system.module("inline", idle).every(TICK).inline().deadline(AMPLE);
        system.inject(Injection::new("inline", Fault::Late(ms(210)), at(100)));
    };
    on_every_clock(ms(800), build, |run| {
        let ticks = run.events.iter().filter_map(|event| match event {
            Event::Tick { index, at, .. } => Some((*index, at.as_nanos() / TICK.as_nanos() as u64)),
            _ => None,
        });
        let ticks: Vec<(u64, u64)> = ticks.collect();
        assert!(ticks.iter().all(|(index, slot)| index == slot) && ticks.is_sorted_by(|a, b| a.0 < b.0));
        assert!(run.report.skipped_ticks >= 9);
        assert_eq!(run.report.ticks + run.report.skipped_ticks, ticks.last().unwrap().0 + 1);
    });
}

#[test]
fn rule_4_a_chain_finishes_in_the_tick_that_began_it() {
    let build = |system: &mut System, _: &Notes| {
        let mut input = counter(system, "v0");
        for name in ["v1", "v2", "v3", "v4", "v5", "v6"] {
            let output = system.entry(name);
            let pass_on = move |cx: &mut Context| {
                cx.write(output, *cx.read(input).unwrap());
                Ok(())
            };
            system.module(name, pass_on).on(input).writes(output).deadline(AMPLE);
            input = output;
        }
    };
    on_every_clock(ms(1000), build, |run| {
        let quickest =
            run.writes::<u64>("v6").iter().map(|(_, stamp)| stamp.committed.since(stamp.origin)).min();
        assert!(quickest.unwrap() < TICK);
    });
}

#[test]
fn rule_4_a_cycle_of_triggers_lets_the_tick_end() {
    let build = |system: &mut System, _: &Notes| {
        let echo = system.entry("echo");
        system.initial(echo, 0_u64);
        let again = move |cx: &mut Context| {
            cx.write(echo, cx.read(echo).unwrap() + 1);
            Ok(())
        };
        system.module("echo", again).on(echo).writes(echo).inline().deadline(AMPLE);
    };
    on_every_clock(ms(400), build, |run| {
        assert!(run.report.ticks > 1);
        assert_eq!(run.status("echo").commits, 8 * run.report.ticks);
    });
}

#[test]
fn rule_7_the_best_module_whose_budget_fits_does_the_job() {
    let build = |system: &mut System, _: &Notes| {
        let (count, answer) = (counter(system, "count"), system.entry("answer"));
        let say = |word: &'static str| {
            move |cx: &mut Context| {
                cx.write(answer, word.to_owned());
                Ok(())
            }
        };
        let best = system
            .module("thorough", say("thorough"))
            .every(TICK)
            .writes(answer)
            .budget(ms(400))
            .deadline(AMPLE)
            .id();
        system.fallback(best, "quick", say("quick")).budget(ms(1));
        let hurry = move |cx: &mut Context| {
            cx.set_deadline(best, ms(300));
            Ok(())
        };
        system
            .module("hurry", hurry)
            .on(count)
            .guard(count, |count| count >= Some(&8))
            .controls(best)
            .deadline(AMPLE);
    };
    on_every_clock(ms(1000), build, |run| assert_eq!(run.changes::<String>("answer"), ["thorough", "quick"]));
}

#[test]
fn rule_7_a_period_changes_while_running() {
    let build = |system: &mut System, _: &Notes| {
        let speed_up = |cx: &mut Context| {
            cx.set_period(cx.id(), TICK);
            Ok(())
        };
        system.module("thinker", speed_up).every(ms(60_000));
    };
    on_every_clock(ms(600), build, |run| {
        assert!(run.status("thinker").commits > 3);
        assert_eq!(run.status("thinker").period, Some(TICK));
    });
}
