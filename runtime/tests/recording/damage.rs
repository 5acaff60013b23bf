use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use taktboard::recording::{Recording, Replay, recover};

use crate::plant::*;

/// Where each chunk ends, by MCAP's framing alone.
fn chunk_ends(file: &[u8]) -> Vec<usize> {
    let (mut position, mut ends) = (8, Vec::new());
    while let Some(length) = file.get(position + 1..position + 9) {
        let opcode = file[position];
        position += 9 + u64::from_le_bytes(length.try_into().unwrap()) as usize;
        ends.extend((opcode == 6).then_some(position));
    }
    ends
}

fn replayed_ticks(path: &Path, bytes: &[u8]) -> Result<u64, String> {
    // Overwriting would make the file system sync.
    let _ = std::fs::remove_file(path);
    std::fs::write(path, bytes).unwrap();
    let replayed = Replay::new(path).run([plant(1.0)]).map_err(|error| error.to_string())?;
    assert!(replayed.is_identical() && replayed.damage.is_some(), "{replayed}");
    Ok(replayed.ticks)
}

#[test]
fn after_a_cut_or_zeros_at_any_byte_all_whole_chunks_replay() {
    let folder = tempfile::tempdir().unwrap();
    let whole = std::fs::read(record(folder.path(), 16)).unwrap();
    let (path, ends) = (folder.path().join("damaged"), chunk_ends(&whole));
    let at_ends: Vec<_> = ends.iter().map(|&end| replayed_ticks(&path, &whole[..end]).ok()).collect();
    assert_eq!(at_ends, [None, Some(8), Some(15), Some(16)]);
    // The index after the last chunk holds nothing that a replay needs.
    let cuts = (0..=ends[3]).chain((ends[3]..whole.len()).step_by(7));
    for cut in cuts {
        for tail in [0, whole.len() - cut] {
            let bytes = [&whole[..cut], &vec![0; tail]].concat();
            let intact = ends.iter().take_while(|&&end| bytes.get(..end) == Some(&whole[..end])).count();
            let found = replayed_ticks(&path, &bytes);
            assert_eq!(
                found.clone().ok(),
                at_ends[intact.saturating_sub(1)],
                "cut at {cut}, {tail} zeros: {found:?}"
            );
            assert!(found.err().is_none_or(|error| error.contains("no whole chunk")), "cut at {cut}");
        }
    }
}

#[test]
fn recovery_writes_a_whole_file_and_leaves_the_original_alone() {
    let folder = tempfile::tempdir().unwrap();
    let whole = std::fs::read(record(folder.path(), 30)).unwrap();
    let [original, copy] = ["damaged", "recovered"].map(|name| folder.path().join(name));
    let damaged = [&whole[..chunk_ends(&whole)[2] + 300], &[0; 4096]].concat();
    std::fs::write(&original, &damaged).unwrap();
    let recovered = recover(&original, &copy, false).unwrap();
    assert!(
        recovered.to_string().ends_with("kept the run up to 1.400 s; whatever happened after that is lost"),
        "{recovered}"
    );
    let replayed = Replay::new(&copy).run([plant(1.0)]).unwrap();
    assert_eq!((replayed.is_identical(), replayed.ticks, replayed.damage), (true, 15, None));
    assert!(recover(&original, &copy, false).is_err());
    assert!(recover(&original, &original, true).unwrap_err().to_string().contains("it is the original"));
    assert_eq!(std::fs::read(&original).unwrap(), damaged);
}

#[test]
fn a_hostile_length_is_refused_without_reserving_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = record(folder.path(), 16);
    let whole = std::fs::read(&path).unwrap();
    let header_end = 17 + u64::from_le_bytes(whole[9..17].try_into().unwrap()) as usize;
    // The header's length, and the first chunk's uncompressed size.
    for field in [9, header_end + 9 + 16] {
        let mut bytes = whole.clone();
        bytes[field..field + 8].copy_from_slice(&(1_u64 << 60).to_le_bytes());
        std::fs::write(&path, bytes).unwrap();
        let error = Recording::open(&path).err().unwrap().to_string();
        assert!(error.contains("plant.mcap") && error.contains("claims more than 256 MiB"), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn overwritten_bytes_never_change_what_is_read(place in any::<prop::sample::Index>(), noise in prop::collection::vec(any::<u8>(), 1..9)) {
        let original = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recording/files/version-1.mcap");
        let mut bytes = std::fs::read(original).unwrap();
        let place = place.index(bytes.len() - noise.len());
        bytes[place..place + noise.len()].copy_from_slice(&noise);
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        if let Ok(mut damaged) = Recording::open(file.path()) {
            let (found, all) = (events(&mut damaged), events(&mut Recording::open(original).unwrap()));
            prop_assert!(all.starts_with(&found));
            prop_assert!(found.len() == all.len() || damaged.damage().is_some());
        }
    }
}
