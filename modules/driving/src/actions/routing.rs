//! The modules that prepare the road and find the way on it.

use taktboard::{Context, Outcome};

use super::duties;
use crate::mind::Action;
use crate::route::Basis;
use crate::wiring::{Wires, version};
use crate::{Atlas, Route, Setup};

pub(crate) fn map_road(wires: &Wires, setup: &Setup, cx: &mut Context) -> Outcome {
    let road_version = version(cx, wires.road);
    let mapped = cx.read(wires.atlas).is_some_and(|atlas| atlas.road_version == road_version);
    if let Some(road) = cx.read(wires.road).filter(|_| !mapped) {
        cx.write(wires.atlas, Atlas::new(road, road_version, &setup.vehicle)?);
    }
    Ok(())
}

pub(crate) fn plan_route(wires: &Wires, setup: &Setup, cx: &mut Context) -> Outcome {
    let leg = duties(wires, cx)
        .find_map(|action| if let Action::PlanRoute(leg) = action { Some(leg) } else { None });
    let (Some(leg), Some(atlas)) = (leg, cx.read(wires.atlas)) else { return Ok(()) };
    let basis = Basis { leg, road_version: atlas.road_version, mission_version: version(cx, wires.mission) };
    if cx.read(wires.route).is_none_or(|route| route.basis != basis) {
        cx.write(wires.route, Route::new(basis, atlas, cx.read(wires.mission), setup));
    }
    Ok(())
}
