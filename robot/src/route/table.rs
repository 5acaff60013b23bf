//! CSV with latitude and longitude columns, as spreadsheets save it.

use csv::StringRecord;

use super::{Route, Waypoint, number, place};
use crate::files::Flaw;

/// Titles and remarks may fill this many rows above the header.
const ROWS_ABOVE_HEADER: usize = 50;

struct Columns {
    latitude: usize,
    longitude: usize,
    /// With its unit in m/s.
    speed: Option<(usize, f64)>,
    stop: Option<usize>,
    /// Loggers give the angles without a sign, and `N/S` and `E/W` beside them.
    hemispheres: [Option<usize>; 2],
    count: usize,
}

pub(super) fn read(text: &str) -> Result<Route, Flaw> {
    for delimiter in *b",;\t|" {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut rows = builder.from_reader(text.as_bytes()).into_records().flatten();
        let mut route = Route::default();
        let Some(header) = rows.by_ref().take(ROWS_ABOVE_HEADER).find(is_header) else { continue };
        let at = |row: &StringRecord, cause| {
            let start = row.position().map_or(0, |position| position.byte() as usize);
            let blank = text.bytes().skip(start).take_while(|byte| *byte == b'\n').count();
            Flaw::at(crate::files::line_of(text, start + blank), cause)
        };
        let columns = Columns::new(&header, &mut route.notes).map_err(|cause| at(&header, cause))?;
        // GPS Logger lists its placemarks, of type W, ahead of its track.
        let (has_types, mut placemarks) = (header[0].eq_ignore_ascii_case("type"), Route::default());
        for row in rows.filter(|row| !row.iter().all(str::is_empty) && !is_remark(&row[0]) && *row != header)
        {
            let part = if has_types && &row[0] == "W" { &mut placemarks } else { &mut route };
            columns.take(&row, part).map_err(|cause| at(&row, cause))?;
        }
        if route.waypoints.is_empty() {
            route.waypoints = placemarks.waypoints;
        }
        route.stops.extend(placemarks.stops);
        return Ok(route);
    }
    Err(Flaw::new(
        "no header names the columns `latitude` and `longitude` (or `lat` and `lon`), and it is not GPX, KML, \
         GeoJSON or a mission",
    ))
}

/// A spreadsheet's errors, such as `#N/A` and `####`, start like remarks, and must not vanish as they do.
fn is_remark(cell: &str) -> bool {
    let is_error = |rest: &str| {
        rest.starts_with(|c: char| c.is_uppercase() || c == '#') && !rest.contains(char::is_lowercase)
    };
    cell.strip_prefix('#').is_some_and(|rest| !is_error(rest))
}

/// The columns whose heading has one of these words.
fn headed<'a>(header: &'a StringRecord, words: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    let fits = |heading: &str| {
        heading.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|it| words.contains(&it))
    };
    header.iter().enumerate().filter(move |(_, heading)| fits(heading)).map(|(index, _)| index)
}

fn letters(heading: &str) -> String {
    heading.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")
}

const LATITUDE: [&str; 2] = ["latitude", "lat"];
const LONGITUDE: [&str; 4] = ["longitude", "lon", "lng", "long"];

fn is_header(row: &StringRecord) -> bool {
    headed(row, &LATITUDE)
        .next()
        .zip(headed(row, &LONGITUDE).next())
        .is_some_and(|(first, second)| first != second)
}

impl Columns {
    fn new(header: &StringRecord, notes: &mut Vec<String>) -> Result<Self, String> {
        let only = |words: &[&str]| {
            let found: Vec<_> = headed(header, words).collect();
            let exact: Vec<_> =
                found.iter().filter(|&&at| words.contains(&&*header[at].to_lowercase())).collect();
            match (&found[..], &exact[..]) {
                (&[index], _) | (_, &[&index]) => Ok(index),
                _ => Err(format!("{} columns could be the {}: rename all but one", found.len(), words[0])),
            }
        };
        let speed = headed(header, &["speed"]).next().and_then(|index| {
            let heading = letters(&header[index]);
            let units = [("mps", 1.0), ("ms", 1.0), ("kmh", 1.0 / 3.6), ("kph", 1.0 / 3.6), ("mph", 0.44704)];
            let unit = units.into_iter().find(|unit| heading.ends_with(unit.0));
            if unit.is_none() {
                notes.push(format!("`{}` names no unit and is not used: call it speed_mps", &header[index]));
            }
            Some((index, unit?.1))
        });
        let stop = headed(header, &["stop"]).next().or(headed(header, &["name"]).next());
        Ok(Self {
            latitude: only(&LATITUDE)?,
            longitude: only(&LONGITUDE)?,
            speed,
            stop,
            hemispheres: [["ns", "latdir", "latref"], ["ew", "londir", "lonref"]]
                .map(|names| header.iter().position(|heading| names.contains(&&*letters(heading)))),
            count: header.len(),
        })
    }

    fn take(&self, row: &StringRecord, route: &mut Route) -> Result<(), String> {
        if row.iter().skip(self.count).any(|cell| !cell.is_empty()) {
            return Err(
                "it has more cells than the header. With decimal commas, separate by semicolons".into()
            );
        }
        let cell = |index: usize| row.get(index).unwrap_or("");
        let [north_south, east_west] = self.hemispheres.map(|index| index.map_or("", cell));
        let place = place(
            degrees(cell(self.latitude), north_south, ['N', 'S'])?,
            degrees(cell(self.longitude), east_west, ['E', 'W'])?,
        )?;
        let speed_mps = match self.speed.filter(|(index, _)| !cell(*index).is_empty()) {
            Some((index, unit_mps)) => Some(decimal(cell(index))? * unit_mps),
            None => None,
        };
        if speed_mps.is_some_and(|speed| !(0.0..1000.0).contains(&speed)) {
            return Err("a speed must be from 0 to 1000 m/s".into());
        }
        route.waypoints.push(Waypoint { place, speed_mps });
        // A leading apostrophe keeps a name from being a spreadsheet's formula.
        let name =
            self.stop.map(|index| cell(index).trim_start_matches('\'')).filter(|name| !name.is_empty());
        // Loggers repeat the track's name in every row.
        let name = name.filter(|name| route.stops.last().is_none_or(|last| last.0 != *name));
        route.stops.extend(name.map(|name| (name.to_owned(), place)));
        Ok(())
    }
}

fn decimal(cell: &str) -> Result<f64, String> {
    number(&cell.trim_matches(['\'', '"']).replace(',', ".").replace('\u{2212}', "-"))
        .or_else(|_| number(cell))
}

/// Decimal degrees, with a sign or a hemisphere.
fn degrees(cell: &str, hemisphere: &str, [positive, negative]: [char; 2]) -> Result<f64, String> {
    if cell.is_empty() {
        return Err("a latitude or longitude is empty".into());
    }
    // A degree sign from a Windows code page arrives as the replacement character.
    let value = decimal(cell.trim_matches([positive, negative, '°', '\u{fffd}', ' ']))
        .map_err(|_| format!("`{cell:.40}` is not a number: give decimal degrees, such as 48.1372"))?;
    Ok(if cell.contains(negative) || hemisphere.to_uppercase().starts_with(negative) {
        -value.abs()
    } else {
        value
    })
}
