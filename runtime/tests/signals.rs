//! Handlers belong to the whole process, so this test has one to itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::SIGTERM;
use signal_hook::low_level::raise;
use taktboard::{Ending, System};

fn system() -> System {
    let mut system = System::new(Duration::from_millis(10));
    system.stop_on_signals();
    system
}

#[test]
fn a_signal_ends_only_the_run_that_it_meets_and_the_programs_own_handler_stays() {
    let is_handled = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGTERM, is_handled.clone()).unwrap();

    let (mut waiting, first_tick) = (system(), Instant::now() + Duration::from_secs(60));
    waiting.epoch(first_tick);
    let running = waiting.start().unwrap();
    std::thread::sleep(Duration::from_millis(50));
    raise(SIGTERM).unwrap();
    assert_eq!(running.wait().ending, Ending::Stopped);
    assert!(Instant::now() < first_tick && is_handled.swap(false, Ordering::SeqCst));

    raise(SIGTERM).unwrap();
    assert!(is_handled.load(Ordering::SeqCst));
    assert_eq!(system().run_for(Duration::from_millis(100)).unwrap().ending, Ending::TimeUp);
}
