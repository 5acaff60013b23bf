//! The NTRIP client, against casters on loopback.
#![cfg(feature = "ntrip")]

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use taktboard_drivers::Decoder;
use taktboard_drivers::codecs::Nmea;
use taktboard_drivers::ntrip::{Address, Caster, Client};
use taktboard_world::{FixQuality, GnssFix};

/// A real frame of type 1005.
const FRAME: &[u8] =
    b"\xD3\x00\x13\x3E\xD7\xD3\x02\x02\x98\x0E\xDE\xEF\x34\xB4\xBD\x62\xAC\x09\x41\x98\x6F\x33\x36\x0B\x98";

fn fix(latitude_deg: f64) -> GnssFix {
    let mut fix = GnssFix::new(45_296_000, latitude_deg, -70.5, FixQuality::Plain);
    (fix.satellites, fix.hdop, fix.height_m) = (Some(9), Some(1.5), Some(2310.5));
    fix
}

fn caster() -> (TcpListener, Caster) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = Address::parse(&format!("http://{}/BASE", listener.local_addr().unwrap())).unwrap();
    (listener, Caster::new(address).login("me", "secret"))
}

/// Answers one request. Gives the request, and the open connection.
fn answer(listener: &TcpListener, reply: &[&[u8]]) -> (Vec<String>, BufReader<TcpStream>) {
    let mut stream = BufReader::new(listener.accept().unwrap().0);
    let request = (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    stream.get_mut().write_all(&reply.concat()).unwrap();
    (request, stream)
}

/// Polls until `done`, which gets the count of frames.
fn poll(caster: Caster, done: impl Fn(&Client, usize) -> bool) -> Client {
    let (mut client, mut frames, start) = (Client::new(caster), 0, Instant::now());
    while !done(&client, frames) {
        client.poll(Some(&fix(-8.999_999_999)), |frame| {
            assert_eq!(frame.bytes(), FRAME);
            frames += 1;
        });
        assert!(start.elapsed() < Duration::from_secs(30), "{:?}", client.health());
    }
    client
}

#[test]
fn version_2_gives_whole_frames_and_uploads_the_position() {
    let (listener, caster) = caster();
    let server = thread::spawn(move || {
        let head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nA\r\n";
        let ((request, mut stream), mut gga) =
            (answer(&listener, &[head, &FRAME[..10], b"\r\n"]), String::new());
        stream.read_line(&mut gga).unwrap();
        stream.get_mut().write_all(&[b"F\r\n", &FRAME[10..], b"\r\n"].concat()).unwrap();
        (request, gga)
    });
    poll(caster, |_, frames| frames == 1);
    let (request, gga) = server.join().unwrap();
    for line in ["GET /BASE HTTP/1.1", "Ntrip-Version: Ntrip/2.0", "Authorization: Basic bWU6c2VjcmV0"] {
        assert!(request.contains(&line.to_owned()), "{request:?}");
    }
    let (mut decoder, mut fixes) = (Decoder::new(Nmea::default()), Vec::new());
    decoder.push(gga.as_bytes(), |fix| fixes.push(fix));
    decoder.finish(|fix| fixes.push(fix));
    assert_eq!(fixes, [fix(-9.0)]);
}

#[test]
fn version_1_skips_damage_and_reconnects() {
    let (listener, caster) = caster();
    let server = thread::spawn(move || {
        let serve = || {
            let (request, mut stream) =
                answer(&listener, &[b"ICY 200 OK\r\nServer: x\r\n\r\n", &FRAME[..5], FRAME]);
            stream.read_line(&mut String::new()).unwrap();
            request
        };
        [serve(), serve()]
    });
    let mut client = poll(caster.first_version(true), |_, frames| frames == 2);
    assert_eq!((client.health().reconnections, client.health().bad_frames), (1, 2));
    client.poll(Some(&fix(-8.999_999_999)), |_| {});
    assert!(server.join().unwrap().iter().all(|request| request[0] == "GET /BASE HTTP/1.0"));
}

#[test]
fn refusals_say_what_to_do_and_never_repeat_the_caster() {
    for (reply, expected) in [
        (&b"HTTP/1.1 401 secret\r\n\r\n"[..], "Check the user and the password"),
        (b"SOURCETABLE 200 OK\r\n\r\n", "no such mountpoint"),
        (b"HTTP/1.1 200 OK\r\nContent-Type: gnss/sourcetable\r\n\r\n", "no such mountpoint"),
        (b"ERROR - secret\r\n", "not NTRIP"),
        (&[b'x'; 20_000], "not NTRIP"),
    ] {
        let ((listener, caster), reply) = (caster(), reply.to_vec());
        let _server = thread::spawn(move || answer(&listener, &[&reply]));
        let client = poll(caster, |client, _| client.health().problem.is_some());
        let message = client.health().problem.as_ref().unwrap().to_string();
        assert!(message.contains(expected) && !message.contains("secret"), "{message}");
    }
}

/// `.ci/checks/ntrip` starts RTKLIB's caster, with and without TLS, and names it here.
#[test]
#[ignore = "needs another program's caster"]
fn another_programs_caster() {
    let address = Address::parse(&std::env::var("CASTER").unwrap()).unwrap();
    let expected_problem = std::env::var("PROBLEM").ok();
    for first_version in [false, true] {
        let caster = Caster::new(address.clone()).first_version(first_version).login("me", "secret");
        poll(caster, |client, frames| match &expected_problem {
            Some(words) => {
                frames == 0
                    && client.health().problem.as_ref().is_some_and(|it| it.to_string().contains(words))
            }
            None => frames >= 3,
        });
    }
}
