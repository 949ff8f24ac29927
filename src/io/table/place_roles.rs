//! Which columns of a table say where a point lies on the globe, in the sky or on a map.

use super::cells::{self, Kind};
use super::columns::Columns;
use super::headings::Heading;
use crate::message::{Advise, Message};

impl Columns<'_> {
    /// The one column of numbers whose heading `means` north, and the one that means east.
    fn north_and_east(
        &self,
        among: &[usize],
        means: fn(&Heading) -> [bool; 2],
    ) -> Option<Vec<usize>> {
        let only = |meaning: [bool; 2]| {
            let mut found = among.iter().copied().filter(|&it| {
                self.kinds[it] != Kind::Text && self.headings.get(it).map(means) == Some(meaning)
            });
            found.next().filter(|_| found.next().is_none())
        };
        Some(vec![only([true, false])?, only([false, true])?])
    }

    fn mention_places(&self, among: &[usize]) -> bool {
        among.iter().any(|&it| {
            self.kinds[it] != Kind::Text && self.heading_is(it, |it| it.place() != [false; 2])
        })
    }

    /// Whether the headings name a latitude and a longitude, or an x and a y.
    pub fn has_axes(&self) -> bool {
        self.map_axes(&Vec::from_iter(0..self.width())).is_some()
    }

    /// East, then north.
    pub(super) fn map_axes(&self, among: &[usize]) -> Option<Vec<usize>> {
        let pair = self.north_and_east(among, Heading::axis);
        pair.or_else(|| self.north_and_east(among, Heading::place))
            .map(|pair| vec![pair[1], pair[0]])
    }

    /// The latitude, then the longitude.
    pub(super) fn places(&self, among: Vec<usize>, is_chosen: bool) -> Result<Vec<usize>, Message> {
        let on_map =
            || self.north_and_east(&among, Heading::axis).filter(|_| !self.mention_places(&among));
        let sky = self.north_and_east(&among, Heading::sky);
        let cause = || self.with_listing("the headings do not name one latitude and one longitude");
        match (self.north_and_east(&among, Heading::place).or_else(on_map), sky) {
            (Some(pair), _) | (_, Some(pair)) if is_chosen && among.len() == 2 => Ok(pair),
            _ if is_chosen => Ok(among),
            (Some(pair), _) => Ok(pair),
            (None, _) if among.len() == 1 && self.kinds[among[0]] == Kind::List => Err(cause()
                .give("columns", self.keys(&among))
                .when("if each list has the latitude first")),
            (None, Some(pair)) => {
                Err(cause().give("columns", self.keys(&pair)).when("if both are in degrees"))
            }
            (None, None) => Err(cause()
                .give("columns", vec!["LAT".to_owned(), "LON".to_owned()])
                .when("with those filled in")),
        }
    }

    /// Refuses degrees, for a job that names no metric and would take them for lengths in a plane.
    pub(super) fn check_are_no_degrees(&self, coordinates: &[usize]) -> Result<(), Message> {
        let are_degrees = |pair: &Vec<usize>| {
            let is_within = |column, most: f64| {
                self.cells(column).filter_map(cells::value).all(|it| it.abs() <= most)
            };
            is_within(pair[0], 90.0) && is_within(pair[1], 360.0)
        };
        let [globe, sky] = [Heading::place, Heading::sky]
            .map(|it| self.north_and_east(coordinates, it).filter(are_degrees));
        let Some(pair) = globe.as_ref().or(sky.as_ref()) else { return Ok(()) };
        let mut advice =
            format!("{} look like degrees, which are no lengths in a plane", self.listed(pair))
                .give("metric", "haversine");
        if globe.is_none() && self.options.columns.is_empty() {
            advice = advice.and("columns", self.keys(pair));
        }
        if coordinates.len() > 2 && !self.options.columns.is_empty() {
            let others = coordinates.iter().copied().filter(|it| !pair.contains(it));
            advice = advice.and("ignore_columns", self.keys(&Vec::from_iter(others)));
        }
        Err(advice
            .when("for distances on the sphere, from those two columns")
            .give("metric", "euclidean")
            .when("to take them as they are"))
    }
}
