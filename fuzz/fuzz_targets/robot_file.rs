#![no_main]

use taktboard_robot::config::Config;

libfuzzer_sys::fuzz_target!(|text: &str| drop(Config::parse(text, "robot.toml".as_ref())));
