//! The one place that gives each column its role. A role is plain from the headings and the cells,
//! or else the error lists the columns and the settings that would settle it.

use super::cells::{self, Kind};
use super::columns::Columns;
use super::headings::Heading;
use super::rows::Row;
use crate::io::options::Column;
use crate::message::{Advise, Message};
use crate::model::Metric;

/// The usual relations of Cytoscape's SIF, which stand between the two ends.
const RELATIONS: [&str; 9] = ["pp", "pd", "pr", "rc", "cr", "gl", "pm", "mp", "interacts with"];

pub struct EdgeRoles {
    pub width: usize,
    pub ends: [usize; 2],
    pub weight: Option<usize>,
    pub read_as: String,
}

pub struct PointRoles {
    pub width: usize,
    pub name: Option<usize>,
    pub coordinates: Vec<usize>,
    /// Then the coordinates may be text, or missing.
    pub are_categories: bool,
    pub read_as: String,
}

impl Columns<'_> {
    /// Whether the table is plainly one of edges.
    pub fn holds_edges(&self) -> bool {
        let free = self.free().unwrap_or_default();
        self.named_ends(&free).is_some_and(|ends| ends.is_telling) || self.is_sif()
    }

    fn is_sif(&self) -> bool {
        let is_relation = |row: &Row| RELATIONS.iter().any(|it| it.as_bytes() == row.cell(1));
        self.names.is_empty() && self.width() == 3 && self.rows.iter().all(is_relation)
    }

    /// `is_sif` says that the file's name makes the middle column a relation.
    pub fn edge_roles(&self, needs_weight: bool, is_sif: bool) -> Result<EdgeRoles, Message> {
        let options = self.options;
        if self.width() == 0 {
            return Ok(EdgeRoles {
                width: 2,
                ends: [0, 1],
                weight: None,
                read_as: "no rows".into(),
            });
        }
        let is_unweighted = options.weight_column.as_ref().is_some_and(|it| it.0 == "none");
        let mut weight = if is_unweighted { None } else { self.find(&options.weight_column)? };
        let mut ends = [self.find(&options.source_column)?, self.find(&options.target_column)?];
        let mut free = self.free()?;
        free.retain(|&it| {
            weight != Some(it) && !(it == 0 && self.heading_is(0, Heading::is_blank))
        });
        if self.names.is_empty() && self.width() == 3 && (is_sif || self.is_sif()) {
            free.retain(|&column| column != 1);
        }
        let is_positional = free.iter().zip(0..).all(|(&column, place)| {
            self.headings.get(column).is_none_or(|heading| heading.only_numbers(place))
        });
        if let Some(named) = self.named_ends(&free).filter(|_| !is_positional) {
            ends = [ends[0].or(Some(named.columns[0])), ends[1].or(Some(named.columns[1]))];
        }
        free.retain(|&column| !ends.contains(&Some(column)));
        let [source, target] = match ends {
            [Some(source), Some(target)] => [source, target],
            _ => self.unnamed_ends(
                ends,
                &mut free,
                is_positional,
                weight.is_some() || is_unweighted,
            )?,
        };
        if source == target || weight == Some(source) || weight == Some(target) {
            return Err("the source, the target and the weight must be different columns".into());
        }
        if !needs_weight {
            weight = None;
        } else if weight.is_none() && !is_unweighted {
            weight = self.weight_among(&free, is_positional && ends == [None; 2])?;
            if let Some(column) = weight.filter(|it| free.contains(&(it + 1)))
                && self.heading_is(column + 1, Heading::is_blank)
                && self.kinds[column + 1] == Kind::Integer
            {
                let cause = "the numbers after the weight have no heading, and may be its decimals";
                return Err(self
                    .with_listing(cause)
                    .give("weight_column", self.key(column))
                    .when("if they are not"));
            }
        }
        let roles =
            [("source", &[source][..]), ("target", &[target]), ("weight", weight.as_slice())];
        let unweighted = if needs_weight && weight.is_none() { "; every weight is 1" } else { "" };
        let read_as = self.describe(&roles) + unweighted;
        Ok(EdgeRoles { width: self.width(), ends: [source, target], weight, read_as })
    }

    /// Takes the first free columns, if nothing suggests that the table is something else.
    fn unnamed_ends(
        &self,
        given: [Option<usize>; 2],
        free: &mut Vec<usize>,
        is_positional: bool,
        knows_weight: bool,
    ) -> Result<[usize; 2], Message> {
        let mut candidates =
            free.iter().copied().filter(|&it| !self.heading_is(it, Heading::is_weight_word));
        let [Some(source), Some(target)] = given.map(|end| end.or_else(|| candidates.next()))
        else {
            let cause = self.with_listing("an edge takes two columns, and the table has fewer");
            return Err(cause
                .give("delimiter", ())
                .give("points", true)
                .when("if it holds points"));
        };
        let others: Vec<usize> = candidates.collect();
        free.retain(|&column| column != source && column != target);
        let kinds = [source, target].map(|end| self.kinds[end]);
        let is_place = |heading: &Heading| [heading.place(), heading.axis()] != [[false; 2]; 2];
        let doubt = if given != [None; 2] {
            None
        } else if self.is_labelled_matrix() || self.is_small_matrix() {
            Some("this is a square matrix, not a list of edges")
        } else if kinds.contains(&Kind::Decimal) || self.heading_is(source, is_place) {
            Some("the first two columns look like coordinates, not vertices")
        } else if kinds.contains(&Kind::Integer) && kinds.contains(&Kind::Text) {
            Some("one of the first two columns holds numbers, and the other names")
        } else if !is_positional {
            let are_only_names =
                kinds == [Kind::Text; 2] && others.iter().all(|&it| self.kinds[it] != Kind::Text);
            let has_row_id = self.heading_is(source, Heading::is_id)
                && !self.heading_is(target, Heading::is_id)
                && !free.is_empty();
            (has_row_id || !others.is_empty() && !are_only_names)
                .then_some("no headings name the two ends of an edge")
        } else if others.len() > 2 || others.len() == 2 && self.counts_rows(source, false) {
            Some("without headings, it is not plain which columns are the ends of an edge")
        } else {
            let has_third_name =
                !knows_weight && others.first().is_some_and(|&it| self.kinds[it] == Kind::Text);
            has_third_name
                .then_some("the third column holds text, so it is not plain which two are the ends")
        };
        let Some(doubt) = doubt else { return Ok([source, target]) };
        let mut advice = self
            .with_listing(doubt)
            .give("source_column", self.key(source))
            .and("target_column", self.key(target));
        if let Some(&third) = free.first().filter(|_| !knows_weight) {
            let is_number = self.kinds[third].is_number();
            advice = advice
                .and("weight_column", if is_number { self.key(third) } else { "none".into() });
        }
        Err(advice
            .when("or the like if the rows are edges")
            .give("points", true)
            .when("if they are points")
            .give("metric", "precomputed")
            .when("if they are a matrix of distances"))
    }

    /// Every weight is 1 only if no column could hold them.
    fn weight_among(&self, free: &[usize], is_positional: bool) -> Result<Option<usize>, Message> {
        let those = |is_such: fn(&Heading) -> bool| {
            Vec::from_iter(free.iter().copied().filter(|&it| self.heading_is(it, is_such)))
        };
        let has_digits =
            |column| self.rows.iter().any(|row| row.cell(column).iter().any(u8::is_ascii_digit));
        let is_possible = |&column: &usize| {
            !self.heading_is(column, Heading::is_id)
                && (self.kinds[column] != Kind::Text || has_digits(column))
        };
        let possible: Vec<usize> = free.iter().copied().filter(is_possible).collect();
        let likely = those(Heading::mentions_weight);
        let doubted = match (&those(Heading::is_weight)[..], &likely[..], &possible[..]) {
            (&[column], ..) => return Ok(Some(column)),
            (_, &[column], _)
                if self.heading_is(column, Heading::is_weight_word) || possible == likely =>
            {
                return Ok(Some(column));
            }
            (_, [], []) => return Ok(None),
            (_, _, &[column, ..])
                if is_positional || self.names.is_empty() && self.width() == 3 =>
            {
                return Ok(Some(column));
            }
            (_, [], _) => &possible,
            _ => &likely,
        };
        let cause =
            self.with_listing(format_args!("{} may hold the weights", self.listed(doubted)));
        Err(cause
            .give("weight_column", self.key(doubted[0]))
            .give("weight_column", "none")
            .when("for weights of 1"))
    }

    /// `metric` is the one that the user asked for. `class` is a column known to be no coordinate.
    pub fn point_roles(
        &self,
        metric: Option<Metric>,
        class: Option<usize>,
    ) -> Result<PointRoles, Message> {
        let (options, are_categories) = (self.options, metric == Some(Metric::Hamming));
        let is_name = |&column: &usize| match (column, self.kinds[column]) {
            (0, _) if self.heading_is(0, Heading::is_blank) => true,
            (_, Kind::Decimal) => false,
            (0, Kind::Text) if are_categories && self.has_repeats(0) => {
                self.heading_is(0, Heading::names_first_column)
            }
            (0, Kind::Text) => true,
            (_, Kind::Text) if are_categories && self.has_repeats(column) => false,
            (_, Kind::Integer) if self.has_repeats(column) => false,
            (0, _) => self.heading_is(0, Heading::names_first_column),
            _ => self.heading_is(column, Heading::is_id),
        };
        let chosen = Column::find_all(&options.columns, &self.names, self.width())?;
        let mut free = self.free()?;
        // Values such as `10%` are names once they are ruled out as coordinates.
        let is_dressed = free.first() != Some(&0) && self.kinds.first() == Some(&Kind::Quantity);
        let plain_name = || {
            (0..self.width())
                .filter(|it| (is_name(it) || *it == 0 && is_dressed) && !chosen.contains(it))
                .min_by_key(|&it| self.has_repeats(it))
        };
        let name = self.find(&options.name_column)?.or_else(plain_name);
        free.retain(|column| !is_name(column) && name != Some(*column) && class != Some(*column));

        let is_chosen = !chosen.is_empty();
        let mut coordinates = if is_chosen { chosen } else { free };
        if metric == Some(Metric::Haversine) && !options.transpose && !self.names.is_empty() {
            coordinates = self.places(coordinates, is_chosen)?;
        } else if !is_chosen {
            self.check_coordinates(&coordinates, metric)?;
        }
        if coordinates.is_empty() && self.width() > 0 {
            return Err(self.with_listing("no column of numbers is left").give("columns", ()));
        }
        let read_as = self.describe(&[("name", name.as_slice()), ("coordinates", &coordinates)]);
        Ok(PointRoles { width: self.width(), name, coordinates, are_categories, read_as })
    }

    /// The latitude, then the longitude.
    fn places(&self, among: Vec<usize>, is_chosen: bool) -> Result<Vec<usize>, Message> {
        let numeric: Vec<usize> =
            among.iter().copied().filter(|&it| self.kinds[it] != Kind::Text).collect();
        let pair = |means: fn(&Heading) -> [bool; 2]| {
            let only = |meaning: [bool; 2]| {
                let mut found =
                    numeric.iter().copied().filter(|&it| means(&self.headings[it]) == meaning);
                found.next().filter(|_| found.next().is_none())
            };
            Some(vec![only([true, false])?, only([false, true])?])
        };
        let mentions_places = numeric.iter().any(|&it| self.headings[it].place() != [false; 2]);
        match pair(Heading::place).or_else(|| pair(Heading::axis).filter(|_| !mentions_places)) {
            Some(pair) if !is_chosen || among.len() == 2 => Ok(pair),
            _ if is_chosen => Ok(among),
            _ => Err(self
                .with_listing("the headings do not name one latitude and one longitude")
                .give("columns", self.keys(&numeric[..numeric.len().min(2)]))
                .when("or the like, with the latitude first")),
        }
    }

    fn check_coordinates(
        &self,
        coordinates: &[usize],
        metric: Option<Metric>,
    ) -> Result<(), Message> {
        let everything = || {
            self.keys(&Vec::from_iter((0..self.width()).filter(|&it| self.kinds[it].is_number())))
        };
        if self.holds_edges() {
            let cause = self.with_listing("this is a table of edges, not of points");
            return Err(cause
                .give("columns", everything())
                .when("or the like if its rows are points after all"));
        }
        if metric.is_none() && self.is_labelled_matrix() {
            return Err(crate::model::may_be_distances());
        }
        let are_categories = metric == Some(Metric::Hamming);
        // Beside columns of numbers, those of text may only describe the rows.
        let takes_text =
            are_categories && !coordinates.iter().any(|&it| self.kinds[it].is_number());
        let is_marked =
            |cell: &[u8]| self.options.missing.iter().any(|it| it.trim().as_bytes() == cell);
        let is_call = |cell: &[u8]| is_marked(cell) || !cells::is_text(cells::allele(cell));
        let is_locus =
            |column: usize| are_categories && self.rows.iter().all(|row| is_call(row.cell(column)));
        let may_name_rows = are_categories
            && self.rows.len() > 2
            && !self.has_repeats(0)
            && 2 * coordinates.iter().filter(|&&it| self.has_repeats(it)).count()
                >= coordinates.len();
        let doubt = |column: usize| match self.kinds[column] {
            _ if column == 0 && may_name_rows && !self.options.transpose => {
                Some("may name the rows")
            }
            Kind::Text | Kind::Quantity if is_locus(column) => None,
            Kind::Text if !takes_text => Some("holds text"),
            Kind::Quantity if !takes_text => Some("holds more than plain numbers"),
            _ if are_categories && self.heading_is(column, Heading::is_sequence_type) => {
                Some("may be a sequence type")
            }
            _ if self.heading_is(column, Heading::is_blank) => Some("has no heading"),
            _ if self.heading_is(column, Heading::is_id)
                || self.heading_is(column, Heading::is_code) =>
            {
                Some("may be a code or an answer")
            }
            _ => {
                let labels_rows = column == 0 && self.options.transpose && !self.names.is_empty();
                ((coordinates.len() > 1 || labels_rows) && self.counts_rows(column, labels_rows))
                    .then_some("may count the rows")
            }
        };
        let (doubted, plain): (Vec<usize>, Vec<usize>) =
            coordinates.iter().partition(|&&it| doubt(it).is_some());
        if doubted.is_empty() {
            return Ok(());
        }
        let reasons = doubted
            .iter()
            .take(8)
            .filter_map(|&it| Some(format!("{} {}", self.shown(it), doubt(it)?)));
        let mut advice = Message::from(self.with_listing(Vec::from_iter(reasons).join(", and ")));
        if are_categories && doubted[0] == 0 {
            advice = advice.give("name_column", self.key(0)).when("if it names the rows");
        }
        if !plain.is_empty() {
            advice = advice.give("columns", self.keys(&plain)).when("for the other numbers alone");
        }
        let can_serve = |&column: &usize| are_categories || self.kinds[column].is_number();
        if doubted.iter().any(can_serve) {
            let numbers = coordinates.iter().copied().filter(can_serve);
            advice = advice
                .give("columns", self.keys(&Vec::from_iter(numbers)))
                .when("if they are all coordinates");
        }
        Err(advice)
    }
}
