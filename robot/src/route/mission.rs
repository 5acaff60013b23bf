//! MAVLink missions, as Mission Planner (`QGC WPL 110`) and QGroundControl (`.plan`) save them.

use serde_json::Value;

use super::{Route, Waypoint, number, place};
use crate::files::Flaw;

const WAYPOINT: u32 = 16;
const SPLINE_WAYPOINT: u32 = 82;
const CHANGE_SPEED: u32 = 178;
/// The frames whose positions are latitude and longitude.
const GLOBAL_FRAMES: [u32; 6] = [0, 3, 5, 6, 10, 11];

struct Item {
    index: usize,
    frame: u32,
    command: u32,
    /// The fifth and sixth are latitude and longitude.
    parameters: [f64; 6],
}

#[derive(Default)]
struct Reader {
    route: Route,
    speed_mps: Option<f64>,
}

impl Reader {
    fn take(&mut self, Item { index, frame, command, parameters }: Item) -> Result<(), String> {
        let [first, second, _, _, latitude, longitude] = parameters;
        let mut note =
            |what: String| self.route.notes.push(format!("item {index}: {what} is not carried out"));
        match command {
            WAYPOINT | SPLINE_WAYPOINT if !GLOBAL_FRAMES.contains(&frame) => {
                return Err(format!("item {index} is in frame {frame}, which has no latitude and longitude"));
            }
            WAYPOINT | SPLINE_WAYPOINT if latitude == 0.0 && longitude == 0.0 => {
                note("a waypoint without a position".into());
            }
            WAYPOINT | SPLINE_WAYPOINT => {
                if first > 0.0 {
                    note(format!("the waypoint's hold of {first} s"));
                }
                let place = place(latitude, longitude).map_err(|cause| format!("item {index}: {cause}"))?;
                self.route.waypoints.push(Waypoint { place, speed_mps: self.speed_mps });
            }
            // -1 leaves the speed as it is, and -2 restores the default.
            CHANGE_SPEED if second > 0.0 && second.is_finite() || second == -2.0 => {
                self.speed_mps = (second > 0.0).then_some(second);
                self.route.waypoints.last_mut().into_iter().for_each(|last| last.speed_mps = self.speed_mps);
            }
            _ => note(name(command)),
        }
        Ok(())
    }

    /// A survey or a corridor scan holds plain items of its own.
    fn take_planned(&mut self, index: usize, item: &Value) -> Result<(), String> {
        if let Some(inner) = item["TransectStyleComplexItem"]["Items"].as_array() {
            return inner.iter().try_for_each(|item| self.take_planned(index, item));
        }
        if let Some(kind) = item["complexItemType"].as_str() {
            self.route.notes.push(format!("item {index}: the pattern `{kind}` is not carried out"));
            return Ok(());
        }
        let whole = |key: &str| {
            item[key]
                .as_u64()
                .and_then(|it| it.try_into().ok())
                .ok_or(format!("item {index} lacks its `{key}`"))
        };
        // Older plans keep the position apart from the first four parameters.
        let parameter = |at: usize| item["params"].get(at).unwrap_or(&item["coordinate"][at % 4]).as_f64();
        let parameters = std::array::from_fn(|at| parameter(at).unwrap_or(0.0));
        self.take(Item { index, frame: whole("frame")?, command: whole("command")?, parameters })
    }
}

pub(super) fn read_waypoints(text: &str) -> Result<Route, Flaw> {
    let mut lines =
        (1..).zip(text.lines().map(str::trim)).filter(|(_, it)| !it.is_empty() && !it.starts_with('#'));
    if let Some((line, header)) = lines.next().filter(|(_, header)| *header != "QGC WPL 110") {
        return Err(Flaw::at(line, format_args!("only `QGC WPL 110` is known, not `{header:.40}`")));
    }
    let mut reader = Reader::default();
    for (line, row) in lines {
        let fields = row.split_whitespace().map(|field| number(&field.replace(',', ".")));
        let taken = fields.collect::<Result<Vec<_>, _>>().and_then(|fields| match fields[..] {
            // The home position.
            [0.0, _, _, _, _, _, _, _, _, _, _, _] => Ok(()),
            [index, _, frame, command, a, b, c, d, latitude, longitude, _, _] => {
                let parameters = [a, b, c, d, latitude, longitude];
                reader.take(Item {
                    index: index as usize,
                    frame: frame as u32,
                    command: command as u32,
                    parameters,
                })
            }
            _ => Err(format!("a mission's row has 12 columns, and this has {}", fields.len())),
        });
        taken.map_err(|cause| Flaw::at(line, cause))?;
    }
    Ok(reader.route)
}

pub(super) fn read_plan(plan: &Value) -> Result<Route, Flaw> {
    let items = plan["mission"]["items"].as_array().ok_or(Flaw::new("the plan's mission has no `items`"))?;
    let mut reader = Reader::default();
    (1..).zip(items).try_for_each(|(index, item)| reader.take_planned(index, item)).map_err(Flaw::new)?;
    let filled = |list: &Value| list.as_array().is_some_and(|list| !list.is_empty());
    if ["polygons", "circles", "polygon"].iter().any(|kind| filled(&plan["geoFence"][kind])) {
        reader.route.notes.push("the plan's geofence is not used: set [fence] in robot.toml".into());
    }
    if filled(&plan["rallyPoints"]["points"]) {
        reader.route.notes.push("the plan's rally points are not used".into());
    }
    Ok(reader.route)
}

fn name(command: u32) -> String {
    let name = match command {
        17 => "NAV_LOITER_UNLIM",
        18 => "NAV_LOITER_TURNS",
        19 => "NAV_LOITER_TIME",
        20 => "NAV_RETURN_TO_LAUNCH",
        21 => "NAV_LAND",
        22 => "NAV_TAKEOFF",
        93 => "NAV_DELAY",
        112 => "CONDITION_DELAY",
        114 => "CONDITION_DISTANCE",
        115 => "CONDITION_YAW",
        177 => "DO_JUMP",
        CHANGE_SPEED => "DO_CHANGE_SPEED",
        179 => "DO_SET_HOME",
        181 => "DO_SET_RELAY",
        182 => "DO_REPEAT_RELAY",
        183 => "DO_SET_SERVO",
        184 => "DO_REPEAT_SERVO",
        194 => "DO_SET_REVERSE",
        201 => "DO_SET_ROI",
        203 => "DO_DIGICAM_CONTROL",
        206 => "DO_SET_CAM_TRIGG_DIST",
        _ => return format!("command {command}"),
    };
    format!("{name} (command {command})")
}
