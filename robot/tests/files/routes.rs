use std::fs;

use proptest::prelude::*;
use taktboard_robot::route::Course;

use super::*;

const FORMATS: [&str; 6] = ["csv", "gpx", "kml", "geojson", "waypoints", "plan"];

fn parse(text: &str) -> Result<Route, String> {
    Route::parse(text, "route".as_ref()).map_err(|error| error.to_string())
}

fn places(route: &Route) -> Vec<(f64, f64)> {
    route.waypoints.iter().map(|it| (it.place.latitude_deg, it.place.longitude_deg)).collect()
}

fn saved(route: &Route, extension: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("route").with_extension(extension);
    route.save(&path).unwrap();
    fs::read_to_string(path).unwrap()
}

#[test]
fn one_route_as_other_programs_write_it_gives_the_same_points() {
    let item = |lon| {
        format!(r#"{{"type":"SimpleItem","command":16,"frame":3,"params":[0,0,0,null,-33.9,{lon},50]}}"#)
    };
    for text in [
        "lat,lon\n-33.9,-70.6\n-33.9,-70.601",
        "sep=;\r\nMy field, north;;\r\n;;\r\nNr;Longitude (°);\"Latitude (°)\"\r\n1;-70,6;-33,9\r\n;;\r\n2;-70,601;-33,9\r\n",
        "# a remark\nGPS_LAT\tGPS_LNG\r33.9° S\t70.6°W\r33.9S\t70.601 W\r",
        "lat_error,lat,long\n1,\"-33,9\",\"-70,6\"\n1,\u{2212}33.9, -70.601 ,\n",
        r#" <?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/0"><rte><rtept lon="-70.6" lat="-33.9"><ele>3</ele></rtept><rtept lat="-33.9" lon="-70.601"/></rte></gpx>"#,
        "INDEX,LATITUDE,N/S,LONGITUDE,E/W\n1,33.9,S,70.6,W\n2,33.9,s,70.601,West\n",
        "type,latitude,longitude,name\nW,-33.9,-70.601,gate\nT,-33.9,-70.6,\nT,-33.9,-70.601,\n",
        "type,latitude,longitude\nW,-33.9,-70.6\nW,-33.9,-70.601\n",
        r#"<gpx xmlns:x="g"><rte><rtept lat="-33.9" lon="-70.6"><extensions><x:e><x:rpt lat="-33.9" lon="-70.601"/></x:e></extensions></rtept></rte></gpx>"#,
        r#"<gpx><wpt lat="-33.9" lon="-70.6"/><wpt lat="-33.9" lon="-70.601"/></gpx>"#,
        "<kml><Folder><Placemark><LineString><coordinates>\n\t-70.6,-33.9,0 -70.601, -33.9, 0\n</coordinates></LineString></Placemark></Folder></kml>",
        r#"<kml xmlns:gx="g"><gx:Track><gx:coord>-70.6 -33.9 5</gx:coord><gx:coord>-70.601 -33.9 5</gx:coord></gx:Track></kml>"#,
        r#"{"type":"MultiLineString","coordinates":[[[-70.6,-33.9,7],[-70.601,-33.9,7]]]}"#,
        "QGC WPL 110\r\n0\t1\t0\t16\t0\t0\t0\t0\t10\t10\t0\t1\r\n1\t0\t3\t16\t0\t0\t0\t0\t-33.9\t-70.6\t0\t1\r\n2 0 3 16 0 0 0 nan -33.9 -70.601 0 1\r\n",
        &format!(
            r#"{{"mission":{{"plannedHomePosition":[10,10,0],"items":[{},{{"TransectStyleComplexItem":{{"Items":[{}]}}}}]}}}}"#,
            item(-70.6),
            item(-70.601)
        ),
    ] {
        let route = parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(places(&route), [(-33.9, -70.6), (-33.9, -70.601)], "{text}");
        assert!(route.notes.is_empty() && (route.length_m() - 92.493).abs() < 0.001, "{}", route.length_m());
    }
}

#[test]
fn a_mission_sets_speeds_and_names_what_is_not_carried_out() {
    let rows = [
        "0 16 0 0 0 0 9 9",
        "3 16 5 0 0 0 1 1",
        "0 178 1 1.5 -1 0 0 0",
        "3 16 0 0 0 0 1 1.001",
        "0 183 9 1500 0 0 0 0",
        "0 31000 0 0 0 0 0 0",
    ];
    let text: String = rows.iter().enumerate().map(|(index, row)| format!("{index} 0 {row} 0 1\n")).collect();
    let route = parse(&format!("QGC WPL 110\n{text}")).unwrap();
    assert_eq!(route.waypoints.iter().map(|it| it.speed_mps).collect::<Vec<_>>(), [Some(1.5); 2]);
    let expected =
        ["item 1: the waypoint's hold of 5 s", "item 4: DO_SET_SERVO (command 183)", "item 5: command 31000"];
    assert_eq!(route.notes, expected.map(|note| format!("{note} is not carried out")));
}

#[test]
fn bad_files_name_the_place_and_the_cause() {
    for (text, expected) in [
        ("lat,lon\r\n1,1\r\n\r\n1,x\r\n", "line 4: `x` is not a number"),
        ("lat,lon\n48,1,11,5\n", "line 2: it has more cells than the header"),
        ("lat,lon\n1,1\n91,1\n", "line 3: latitude 91"),
        ("lat,lon\n1,1\n#DIV/0!,1\n", "line 3: `#DIV/0!` is not a number"),
        ("lat,lon\n1,1\nNaN,1\n", "line 3"),
        ("lat,lon\n48,11\n48,11.001\n0,0\n", "ends at point 3"),
        ("48.1,11.5\n48.2,11.5\n", "no header names the columns"),
        ("lat,lon\n48,11\n", "needs two points"),
        ("<gpx>\n<wpt lat='1'/></gpx>", "line 2: a point lacks `lon`"),
        ("QGC WPL 110\n1 0 1 16 0 0 0 0 5 5 0 1", "line 2: item 1 is in frame 1"),
        ("{\"type\": \"LineString\",\n\"coordinates\": [[1, 1], [1]]}", "point 2 of a line"),
        (
            r#"{"type":"Feature","properties":{"name":"gate"},"geometry":{"type":"Point"}}"#,
            "the point `gate`",
        ),
        ("PK\x03\x04", "zip archive"),
        (&"<a b='/>'>".repeat(100_000), "nest deeper"),
        (&String::from_iter((0..65).map(|n| format!("<a xmlns:n{n}='u'/>"))), "limit of 64 namespaces"),
        (&"{\"a\":".repeat(100_000), "recursion limit"),
    ] {
        let message = parse(text).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn stops_are_named_as_other_programs_name_them() {
    let point = |properties| {
        format!(
            r#"{{"type":"Feature","properties":{properties},"geometry":{{"type":"Point","coordinates":[1,1]}}}}"#
        )
    };
    let line = r#"{"type":"LineString","coordinates":[[1,1],[1,1.001]]}"#;
    let features = [line.into(), point(r#"{"Name":"gate"}"#), point(r#"{"name":""}"#)].join(",");
    let logged = (0..2000).map(|step| format!("1,1.{step:06},gate\n")).collect::<String>();
    for text in [
        format!(r#"{{"type":"FeatureCollection","features":[{features}]}}"#),
        format!("lat,lon,name\n{logged}"),
    ] {
        assert_eq!(parse(&text).unwrap().stops.iter().map(|stop| &stop.0).collect::<Vec<_>>(), ["gate"]);
    }
}

#[test]
fn names_stay_text() {
    let mut route = route([(0.0, 0.0), (9.0, 0.0)]);
    route.stops.push(("=1+1, \"<b>&\"".into(), ORIGIN));
    for extension in &FORMATS[..4] {
        assert_eq!(parse(&saved(&route, extension)).unwrap().stops[0].0, route.stops[0].0);
    }
    assert!(saved(&route, "csv").contains("\"'=1+1") && !saved(&route, "svg").contains("<b>"));
}

proptest! {
    #![proptest_config(seeded(60))]
    #[test]
    fn every_format_gives_one_length(points in prop::collection::vec((-300.0..300.0, -300.0..300.0), 2..12)) {
        let length_m: f64 = points.windows(2).map(|it| Point::new(it[0].0, it[0].1).distance(Point::new(it[1].0, it[1].1))).sum();
        for extension in FORMATS {
            prop_assert!((parse(&saved(&route(points.clone()), extension)).unwrap().length_m() - length_m).abs() < 0.005);
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_finite_course(edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9usize, any::<char>()), 1..4)) {
        for extension in FORMATS {
            if let Ok(route) = parse(&mangled(&saved(&route([(0.0, 0.0), (9.0, 0.0), (9.0, 5.0)]), extension), &edits)) {
                prop_assert!(Course::new(&route, &sample()).stations.iter().all(|it| it.position.is_finite()));
            }
        }
    }
}
