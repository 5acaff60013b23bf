//! Rule 9: reactions.

use taktboard::*;

use crate::run::*;

fn copier(system: &mut System, name: &str, input: Entry<u64>) -> ModuleId {
    let copy = system.entry(name);
    let copy_it = move |cx: &mut Context| {
        cx.write(copy, cx.read(input).copied());
        Ok(())
    };
    system.module(name, copy_it).on(input).writes(copy).deadline(AMPLE).id()
}

/// Writes 1, 2, 3, ... whatever becomes of its writes.
fn writer(system: &mut System, value: Entry<u64>) {
    let mut count = 0;
    let write = move |cx: &mut Context| {
        count += 1;
        cx.write(value, count);
        Ok(())
    };
    system.module("writer", write).every(TICK).writes(value).deadline(AMPLE);
}

#[test]
fn rule_9_reactions_chain_to_refuse_redirect_and_change_writes_with_data_of_their_own() {
    let build = |system: &mut System, _: &Notes| {
        let (value, rejects) = (system.entry("value"), system.entry::<u64>("rejects"));
        writer(system, value);
        let sort = |_: &mut (), write: &Access<u64>| {
            [Ruling::Refuse, Ruling::Pass, Ruling::Redirect][*write.value as usize % 3]
        };
        system.reaction("sort", Operation::Write, value, (), sort).redirects_to(rejects);
        system.reaction("sum", Operation::Write, value, 0, |sum: &mut u64, write| {
            *sum += write.value;
            Ruling::Change(*sum)
        });
    };
    on_every_clock(ms(800), build, |run| {
        assert!(run.values::<u64>("value").starts_with(&[1, 5, 12]));
        assert!(run.values::<u64>("rejects").starts_with(&[2, 5]));
        assert!(!run.verdicts("writer").contains(&Some(Discard::Failed)));
    });
}

#[test]
fn rule_9_a_reaction_on_reads_applies_to_its_module_alone() {
    let build = |system: &mut System, _: &Notes| {
        let value = system.entry("value");
        system.initial(value, 5);
        let blind = copier(system, "blind", value);
        copier(system, "seeing", value);
        system.reaction("blindfold", Operation::Read, value, (), |_, _| Ruling::Refuse).by(blind);
    };
    on_every_clock(ms(400), build, |run| {
        assert_eq!([run.values::<Option<u64>>("blind"), run.values("seeing")], [[None], [Some(5)]]);
    });
}

#[test]
fn rule_9_a_refused_take_keeps_the_item_in_its_queue() {
    let build = |system: &mut System, notes: &Notes| {
        let (start, items) = (once(system), system.queue("items", 4));
        let push =
            move |cx: &mut Context| Ok([1_u8, 2].into_iter().try_for_each(|item| cx.push(items, item))?);
        system.module("pusher", push).on(start).writes(items).deadline(AMPLE);
        system.sink("taker", items, notes.clone());
        system.reaction("hold back", Operation::Take, items, 0, |refusals: &mut u8, take| {
            *refusals += *take.value % 2;
            if *take.value == 1 && *refusals < 3 { Ruling::Refuse } else { Ruling::Pass }
        });
    };
    on_every_clock(ms(600), build, |run| assert_eq!(run.notes, ["2", "1", "Shutdown"]));
}

#[test]
fn rule_9_the_table_changes_while_running_and_reactions_guard_it() {
    let build = |system: &mut System, _: &Notes| {
        let (count, speed, table) = (counter(system, "count"), system.entry("speed"), system.reactions());
        let drive = move |cx: &mut Context| {
            cx.write(speed, 30_u8);
            Ok(())
        };
        system.module("driver", drive).on(count).writes(speed).deadline(AMPLE);
        let zone =
            system.reaction("zone", Operation::Write, speed, (), |_, _| Ruling::Change(10)).dormant().id();
        let manage = move |cx: &mut Context| {
            if (4..10).contains(cx.read(count).unwrap()) {
                cx.install_reaction(zone)
            } else {
                cx.remove_reaction(zone)
            }
            Ok(())
        };
        system.module("warden", manage).on(count).writes(table).deadline(AMPLE);
        let remove = move |cx: &mut Context| {
            cx.remove_reaction(zone);
            Ok(())
        };
        let intruder = system.module("intruder", remove).on(table).writes(table).deadline(AMPLE).id();
        system.reaction("access", Operation::Write, table, (), |_, _| Ruling::Refuse).by(intruder);
    };
    on_every_clock(ms(1200), build, |run| {
        assert_eq!(run.changes::<u8>("speed"), [30, 10, 30]);
        assert!(run.status("intruder").commits > 0);
        assert!(
            run.writes::<ReactionTable>("reactions")
                .iter()
                .all(|(_, stamp)| stamp.writer.is_none_or(|w| w.index() == 2))
        );
    });
}

#[test]
fn rule_9_a_sealed_entry_is_only_observed_and_a_panicking_reaction_is_contained() {
    let build = |system: &mut System, _: &Notes| {
        let brake = system.entry("brake");
        writer(system, brake);
        system.seal(brake);
        system.reaction("broken", Operation::Write, brake, (), |_, _| panic!("oops"));
        system.reaction("meddler", Operation::Write, brake, (), |_, _| Ruling::Change(0));
    };
    on_every_clock(ms(500), build, |run| {
        assert!(run.values::<u64>("brake").starts_with(&[1, 2]));
        assert!(
            run.has_fault("writer", "`broken` panicked: oops")
                && run.has_fault("writer", "`meddler` was overruled")
        );
    });
}
